"""One package per agent: where its stores are, and its records as events. This table lists them."""

from pathlib import Path

from canvasd.hosts.base import Host
from canvasd.hosts.chat import Chat
from canvasd.hosts.claude_code import ClaudeCode
from canvasd.hosts.codex import Codex
from canvasd.hosts.gemini_cli import GeminiCli
from canvasd.hosts.hermes import Hermes
from canvasd.hosts.openclaw import OpenClaw
from canvasd.hosts.opencode import Opencode
from canvasd.model.source import Source

# A file of unknown origin is offered to them in this order; `chat` accepts the most, so it comes last.
_KINDS = (OpenClaw, ClaudeCode, Codex, Hermes, Opencode, GeminiCli, Chat)
HOSTS: dict[str, Host] = {kind.name: kind() for kind in _KINDS}
HOST_NAMES = tuple(HOSTS)
HOME_VARIABLES = tuple(name for host in HOSTS.values() for name in host.home_variables)
OTHER_VARIABLES = tuple(name for host in HOSTS.values() for name in host.other_variables)


def usual_sources() -> list[Source]:
    """Every host's usual places, whether they exist or not."""
    return [Source(host.name, home) for host in HOSTS.values() for home in host.usual_homes()]


def default_state_dir() -> Path | None:
    """The folder of the first host that has a place for receipts, if that host is installed."""
    return next((folder for host in HOSTS.values() if (folder := host.state_dir())), None)
