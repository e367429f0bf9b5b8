"""Tell what a person typed from what Hermes added. Up to 0.19 no column says so; only the text's start does."""

import re

from canvasd.hosts.toolbox import job_ended
from canvasd.hosts.values import text_of
from canvasd.model.events import Event, JobEnded, Report
from canvasd.model.record import Record
from canvasd.stores.parse import parse_value

MAX_NOTES = 64

STEP_LIMIT = "You've reached the maximum number of tool-calling"
CONTINUATIONS = ("[System: ", STEP_LIMIT, "[Your active task list was preserved")
SUMMARIES = ("[CONTEXT COMPACTION", "[PRIOR CONTEXT")
STEER = "[OUT-OF-BAND USER MESSAGE"
INTERRUPTED = "Operation interrupted"
HALTS = ("I stopped retrying ", "I apologize, but I encountered ")  # the host's words, in the model's place
# Some releases stored the turn in which the agent tends its memory and skills.
SELF_REVIEW = re.compile(r"Review the conversation above and (?:consider saving|update the skill|update two)")

# The model is asked to answer a notice. A memo is only left for it to find.
_NOTICES = (
    *("[IMPORTANT: Background process ", "[IMPORTANT: Watch patterns ", "[Background process ", "[ASYNC DELEGATION "),
    *("[Continuing toward ", "[The work looks complete, but", "[Session was just handed off"),
)
_NOTICE_KINDS = ("internal_notification", "async_delegation_complete", "auto_continue", "hidden")
MEMOS = ("[IMPORTANT: MCP servers have been reloaded", "[Cron delivery: ")

_NOTE_STARTS = (
    *("IMPORTANT: You are running as a scheduled cron job", "Note: model was just switched", "System note: "),
    *("Triggering message id: ", "The user (?:attached|sent|attempted to send) an? ", "User (?:attached|sent) "),
    *("If you need a closer look", "You can examine it with", "USER INITIATED SKILLS RELOAD", "Voice channel now: "),
    *("Slack app context: ", "voice message could not be transcribed"),
)
_LEADING = re.compile(
    rf"""
      \[(?:{"|".join(start.replace(" ", "[ ]") for start in _NOTE_STARTS)}) .*? \](?=\n|\Z)
    | \[(?:System[ ]note:|Note:[ ]model|Voice[ ]input[ ]—) [^\]]* \]
    | \[Replying[ ]to[^:\n]{{0,40}}:[ ]" .*? "\](?=\n|\Z)
    | \[Thread[ ]context .*? \n\[End[ ]of[ ]thread[ ]context\]
    | \[ .*? \n\n\[New[ ]message\]\n (?:\[[^\]\n]{{1,80}}\][ ])?          # a channel's history, and the sender
    | \#\#[ ](?:Script[ ](?:Output|Error)|Output[ ]from[ ]job[ ]'\w+')\n [^`]* ```\n .*? \n```(?=\n\n|\Z)
    | \(The[ ]user[ ]sent[ ]a[ ]message[ ]with[ ]no[ ]text[ ]content\)
    """,
    re.VERBOSE | re.DOTALL,
)
_TRAILING = re.compile(r"\n\n(?:--- Attached Context ---|\[Runtime note:|\[Loaded as part of the )")
_SKILL = re.compile(r'\[IMPORTANT: The (?:user has invoked the "?/?([\w.:/-]{1,80})|following skill\(s\) were listed)')

_PROCESS_EXIT = re.compile(r"\[(?:IMPORTANT: )?Background process (\w{1,40}) [^\n]{0,80}?exit code (-?\d{1,4})")
_DELEGATION = re.compile(r"\[ASYNC DELEGATION [^\]\n]{0,80}?(deleg_\w{1,40})")
_SILENT_TOKENS = {"[SILENT]", "SILENT", "NO_REPLY", "NO REPLY"}
_SILENCE = re.compile(r"[^\w\[]*(?:\[SILENT\]|SILENT|NO[_ ]REPLY)[^\w\]]*", re.IGNORECASE)
_PARTS = "\0json:"


def content_text(content: str) -> str:
    return text_of(parse_value(content.removeprefix(_PARTS))) if content.startswith(_PARTS) else content


def user_text(record: Record, content: str) -> str | None:
    """The user's words or a cron job's task. None if only the host spoke."""
    if content.startswith(STEER):
        return content.partition("]")[2].strip().removesuffix("[/OUT-OF-BAND USER MESSAGE]").strip()
    content = _without_notes(content)
    if content.startswith(_NOTICES) or record.data.get("display_kind") in _NOTICE_KINDS:
        return None
    command = ""
    if skill := _SKILL.match(content):
        command = f"/{skill[1]} " if skill[1] else ""
        _, found, instruction = content.rpartition("instruction alongside the skill invocation:")
        content = _without_notes(instruction if found else content.partition("\nUser instruction: ")[2])
    return (command + _TRAILING.split(content, maxsplit=1)[0]).strip() or None


def notice_events(record: Record, content: str) -> list[Event]:
    content = _without_notes(content)
    if process := _PROCESS_EXIT.match(content):
        return [job_ended(record, process[1], int(process[2]), content.partition("utput:\n")[2].removesuffix("]"))]
    if content.startswith("[ASYNC DELEGATION "):
        delegation = _DELEGATION.match(content)
        return [Report(record), *([JobEnded(record, delegation[1], False, content)] if delegation else [])]
    return []


def is_silence(reply: str) -> bool:
    """A cron job's reply is also held back if the token is its first or last line, or opens it."""
    lines = {reply.partition("\n")[0].strip(), reply.rpartition("\n")[2].strip()}
    return bool(reply.startswith("[SILENT]") or lines & _SILENT_TOKENS or _SILENCE.fullmatch(reply))


def _without_notes(content: str) -> str:
    for _ in range(MAX_NOTES):
        content = content.strip()
        if not (note := _LEADING.match(content)):
            break
        content = content[note.end() :]
    return content
