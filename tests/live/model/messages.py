"""Anthropic's Messages API."""

import json

from tests.live.model.replies import Call, event, new_id

USAGE = {"input_tokens": 1200, "output_tokens": 40}


def is_aside(request):
    return not request.get("tools")


def stream(request, reply):
    if isinstance(reply, Call):
        block = {"type": "tool_use", "id": new_id("toolu"), "name": reply.tool, "input": {}}
        delta, stop = {"type": "input_json_delta", "partial_json": json.dumps(reply.arguments)}, "tool_use"
    else:
        block = {"type": "text", "text": ""}
        delta, stop = {"type": "text_delta", "text": reply.text}, "end_turn"
    message = {"id": new_id("msg"), "type": "message", "role": "assistant", "model": request["model"]}
    yield event("message_start", message={**message, "content": [], "stop_reason": None, "usage": USAGE})
    yield event("content_block_start", index=0, content_block=block)
    yield event("content_block_delta", index=0, delta=delta)
    yield event("content_block_stop", index=0)
    yield event("message_delta", delta={"stop_reason": stop, "stop_sequence": None}, usage=USAGE)
    yield event("message_stop")
