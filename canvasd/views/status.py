"""`status` as text, and the few lines of a bare `canvasd`."""

from contextlib import suppress

from canvasd.model.account import seconds
from canvasd.model.status import SourceStatus, Status
from canvasd.views.screen import Screen
from canvasd.views.text import counted

_FIRST_STEPS = {
    "demo": "see one",
    "digest": "what your agents did in the last day",
    "init": "set it up",
    "--help": "every command",
}


def status_view(status: Status, screen: Screen) -> str:
    lines = _headline(status, screen) + screen.section("Config", None, [screen.path(status.config)])
    lines += screen.section("Sources", None, [_source(source, screen) for source in status.sources], most=3)
    if status.skips:
        skips = ", ".join(f"{count:,} {reason}" for reason, count in status.skips.items())
        lines += screen.section("Skipped", None, [skips], most=4)
    lines += screen.section("Note", "yellow", status.warnings, most=8)
    return "\n".join(lines + screen.section("PROBLEM", "red", status.problems, most=12))


def overview_view(status: Status, screen: Screen) -> str:
    if not status.configured:
        steps = (f"  {screen.hint(step):<16} {purpose}" for step, purpose in _FIRST_STEPS.items())
        return "\n".join(["canvasd watches your AI agents and writes a receipt at each task boundary.", "", *steps])
    if status.output_dir and not status.enabled:
        step = "enable"
    elif status.enabled and not status.running:
        step = "service install"
    else:
        step = "status" if status.problems else "digest"
    problems = screen.section("PROBLEM", "red", status.problems[:1], most=4) if step == "status" else []
    return "\n".join([*_headline(status, screen), *problems, "", f"Next: {screen.hint(step)}"])


def _headline(status: Status, screen: Screen) -> list[str]:
    if status.output_dir is None:
        switch = "paused, since the config does not load" if status.configured or status.running else "not set up"
    elif status.enabled:
        switch = f"enabled since {_when(status.enabled_since, screen)}" if status.enabled_since else "enabled"
    else:
        switch = "disabled"
    lines = screen.section("Switch", None, [switch])
    lines += screen.section("Daemon", None, [f"running, pid {status.pid}" if status.running else "not running"])
    if status.output_dir:
        receipts = [f"{status.receipts:,} in {screen.path(status.output_dir)}"]
        if name := status.last_receipt:
            ended = f"{name[:13]}:{name[14:16]}:{name[17:20]}"
            receipts.append(f"last: {name[-12:]}, {_when(ended, screen)}")
        lines += screen.section("Receipts", None, receipts)
    return lines


def _source(source: SourceStatus, screen: Screen) -> str:
    facts = [
        counted(source.sessions, "session") if source.found else "not found",
        source.last_activity and f"last active {_when(source.last_activity, screen)}",
        source.behind and f"{source.behind:,} waiting, for {source.lag_seconds:,} s",
        source.unreadable and counted(source.unreadable, "unreadable record"),
        source.unknown and counted(source.unknown, "unknown record"),
        source.unread_calls and f"{counted(source.unread_calls, 'tool call')} not understood",
    ]
    return f"{source.host} in {screen.path(source.path)}: {', '.join(str(fact) for fact in facts if fact)}"


def _when(moment: str, screen: Screen) -> str:
    with suppress(ValueError, OverflowError):
        return screen.when(seconds(moment))
    return moment
