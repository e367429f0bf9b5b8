"""Tell the user's and the agent's words from what Codex and its clients put around them."""

import re
from html import unescape
from typing import Any

from canvasd.hosts.values import mapping, mappings, string
from canvasd.hosts.voices import approved_plan, fenced, inside, without_injections
from canvasd.model.checks import Routine
from canvasd.model.events import Result, Ruling
from canvasd.model.record import Record
from canvasd.stores.parse import parse_value

_CONTEXT_FOR_THE_MODEL = re.compile(
    r"""\s*(?: \#\ AGENTS\.md\ instructions
             | Warning:\ (?:apply_patch\ was\ requested|The\ maximum\ number\ of\ unified)
             | </?(?:[a-z]+_[a-z_]+|image|skill|INSTRUCTIONS)\b )""",
    re.X,
)
_SENT_BY_THE_HOST = re.compile(
    r"<(?:heartbeat|codex_\w+|hook_prompt|subagent_notification|turn_aborted|user_action|user_shell_command|skill)\b"
)
_REQUEST = re.compile(r"^## My request(?: for Codex)?:[ \t\r]*$", re.M)
_APPROVAL = re.compile(r"PLEASE IMPLEMENT THIS PLAN:|A previous agent produced the plan below[^\n]*")
_AUTOMATION = re.compile(r"\AAutomation: (.*)\nAutomation ID: (.*)(?:\n(?:Automation memory|Last run): .*)*\s*")
_MENTION = re.compile(r"\[([$@][\w:.-]{1,100})\]\([^()\n]{1,500}\)")
_ANSWERS = "send_user_message_question_reply"
_FOR_THE_APP = re.compile(r"^::(?:git-[\w-]+|created-thread|archive[\w-]*)\{.*\}[ \t]*$\n?", re.M)
_CARD = re.compile(r"^::(?:code-comment|inbox-item)\{(.*)\}[ \t]*$", re.M)
_ATTRIBUTE = re.compile(r'\b(\w+)=(?:"((?>[^"\\]|\\.)*+)"|([\w.]+))')


def typed_blocks(message: dict[str, Any]) -> str:
    """The user's part of a message as the model was sent it."""
    kinds = mapping(message.get("internal_chat_message_metadata_passthrough")).get("content_item_kinds")
    if isinstance(kinds, list) and "user.text" not in kinds:
        return ""
    blocks = [string(block.get("text")) for block in mappings(message.get("content"))]
    if kinds != ["user.text"]:
        blocks = [text for text in blocks if not _CONTEXT_FOR_THE_MODEL.match(without_injections(text) or text)]
    return "\n\n".join(filter(None, blocks))


def request_in(message: str, *, first: bool) -> str | None:
    """What the user asked. None if the host sent the message."""
    text = without_injections(message)
    # The first is the user's voice. The second is another thread's: its brief for this one, or later a peer's message.
    if text.startswith("<realtime_delegation>") or (first and text.startswith("<codex_delegation>")):
        return unescape(inside(text, "input")) or None
    if _SENT_BY_THE_HOST.match(text) or (message.strip() and not text):
        return None
    *context, request = _REQUEST.split(text) if text.startswith("#") else [text]
    if context:  # an editor's open files, or comments on a diff, which may be all that the user sent
        text = request.strip() or fenced(context[0])
    if approval := _APPROVAL.match(text):
        return approved_plan(text[approval.end() :])
    return _MENTION.sub(r"\1", _AUTOMATION.sub("", text))


def routine_of(message: str) -> Routine | None:
    automation = _AUTOMATION.match(without_injections(message))
    return Routine(automation[2], automation[1]) if automation else None


def answers_in(record: Record, message: str) -> tuple[list[Result], list[Ruling]]:
    """The answers to questions that did not hold the run up."""
    listed = parse_value(inside(message, _ANSWERS)) if message.lstrip().startswith(f"<{_ANSWERS}>") else []
    answers = mappings(listed if isinstance(listed, list) else [listed])
    rulings = [Ruling(record, string(answer.get("answer")), string(answer.get("question"))) for answer in answers]
    # The id of the call that asked is the second item of a JSON list, which is kept as a string.
    items = (re.findall(r'"([^"]+)"', string(answer.get("questionItemId"))) for answer in answers)
    return [Result(record, item[1] if len(item) > 1 else "?", "ok") for item in items], rulings


def reply_in(message: str) -> str:
    """A reply without the lines that only the desktop app reads, and with the app's cards in plain words."""
    reply = _CARD.sub(_card, _FOR_THE_APP.sub("", message.partition("<oai-mem-citation>")[0]))
    return message if reply == message else reply.strip() or message


def _card(directive: re.Match[str]) -> str:
    card = {key: quoted.replace('\\"', '"') or bare for key, quoted, bare in _ATTRIBUTE.findall(directive[1])}
    place = ":".join(card[key] for key in ("file", "start") if key in card)
    heading = " ".join(filter(None, [card.get("title"), place and f"({place})"]))
    return "- " + ": ".join(filter(None, [heading, card.get("body") or card.get("summary")]))
