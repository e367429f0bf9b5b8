"""One package per agent: where its stores are, and its records as events. This table lists them."""

from pathlib import Path

from canvasd.hosts import chat, claude_code, codex, gemini_cli, hermes, openclaw, opencode
from canvasd.hosts.base import Host
from canvasd.model.source import Source

# A file of unknown origin is offered to them in this order; `chat` accepts the most, so it comes last.
HOSTS: dict[str, Host] = {
    host.name: host
    for host in (
        openclaw.OpenClaw(),
        claude_code.ClaudeCode(),
        codex.Codex(),
        hermes.Hermes(),
        opencode.Opencode(),
        gemini_cli.GeminiCli(),
        chat.Chat(),
    )
}
HOST_NAMES = tuple(HOSTS)
HOME_VARIABLES = tuple(name for host in HOSTS.values() for name in host.home_variables)
OTHER_VARIABLES = tuple(name for host in HOSTS.values() for name in host.other_variables)


def usual_sources() -> list[Source]:
    """Every host's usual places, whether they exist or not."""
    return [Source(host.name, home) for host in HOSTS.values() for home in host.usual_homes()]


def default_state_dir() -> Path | None:
    """The folder of the first host that has a place for receipts, if that host is installed."""
    return next((folder for host in HOSTS.values() if (folder := host.state_dir())), None)
