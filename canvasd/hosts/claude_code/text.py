"""Tell what a person typed from the many other things that Claude Code stores as a user's message."""

import re

from canvasd.model.events import Event, JobEnded, Report
from canvasd.model.record import Record

INTERRUPT = "[Request interrupted by user"
NOTIFICATION = "<task-notification>"
TEAMMATE = "<teammate-message"
COMMAND_OUTPUT = ("<local-command-", "<bash-stdout>", "<bash-stderr>", "Caveat: The messages below")
# With these notes the host sends the model back to work after what looked like an ending.
CARRY_ON = ("Stop hook feedback", "Your response above was cut off", "Output token limit hit")
OLD_SUMMARY = "This session is being continued from a previous conversation"

_ADDED = ("system-reminder", "ide_opened_file", "ide_selection", "ide_diagnostics", "user-prompt-submit-hook")
_EXIT_CODE = re.compile(r"exit code (\d{1,3})")
_MAX_ADDITIONS = 32


def without_additions(text: str) -> str:
    if "</" in text:
        for tag in _ADDED:
            for _ in range(_MAX_ADDITIONS):
                before, _, rest = text.partition(f"<{tag}>")
                _, closed, after = rest.partition(f"</{tag}>")
                if not closed:
                    break
                text = before + after
    return text.strip()


def typed_command(text: str) -> str | None:
    """A slash command or shell escape, as it was typed. Only some of them are answered by the model."""
    if text.startswith("<bash-input>"):
        return "!" + _inside(text, "bash-input")
    if text.startswith(("<command-name>", "<command-message>")):
        return f"/{_inside(text, 'command-name').lstrip('/')} {_inside(text, 'command-args')}".strip()
    return None


def notification_events(record: Record, text: str) -> list[Event]:
    events: list[Event] = []
    for notice in text.split(NOTIFICATION)[1:]:
        status, summary = _inside(notice, "status"), _inside(notice, "summary")
        if status in ("completed", "failed", "killed", "stopped"):
            code = _EXIT_CODE.search(summary)
            job = _inside(notice, "tool-use-id") or _inside(notice, "task-id")
            events.append(JobEnded(record, job, status != "completed", summary, int(code[1]) if code else None))
            if summary.startswith("Agent "):
                events.append(Report(record))
    return events


def _inside(text: str, tag: str) -> str:
    return text.partition(f"<{tag}>")[2].partition(f"</{tag}>")[0].strip()
