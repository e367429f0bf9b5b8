"""opencode's two ways of storing a message, brought to one shape."""

from typing import Any

from canvasd.hosts.values import first_string, mapping, mappings, string, text_of

Message = dict[str, Any]

ORPHAN = "orphan"  # a step whose prompt is gone: an undo deletes its rows one by one, oldest first


def from_rows(data: dict[str, Any], parts: list[dict[str, Any]]) -> Message:
    error = mapping(data.get("error"))
    return {
        "role": data.get("role"),
        "completed": mapping(data.get("time")).get("completed"),
        "finish": string(data.get("finish")),
        "is_summary": data.get("summary") is True,  # on a user's message, it is an object
        "error": string(error.get("name")),
        "why": first_string(mapping(error.get("data")), "message"),
        "structured": data.get("structured"),  # the answer, where the prompt gave a schema
        "parts": parts,
    }


def from_api(kind: str, data: dict[str, Any]) -> Message:
    if kind in ("user", "synthetic", "compaction"):
        part_type = "compaction" if kind == "compaction" else "text"
        part = {"type": part_type, "text": data.get("text"), "synthetic": kind == "synthetic"}
        return from_rows(data | {"role": "user"}, [part])
    error = mapping(data.get("error"))
    as_a_row = data | {"role": kind, "error": {"name": error.get("type"), "data": error}}
    return from_rows(as_a_row, [_api_part(part) for part in mappings(data.get("content"))])


def lasting(message: Message) -> object:
    """What a locator's hash covers. The host goes on adding notes to rows long after a run."""
    parts = [
        (part.get("text"), part.get("callID"), [state.get(key) for key in ("input", "output", "error")])
        for part in message.get("parts", ())
        if (state := mapping(part.get("state"))) or part.get("type") == "text"
    ]
    return message.get("role"), message.get("why"), parts


def _api_part(part: dict[str, Any]) -> dict[str, Any]:
    if part.get("type") != "tool":
        return part
    state = mapping(part.get("state"))
    outcome = {
        "output": text_of(state.get("content")),
        "error": mapping(state.get("error")).get("message"),
        "metadata": state.get("structured"),
    }
    return {"type": "tool", "tool": part.get("name"), "callID": part.get("id"), "state": state | outcome}
