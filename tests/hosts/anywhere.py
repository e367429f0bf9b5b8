"""The same short conversation, as each host would store it."""

from contextlib import closing

from tests import gemini_log, rig
from tests.opencode_database import OpencodeWriter
from tests.samples import Claude, Codex, OpenClaw, hermes_database, write


def _opencode(folder, runs):
    with closing(OpencodeWriter(folder / "opencode.db")) as host:
        for run in runs:
            host.run(*run)
    return host.path


def _hermes(folder, runs):
    rows = [(("user", prompt, None, None, None), ("assistant", reply, None, None, "stop")) for prompt, reply in runs]
    return hermes_database(folder, [row for pair in rows for row in pair])


def _file(header, run):
    return lambda folder, runs: write(folder / "s1.jsonl", [*header, *(row for pair in runs for row in run(*pair))])


WRITERS = {
    "openclaw": _file([OpenClaw.header()], OpenClaw.run),
    "claude-code": _file([], Claude.run),
    "codex": _file([Codex.meta("t1")], Codex.turn),
    "hermes": _hermes,
    "opencode": _opencode,
    "gemini-cli": _file([gemini_log.header()], gemini_log.run),
    "chat": _file([], rig.run),
}
