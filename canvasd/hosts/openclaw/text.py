"""Tell what a person or the model wrote from what OpenClaw wrote in their place."""

import re
from typing import Any

from canvasd.hosts.openclaw.envelope import unwrap
from canvasd.hosts.toolbox import job_ended
from canvasd.hosts.values import digest, integer, mapping, string, text_of
from canvasd.model.checks import Routine
from canvasd.model.events import Context, Event, JobEnded, Report, Result
from canvasd.model.record import Record

MEMORY_FLUSH = "Pre-compaction memory flush"
JOB_NAME_LENGTH = 8  # a notice gives only this much of a background command's name

_HEARTBEAT = "[OpenClaw heartbeat poll]"
_CHORES = (
    *(_HEARTBEAT, "Read HEARTBEAT.md", "Run the following periodic tasks", MEMORY_FLUSH),
    *("You are running a boot check", "Write a dream diary entry", "Based on this conversation, generate a short"),
)
_CRON_WAKE = "[OpenClaw cron wake]"  # a job in the main session, of which nothing else is stored
_HOST_PROMPTS = (
    *("[OpenClaw ", "[System] ", "[System Message]", "[Inter-session message]", "[Subagent Context]"),
    *("[Internal task completion event]", "[Queue overflow]", "OpenClaw runtime context", "OpenClaw runtime event"),
    *("A scheduled cron event", "An async command ", "A new session was started via", "Continue the OpenClaw runtime"),
    *("Continue where you left off. The previous model", "The previous attempt ", "The previous assistant turn "),
    *('A background task "', 'A subagent task "', 'A cron job "', "A background task finished", "Agent-to-agent "),
)
# The host ends its own prompts so, also a heartbeat whose text the user configured.
_CLOCK = re.compile(r"\nCurrent time: [A-Z][a-z]+day, .*\(.*(?:\nReference UTC: .*)?\Z")
_SCHEDULED = re.compile(
    r"(?:\[cron:(?P<id>[^\s\]]{1,200}) ?(?P<name>(?:[^\[\]\n]*+\[[^\]\n]*+\])?[^\n]{0,500}?)\] "
    r"|A scheduled reminder has been triggered\. The reminder content is:\n)"
    r"(?:Recent conversation:\n.*?\n\n)?(?P<task>.*?)(?:\nCurrent time:|\n\n(?:Please relay|Handle) this reminder|\Z)",
    re.DOTALL,
)
_SKILL = re.compile(
    r'Use the "(?P<openclaw>[^"\n]+)" skill for this request\.(?:\s+User input:)?'
    r'|<skill name="(?P<pi>[^"\n]+)".*?</skill>',
    re.DOTALL,
)

_REPORTING_TOOLS = ("announce", "subagent_settle", "agent_harness_task")
_REPORT = re.compile(
    r"^\[Internal task completion event\]\nsource: subagent\nsession_key: (?P<child>\S+)"
    r"(?:\n.*){0,4}?\nstatus: (?P<status>.*)"
    r'|\bA (?:background|subagent) task "[^\n]{0,500}" just '
    r"|^\[Inter-session message\].*sourceTool=\w*(?:announce|settle|harness_task)",
    re.MULTILINE,
)
_JOB_NOTICE = "[OpenClaw exec completion]"  # it names neither the job nor its result
# The heartbeat also carries these, which belong to the work in hand.
_NEWS = (_JOB_NOTICE, "[OpenClaw session event]", "An async command ", "A new session was started via")
_EXEC_EVENT = re.compile(
    r"(?:^|\] )Exec (?:completed|failed) \((?P<job>[\w-]+), (?:code (?P<code>-?\d{1,4})|signal \w+)\)"
    r"(?: :: (?P<out>.*))?",
    re.MULTILINE,
)
_APPROVAL_EVENT = re.compile(
    r"(?:^|\] )Exec (?P<verdict>finished|denied) \(\S+ id=(?P<id>[\w-]+)[^)\n]*?(?:code (?P<code>-?\d{1,4}))?\)"
    r"(?P<out>(?s:.*?))(?=\n<<<END_|\n\nReply to the user|\nSystem\b|\n\n\[|\Z)",
    re.MULTILINE,
)

_THOUGHT_TAG = r"(?:antml:|mm:)?(?:think(?:ing)?|thought|antthinking)"
# Some providers leave out the opening tag. A tag after a backtick is being talked about.
_THOUGHTS = re.compile(rf"\A.*(?<!`)</{_THOUGHT_TAG}>", re.DOTALL | re.IGNORECASE)
_MARKUP = re.compile(r"\[\[ ?(?:reply_to_current|reply_to ?:[^\]\n]{0,200}|audio_as_voice) ?\]\]|(?<!`)</?final>")
_SILENCE = re.compile(r"\W*(?:action\W+)?(?:(?:NO_REPLY|ANNOUNCE_SKIP|REPLY_SKIP)[\W_]*)+", re.IGNORECASE)
_MAX_ACKNOWLEDGEMENT = 300


def user_text(message: dict[str, Any]) -> str | None:
    """The user's words, a scheduled task or a subagent's brief. None if only the host spoke."""
    text = unwrap(text_of(message.get("content")))
    if scheduled := _SCHEDULED.match(text):
        return scheduled["task"].strip()
    if _is_brief(text):
        task = text.partition("\n[Subagent Task]")[2] or text.partition("\n")[2]
        return (task.rpartition("\n\nBegin. ")[0] or task).lstrip(": \n").rstrip()
    provenance = mapping(message.get("provenance"))
    if provenance.get("kind") in ("internal_system", "inter_session") and provenance.get("sourceTool") != "cron":
        return None
    if skill := _SKILL.match(text):
        return f"/{skill['openclaw'] or skill['pi']} {text[skill.end() :].strip()}".strip()
    return None if text.startswith(_HOST_PROMPTS + _CHORES) or _CLOCK.search(text) else text or None


def occasion(message: dict[str, Any], session_job: str, *, woken: bool) -> tuple[Routine | None, bool]:
    """The job whose run this prompt begins, and whether it is housekeeping. `woken` is the trajectory's word."""
    text = unwrap(text_of(message.get("content")))
    if job := _SCHEDULED.match(text):
        task = job["task"].strip()
        routine = Routine(job["id"] or digest(task), job["name"] or task.partition("\n")[0])
        return routine, task.startswith("__openclaw_memory") or routine.name.startswith("skill-collection-review-")
    if session_job and text.startswith((_CRON_WAKE, _HEARTBEAT)):  # 2026.7 runs a main-session job apart
        return Routine(session_job, f"job {session_job[:8]}"), False
    if text.startswith(_CRON_WAKE):
        return Routine("main-session", "jobs in the main session"), False
    woken |= mapping(message.get("provenance")).get("sourceTool") == "heartbeat" or bool(_CLOCK.search(text))
    return None, text.startswith(_CHORES) or (woken and not text.startswith(_NEWS))


def notices(record: Record, message: dict[str, Any], words: str | None) -> list[Event]:
    """What the host reports in a user message, around the user's `words` or in their place."""
    text = text_of(message.get("content"))
    if text == words:
        return []
    if "[Subagent Context]" in text and _is_brief(unwrap(text)):
        return [Context(subagent=True)]
    text = text.replace(words or "", "")
    events: list[Event] = [JobEnded(record, None, None)] if text.startswith(_JOB_NOTICE) else []
    for job, code, output in _EXEC_EVENT.findall(text):
        events.append(job_ended(record, job[:JOB_NAME_LENGTH], integer(code), output.strip()))
    for verdict, job, code, output in _APPROVAL_EVENT.findall(text):
        ended = job_ended(record, job, integer(code), output.strip())
        events.append(Result(record, job, "refused") if verdict == "denied" else ended)
    reports = list(_REPORT.finditer(text))
    source = string(mapping(message.get("provenance")).get("sourceTool"))
    if reports or any(tool in source for tool in _REPORTING_TOOLS):
        events.append(Report(record))
    for child, status in (report.groups() for report in reports if report["child"]):
        events.append(JobEnded(record, child.rpartition(":")[2], failed=not status.startswith("completed")))
    return events


def announcement(record: Record, run_id: str, *, expected: bool) -> list[Event]:
    """A subagent's report starts a run with no user message. Its id ends in the child's key and run id."""
    if run_id.startswith("announce:"):
        return [Report(record), JobEnded(record, run_id.split(":")[-2], failed=False)]
    return [Report(record)] if expected and not run_id else []


def reply_text(text: str) -> str:
    text = _MARKUP.sub("", _THOUGHTS.sub("", text)).strip()
    return text if is_silence(text) else text.removesuffix("\nNO_REPLY").rstrip()


def is_silence(text: str) -> bool:
    if len(text) > _MAX_ACKNOWLEDGEMENT:
        return False
    bare = text.strip("*`_ .\n")
    return bool(_SILENCE.fullmatch(bare)) or bare.startswith("HEARTBEAT_OK") or bare.endswith("HEARTBEAT_OK")


def _is_brief(text: str) -> bool:
    """A parent is woken with the same heading when its children have settled."""
    return text.startswith("[Subagent Context]") and ("\n[Subagent Task]" in text or "running as a subagent" in text)
