"""Tell what a person typed from the many other things that Gemini CLI stores as a user's message."""

import re
from typing import Any

from canvasd.hosts.values import mappings, string

_FROM_THE_HOST = (
    "<session_context>",
    "<loaded_context>",
    "<hook_context>",
    "I ran the following shell command:\n",
    "Here is the user's editor context",
    "Here is a summary of changes in the user's editor context",
    "Background execution update:\n",
    "User has manually exited Plan Mode.",
    "System: Potential loop detected.",
    "[System: You ",
    "[Continuing from previous AI thoughts",
)
_ATTACHMENTS = "--- Content from referenced files ---"
_NUDGE = "Please continue."
_STEERING = re.compile(r"User steering update:\n<user_input>\n(.*)\n</user_input>", re.DOTALL)


def texts_of(content: object) -> list[str]:
    if isinstance(content, str):
        return [content] if content else []
    parts = [{"text": part} if isinstance(part, str) else part for part in content] if isinstance(content, list) else []
    return [text for part in mappings(parts) if not part.get("thought") and (text := string(part.get("text")))]


def whole(message: dict[str, Any]) -> str:
    return "".join(texts_of(message.get("content")))


def typed(message: dict[str, Any]) -> str | None:
    """None if the message is the host's. Empty if the user sent only a picture or a file."""
    content, shown = message.get("content"), texts_of(message.get("displayContent"))
    texts = texts_of(content)
    own = [text for text in texts if not text.lstrip().startswith(_FROM_THE_HOST)]
    is_nudge = texts == [_NUDGE] and bool(shown)  # the host's carries the prompt again, as the text to show
    if (texts and not own) or is_nudge or any("functionResponse" in part for part in mappings(content)):
        return None
    return "".join(shown) or "".join(own).partition(_ATTACHMENTS)[0].strip()


def is_copied_history(message: dict[str, Any]) -> bool:
    """A truncation writes what is left anew. The context that opens it otherwise has a fixed id, with no dash."""
    return "-" in string(message.get("id")) and whole(message).startswith("<session_context>")


def steering(message: dict[str, Any]) -> str | None:
    """What the user typed during the run."""
    return next((found[1] for text in texts_of(message.get("content")) if (found := _STEERING.match(text))), None)


def is_snapshot(message: dict[str, Any]) -> bool:
    """The model's summary, with which a compression begins. It may think aloud before the opening tag."""
    text = "" if message.get("displayContent") else whole(message).strip().removesuffix("```").rstrip()
    return text.startswith("<state_snapshot>") or text.endswith("</state_snapshot>")
