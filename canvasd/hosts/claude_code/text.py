"""Tell what a person typed from the many other things that Claude Code stores as a user's message."""

import re
from textwrap import dedent
from typing import Any, Literal, NamedTuple

from canvasd.hosts.values import mapping, text_of
from canvasd.hosts.voices import MAX_ELEMENTS, approved_plan, fenced, inside, is_chore, without_injections
from canvasd.model.checks import Routine
from canvasd.model.events import Event, JobEnded, Report
from canvasd.model.record import Record

# `user` stands for whoever gives this session its work: a person, a schedule, or a subagent's parent.
Kind = Literal["user", "command", "command_output", "stop", "summary", "carry_on", "notice", "report", "note", "chore"]

_OPENINGS: dict[Kind, tuple[str, ...]] = {
    "command_output": ("<local-command-", "<bash-stdout>", "<bash-stderr>", "Caveat: The messages below"),
    "stop": ("[Request interrupted", "[This turn ended before", "[Agent call interrupted", "[Tool call "),
    "summary": ("This session is being continued from a previous conversation",),
    # With these the host sends the model back to work after what looked like an ending.
    "carry_on": ("Stop hook feedback", "Your response above was cut off", "Output token limit hit"),
    "notice": ("<task-notification>", "<agent-notification>", "<bash-notification>", "[SYSTEM NOTIFICATION"),
    "note": (
        "Your claude.ai usage limit has reset",
        "Base directory for this skill:",
        "Unknown skill: ",
        "Unknown slash command: ",
        "I hit my usage limit while you were working",
        "<ci-monitor-event>",
        "<user-memory-input>",
    ),
}
_NOTES = ("Continue from where you left off.", "Tool loaded.")
_RELAYED = re.compile(r"(?:[^\n]{1,80} sent a message[^\n]{0,40}:\s*)?<((?:teammate|agent|cross-session)-message)\b")
_FROM_A_CHAT = re.compile(r'<channel\s[^<>]*\buser="')
_WORKFLOW_BRIEF = re.compile(r"\[Workflow harness[^\n]*\n")
_SCHEDULED = re.compile(r'<scheduled-task name="([^"]*)"[^<>]*>\s*(?:This is an automated run[^\n]*)?')
_PASTE = re.compile(r"<pasted_content(?: id=\"\w{1,40}\")?>")
_PLAN = "Implement the following plan:\n"
_AFTER_PLAN = re.compile(
    r"\n\n(?:If you need specific details from before|If this plan can be broken down|User feedback on this plan: )"
)
_PLANNING_SESSION = re.compile(r"read the full transcript at: [^\n]{0,500}?([0-9a-f-]{36})\.jsonl")
_NOTICE = re.compile(r"<(?:task|agent|bash)-notification>")
_EXIT_CODE = re.compile(r"exit code (\d{1,3})")
_TOOL_USES = re.compile(r"tool_uses(?:>|: )(\d{1,9})")
# A job that was stopped has neither passed nor failed.
JOB_FAILED = {"completed": False, "failed": True, "killed": None, "stopped": None}


class Message(NamedTuple):
    kind: Kind
    text: str = ""
    continues: str | None = None  # the session in which an approved plan was made
    routine: Routine | None = None


def message_of(content: object, marks: dict[str, Any], *, subagent: bool) -> Message:
    """`marks` is the record, or the attachment, that holds the content."""
    whole = text_of(content)
    text = without_injections(whole)
    origin = mapping(marks.get("origin"))
    if not text and _NOTICE.search(whole):
        return Message("notice", whole)
    if is_chore(text):
        return Message("chore")
    for kind, openings in _OPENINGS.items():
        if text.startswith(openings):
            return Message(kind, text)
    if relayed := _RELAYED.match(text):
        body = inside(text, relayed[1])
        if body.startswith('{"type"'):  # such as "I am idle", or a request to shut down
            return Message("note")
        return Message("user" if subagent else "note" if relayed[1] == "cross-session-message" else "report", body)
    if text.startswith("<channel "):
        return Message("user" if _FROM_A_CHAT.match(text) else "note", inside(text, "channel"))
    gives_work = origin.get("subkind") == "scheduled-trigger" or (subagent and origin.get("kind") == "coordinator")
    by_the_host = marks.get("isMeta") or origin.get("kind", "human") not in ("human", "unclassified")
    is_note = (by_the_host and not gives_work) or text in _NOTES or (whole and not text)
    return Message("note") if is_note else _typed(text)


def _typed(text: str) -> Message:
    if text.startswith("<bash-input>"):
        return Message("command", "!" + inside(text, "bash-input"))
    if text.startswith(("<command-name>", "<command-message>")):
        command = f"/{inside(text, 'command-name').lstrip('/')} {inside(text, 'command-args')}"
        return Message("command", _fence_pastes(command))
    if text.startswith(_PLAN):
        plan = _AFTER_PLAN.split(text.removeprefix(_PLAN))[0]
        feedback = text.partition("\n\nUser feedback on this plan: ")[2]
        session = _PLANNING_SESSION.search(text)
        return Message("user", f"{approved_plan(plan)}\n\n{feedback}".strip(), session[1] if session else None)
    if preamble := _WORKFLOW_BRIEF.match(text):
        return Message("user", dedent(text[preamble.end() :]))
    if scheduled := _SCHEDULED.match(text):
        task = text[scheduled.end() :].partition("</scheduled-task>")[0].strip()
        return Message("user", task, routine=Routine(scheduled[1], scheduled[1]))
    return Message("user", _fence_pastes(text))


def _fence_pastes(text: str) -> str:
    parts: list[str] = []
    while len(parts) < 2 * MAX_ELEMENTS and (opening := _PASTE.search(text)):
        pasted, closed, rest = text[opening.end() :].partition(f"</{opening[0][1:]}")
        if not closed:
            break
        parts += [text[: opening.start()].strip(), fenced(pasted)]
        text = rest
    return "\n\n".join(filter(None, [*parts, text.strip()]))


def notice_events(record: Record, text: str) -> list[Event]:
    events: list[Event] = []
    for notice in _NOTICE.split(text)[1:]:
        status, summary, result = (inside(notice, tag) for tag in ("status", "summary", "result"))
        if status not in JOB_FAILED:
            continue
        ids = (inside(notice, f"{tag}-id") for tag in ("task", "shell", "agent", "tool-use"))
        job, output = next(filter(None, ids), ""), result or inside(notice, "event") or summary
        code = int(stated[1]) if (stated := _EXIT_CODE.search(summary)) else None
        events.append(JobEnded(record, job, JOB_FAILED[status], output, code, calls_in(notice)))
        if result or summary.startswith(("Agent ", "Dynamic workflow ")):
            events.append(Report(record))
    return events


def calls_in(report: str) -> int | None:
    """How many calls a subagent made, by the note after its report."""
    counted = _TOOL_USES.search(report.rpartition("<usage>")[2]) if "<usage>" in report else None
    return int(counted[1]) if counted else None
