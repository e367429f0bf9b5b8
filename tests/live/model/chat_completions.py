"""OpenAI's Chat Completions API."""

import json

from tests.live.model.replies import Call, new_id

USAGE = {"prompt_tokens": 1200, "completion_tokens": 40, "total_tokens": 1240}


def is_aside(request):
    return not request.get("tools")


def stream(request, reply):
    if isinstance(reply, Call):
        arguments = reply.arguments(request) if callable(reply.arguments) else reply.arguments
        function = {"name": reply.tool, "arguments": json.dumps(arguments)}
        call = {"index": 0, "id": new_id("call"), "type": "function", "function": function}
        delta, finish = {"tool_calls": [call]}, "tool_calls"
    else:
        delta, finish = {"content": reply.text}, "stop"
    head = {"id": new_id("chatcmpl"), "object": "chat.completion.chunk", "model": request["model"]}
    for chunk in (
        {"choices": [{"index": 0, "delta": {"role": "assistant", **delta}, "finish_reason": None}]},
        {"choices": [{"index": 0, "delta": {}, "finish_reason": finish}], "usage": USAGE},
    ):
        yield f"data: {json.dumps(head | chunk)}\n\n"
    yield "data: [DONE]\n\n"
