"""Tell what a person typed from what Hermes added. No column says so; only the text's start does."""

import re

from canvasd.hosts.values import text_of
from canvasd.model.events import Event, JobEnded, Report
from canvasd.model.record import Record
from canvasd.stores.parse import parse_object

STEP_LIMIT = "You've reached the maximum number of tool-calling"
CONTINUATIONS = ("[System: ", STEP_LIMIT, "[Your active task list was preserved")
SUMMARIES = ("[CONTEXT COMPACTION", "[PRIOR CONTEXT")

_NOTICES = ("[IMPORTANT: Background process ", "[ASYNC DELEGATION ", "[Continuing toward your standing goal]")
_PREAMBLES = ("[IMPORTANT: You are running as a scheduled cron job", "[Note: model was just switched", "[System note: ")
_SKILL = re.compile(r'\[IMPORTANT: The user has invoked the "?([\w.:/-]{1,80})')
_SKILL_INSTRUCTION = "instruction alongside the skill invocation:"
_PROCESS_EXIT = re.compile(r"\[IMPORTANT: Background process (\w{1,40}) [^\n]{0,80}?exit code (-?\d{1,4})")
_DELEGATION = re.compile(r"\[ASYNC DELEGATION [^\]\n]{0,80}?(deleg_\w{1,40})")
_PARTS = "\0json:"


def content_text(content: object) -> str:
    if isinstance(content, str) and content.startswith(_PARTS):
        return text_of((parse_object(f'{{"parts": {content[len(_PARTS) :]}}}') or {}).get("parts"))
    return text_of(content)


def user_text(content: str) -> str | None:
    """The user's words or a cron job's task. None if only the host spoke."""
    if content.startswith(_NOTICES):
        return None
    if skill := _SKILL.match(content):
        _, found, instruction = content.rpartition(_SKILL_INSTRUCTION)
        return f"/{skill[1]} {instruction.strip() if found else ''}".strip()
    for _ in _PREAMBLES:
        if content.startswith(_PREAMBLES):
            content = (content.partition("]\n")[2] or content.partition("]")[2]).lstrip()
    return content.partition("\n\n--- Attached Context ---")[0].strip()


def notice_events(record: Record, content: str) -> list[Event]:
    if process := _PROCESS_EXIT.match(content):
        code = int(process[2])
        return [JobEnded(record, process[1], code != 0, content.partition("\nOutput:\n")[2], code)]
    if content.startswith("[ASYNC DELEGATION "):
        delegation = _DELEGATION.match(content)
        return [Report(record), *([JobEnded(record, delegation[1], failed=False)] if delegation else [])]
    return []
