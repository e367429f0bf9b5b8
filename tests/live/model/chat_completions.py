"""OpenAI's Chat Completions API."""

import json

from tests.live.model.replies import Call, new_id

USAGE = {"prompt_tokens": 1200, "completion_tokens": 40, "total_tokens": 1240}


def is_aside(request):
    return not request.get("tools")


def _message(request, reply):
    if isinstance(reply, Call):
        arguments = reply.arguments(request) if callable(reply.arguments) else reply.arguments
        function = {"name": reply.tool, "arguments": json.dumps(arguments)}
        call = {"index": 0, "id": new_id("call"), "type": "function", "function": function}
        return {"role": "assistant", "content": None, "tool_calls": [call]}, "tool_calls"
    return {"role": "assistant", "content": reply.text}, "stop"


def whole(request, reply):
    message, finish = _message(request, reply)
    choices = [{"index": 0, "message": message, "finish_reason": finish}]
    return json.dumps({"id": new_id("chatcmpl"), "model": request["model"], "choices": choices, "usage": USAGE})


def stream(request, reply):
    delta, finish = _message(request, reply)
    head = {"id": new_id("chatcmpl"), "object": "chat.completion.chunk", "model": request["model"]}
    for chunk in (
        {"choices": [{"index": 0, "delta": delta, "finish_reason": None}]},
        {"choices": [{"index": 0, "delta": {}, "finish_reason": finish}], "usage": USAGE},
    ):
        yield f"data: {json.dumps(head | chunk)}\n\n"
    yield "data: [DONE]\n\n"
