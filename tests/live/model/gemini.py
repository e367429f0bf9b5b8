"""Google's Gemini API."""

import json
from dataclasses import dataclass

from tests.live.model.replies import Call

USAGE = {"promptTokenCount": 1200, "candidatesTokenCount": 40, "totalTokenCount": 1240}


@dataclass(frozen=True)
class Announced:
    """Text and a call in one response."""

    text: str
    call: Call


def is_aside(request):
    return not any(tool.get("functionDeclarations") for tool in request.get("tools", ()))


def response(reply):
    candidate = {"content": {"role": "model", "parts": _parts(reply)}, "index": 0, "finishReason": "STOP"}
    return json.dumps({"candidates": [candidate], "usageMetadata": USAGE})


def stream(_, reply):
    yield f"data: {response(reply)}\r\n\r\n"


def _parts(reply):
    if isinstance(reply, Announced):
        return [{"text": reply.text}, *_parts(reply.call)]
    if isinstance(reply, Call):
        return [{"functionCall": {"name": reply.tool, "args": reply.arguments}}]
    return [{"text": reply.text}]
