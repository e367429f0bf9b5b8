"""One driver per host: how to set it up, how to prompt it, and what its tools are called."""

from tests.live.drivers.claude_code import ClaudeCode
from tests.live.drivers.codex import Codex
from tests.live.drivers.gemini_cli import GeminiCli
from tests.live.drivers.hermes import Hermes
from tests.live.drivers.openclaw import OpenClaw
from tests.live.drivers.opencode import Opencode

DRIVERS = {
    "openclaw": OpenClaw,
    "claude-code": ClaudeCode,
    "codex": Codex,
    "hermes": Hermes,
    "opencode": Opencode,
    "gemini-cli": GeminiCli,
}
