"""Tell what a person or the model wrote from what OpenClaw added."""

import re
from typing import Any

from canvasd.hosts.values import mapping, string, text_of

SUBAGENT_BRIEF = "[Subagent Context]"
JOB_NOTICE = "[OpenClaw exec completion]"  # it names neither the job nor its result

_NOTICES = ("[OpenClaw ", "[System] ", "[Inter-session message]", "Read HEARTBEAT.md", "A new session was started via")
_QUEUED = "[Queued messages while agent was busy]"
_STAMP = re.compile(r"\[[A-Z][a-z]{2} \d{4}-\d\d-\d\d \d\d:\d\d[^\]\n]{0,20}\] ")
_METADATA_HEADERS = ("⟦openclaw:ctx⟧", "(untrusted metadata):", "(untrusted, for context):")
_MEMORY_OPEN, _MEMORY_CLOSE = "<active_memory_plugin>", "</active_memory_plugin>"
_DIRECTIVE = re.compile(r"\[\[ ?(?:reply_to_current|reply_to ?:[^\]\n]{0,200}|audio_as_voice) ?\]\]")
_SILENCE = ("NO_REPLY", "HEARTBEAT_OK", "ANNOUNCE_SKIP", "REPLY_SKIP")
_MAX_ACKNOWLEDGEMENT = 300
_MAX_ADDITIONS = 16


def user_text(message: dict[str, Any]) -> str | None:
    """The user's words, a cron job's task or a subagent's brief. None if only the host spoke."""
    text = _without_additions(text_of(message.get("content")))
    if text.startswith("[cron:"):
        return text.partition("] ")[2].partition("\nCurrent time:")[0].strip()
    if text.startswith(SUBAGENT_BRIEF):
        task = text.partition("\n[Subagent Task]")[2] or text.partition("\n")[2]
        return (task.rpartition("\n\nBegin. ")[0] or task).lstrip(": \n").rstrip()
    provenance = mapping(message.get("provenance"))
    if provenance.get("kind") in ("internal_system", "inter_session") and provenance.get("sourceTool") != "cron":
        return None
    return None if text.startswith(_NOTICES) else text.removeprefix(_QUEUED).strip()


def is_subagent_report(message: dict[str, Any]) -> bool:
    source = string(mapping(message.get("provenance")).get("sourceTool"))
    header = text_of(message.get("content"))[:400].partition("\n")[0]
    return "announce" in source or ("[Inter-session message]" in header and "announce" in header)


def reply_text(message: dict[str, Any]) -> str:
    text = text_of(message.get("content"))
    return (_DIRECTIVE.sub("", text) if "[[" in text else text).strip()


def is_silence(text: str) -> bool:
    if len(text) > _MAX_ACKNOWLEDGEMENT:
        return False
    bare = text.strip("*`_ .\n")
    return bare in _SILENCE or bare.startswith("HEARTBEAT_OK") or bare.endswith("HEARTBEAT_OK")


def _without_additions(text: str) -> str:
    for _ in range(_MAX_ADDITIONS):
        text = text.strip()
        header, _, rest = text.partition("\n")
        if stamp := _STAMP.match(text):
            text = text[stamp.end() :]
        elif header.rstrip().endswith(_METADATA_HEADERS) and rest.startswith("```json") and "\n```" in rest:
            text = rest.partition("\n```")[2]
        elif _MEMORY_OPEN in text and _MEMORY_CLOSE in text:
            before, _, rest = text.partition(_MEMORY_OPEN)
            text = before + rest.partition(_MEMORY_CLOSE)[2]
        else:
            break
    return text
