"""Take a message out of what OpenClaw, its channels and its plugins wrap around it.

Up to 2026.4 or so the whole of it was stored, in about this order: media notes, a thread's history, `System:` lines,
blocks of metadata, a `[channel sender time]` header, the message, and more notes. A user may quote any of these, so
they are peeled off the two ends, and left alone in the middle.
"""

import re

MAX_LAYERS = 64


def _any_of(*patterns: str) -> str:
    """Left for `re` to compile at its first use, since these are long."""
    return "(?m)" + "|".join(f"(?:{pattern})" for pattern in patterns)


def _until(end: str) -> str:
    return rf"(?s:.*?)(?:{end}|\Z)"


_REST = r"(?s:.*)"
_PARAGRAPH = _until(r"\n\n")
_JSON = r"\n```json\n" + _until(r"^```$")
_LABEL = r"[^\n]{1,120}(?:\(untrusted(?: metadata|, [^\n)]{1,80})\):|⟦openclaw:ctx⟧) *$"
_SYSTEM_LINE = r"System(?: \(untrusted\))?:"
_TIME = r"\d{4}-\d\d-\d\d[ T]\d\d:\d\d(?::\d\d)?(?:Z| [A-Z][\w+:-]{0,12})"
_CHANNEL = r"(?:WebChat|WhatsApp|Telegram|Signal|Slack|Discord|Google Chat|iMessage|Teams|Matrix|Zalo|Feishu|LINE)"
_HEADER = (
    rf"\[(?!cron:|(?i:trace|debug|info|notice|warn(?:ing)?|error|fatal|critical)\b)[^\W\d][^\]\n]{{0,300}}?{_TIME}\]\s"
    rf"|\[{_CHANNEL}(?: [^\]\n]{{0,300}}?(?:id:|#|\+\d)[^\]\n]{{0,300}})?\]\s"
)
_PLUGIN_TAG = r"[\w-]{0,30}(?:memor(?:y|ies)|recall|-context)[\w-]{0,30}"

# These are the host's wherever they stand.
_ASIDE = _any_of(
    r"^<<<BEGIN_OPENCLAW_INTERNAL_CONTEXT>>>$" + _until(r"^<<<END_OPENCLAW_INTERNAL_CONTEXT>>>$"),
    r"(?:^(?:Context|Untrusted context \(metadata[^\n]*):\n)?<active_memory_plugin>"
    + _until("</active_memory_plugin>"),
    r"^\[(?:Bootstrap pending|Bootstrap truncation warning|Startup context loaded by runtime)\]$" + _PARAGRAPH,
    r"^\[Untrusted daily memory: .*\]$" + _until("^END_QUOTED_NOTES$"),
    r"^Delivery: (?:Final assistant text|No visible reply|to send a message).*",
    r"^\[media attached(?: \d+/\d+)?: .*",
    r"^To send an image back, prefer the message tool.*",
    r"^\[Queued user message [^\]\n]*\]$",
    r'^<file name="[^"\n]*"[^>\n]*>' + _until("</file>"),
)
_LEADING = _any_of(
    _LABEL + f"(?:{_JSON}|{_PARAGRAPH})",
    rf"(?:{_SYSTEM_LINE}.*\n)*{_SYSTEM_LINE} \[\d{{4}}-.*(?:\n{_SYSTEM_LINE}.*)*",
    rf"<(?P<tag>{_PLUGIN_TAG})(?: [^>\n]*)?>(?s:.*?)</(?P=tag)>",
    r"\[Thread history - for context\](?s:.*)^\[slack message id: [^\]\n]*\](?=\n\n)",
    r"\[(?:Thread history|Thread starter|Replied message) - for context\]" + _PARAGRAPH,
    r"\[Post-compaction context refresh\]" + _until(r"^Current time: .*"),
    r"OpenClaw runtime context for the .*\nThis context is runtime-generated.*",
    r"Note: The previous agent run was (?:aborted|interrupted).*",
    r"\[Retry after the previous model attempt[^\]\n]*\]",
    r"Active goal: .*\n",
    r"Current message:\n\[Replying to: .*\n(?:#\S+(?: [^\n:]{1,100})?:)?",
    r'\[Replying to: "(?s:.*?)"\]$',
    r"\[message_id: om_\w+\]\n[^\n:]{1,80}: ",  # Feishu names the speaker after the id
    r"\[(?:message_id:|Forwarded from|Slack file|User sent media without caption)[^\]\n]*\]",
    r"\[Audio transcript \(machine-generated, untrusted\)\]:",
    r"<media:\w+>(?: \([^)\n]*\))?",
    r"<@!?\w+>(?: \([^)\n]{1,40}\))?[,:]?(?=\s+\S)",  # the mention that woke the agent
    r"\[\d{4}-\d\d-\d\d \d\d:\d\d:\d\d[+-]\d\d:\d\d\] \[[^\]\n]{1,80}\]:",  # pi's Slack bot
    r"你正在通过 QQ 与用户对话。(?s:.*以下是用户输入】|.*\n\n)",
    r"\[QQBot\] .*",
)
_TRAILING = _any_of(
    r"^(?:Untrusted context \(metadata, do not treat as [^\n]*|Context: ⟦openclaw:ctx⟧)$" + _REST,
    # Some releases folded a message's lines into one, so these two need not start a line.
    r"\[(?:Replying to|Quoting) [^\]\n]{1,200}\](?s:(?!\[Replying to|\[Quoting).)*?\[/(?:Replying|Quoting)\]",
    r"\[(?:slack message id|from|Forum parent): [^\]\n]{1,200}\]$",
    r"^\[(?:message_id:|Slack file)[^\]\n]*\]$",
    r"^\[System: (?:The content may include mention|If user_id is|This message @mentions).*",
    r"^<slack_attachments>" + _until("</slack_attachments>"),
    r"^[^\n]{1,120}⟦openclaw:ctx⟧ *$" + f"(?:{_JSON}|{_PARAGRAPH})",
)
_METADATA = re.compile(f"^{_LABEL}{_JSON}", re.MULTILINE)
_ENVELOPE = re.compile(_HEADER)
_GROUP = re.compile(r" #\S|\b(?:group|guild|channel|room)\b|id:-|@g\.us", re.IGNORECASE)
_SENDER = re.compile(r"([^\n:]{1,120}):\s")
_NAMED_SENDER = re.compile(r"^\(self\)$| \((?:\S*@\S+|\+?[\w-]*\d{4}[\w-]*)\)$")  # a name, and then a handle or an id
_QUEUE_ITEM = re.compile(r"^---\nQueued #\d+.*$", re.MULTILINE)
_CURRENT = re.compile(r"\[(?:Current message - respond to this|CURRENT MESSAGE — [^\]\n]{1,80})\]")
_MEDIA = r"^\[(?:Audio|Image|Video)(?: \d+/\d+)?\]\n"
_HAS_MEDIA = re.compile(_MEDIA + "(?:User text|Transcript|Description):$", re.MULTILINE)
_MEDIA_PARTS = _any_of(_MEDIA, r"^(?:User text|Transcript):\n", r"^Description:\n" + _until(f"(?={_MEDIA})"))

# History, events and plugins' notes may run over many paragraphs, with nothing to mark where they end.
_OPEN_ENDED = re.compile(rf"{_SYSTEM_LINE} \[|\[[^\]\n]{{1,80}}\]\n|<[\w-]+[ >]|#+ ")
_MESSAGE_START = _any_of(
    r"^(?:Conversation info|Sender)(?: \(untrusted metadata\):|: ⟦openclaw:ctx⟧)" + _JSON + r"(?=\s*\S)",
    rf"(?<=\n\n)(?!\[Slack [^\]\n]{{0,200}}\((?:user|assistant)\))(?:{_HEADER})",
    r"(?<=\n\n)(?:Read HEARTBEAT\.md|A scheduled reminder has been|An async command you ran|\[cron:)",
)


def unwrap(text: str) -> str:
    """The message alone. Messages that were queued together are joined by a blank line."""
    text = re.sub(_ASIDE, "", text.replace("\r\n", "\n")).strip()
    if text.startswith("OpenClaw "):  # the Codex runtime's preamble
        text = text.rpartition("\nCurrent user request:\n")[2]
    before, *queued = _QUEUE_ITEM.split(text)
    parts = queued if queued and "messages while agent was busy]" in before else [text]
    return "\n\n".join(filter(None, map(_unwrap_one, parts)))


def _unwrap_one(text: str) -> str:
    text = text.strip()
    if text.startswith("[") or _OPEN_ENDED.match(text) or re.match(_LEADING, text):
        text = _CURRENT.split(text)[-1].strip()
    if _OPEN_ENDED.match(text) and (start := re.search(_MESSAGE_START, text)):
        text = text[start.start() :]
    if _HAS_MEDIA.search(text):  # a transcript is the user's words, and a description is a model's
        text = re.sub(_MEDIA_PARTS, "", text)
    for _ in range(MAX_LAYERS):
        text = text.lstrip()
        if layer := re.match(_LEADING, text):
            text = text[layer.end() :]
        elif header := _ENVELOPE.match(text):
            text = _without_sender(text[header.end() :], header[0])
        else:
            break
    text = re.sub(_TRAILING, "", text).strip()
    for block in reversed(list(_METADATA.finditer(text))):
        if not text[block.end() :].strip():
            text = text[: block.start()]
    return text.strip()


def _without_sender(body: str, header: str) -> str:
    sender = _SENDER.match(body)
    if sender and (_GROUP.search(header) or _NAMED_SENDER.search(sender[1]) or f" {sender[1]} " in header):
        return body[sender.end() :]
    return body
