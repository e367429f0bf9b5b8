"""OpenAI's Responses API. A call with free text is to a custom tool; one with named arguments is to a function."""

import json

from tests.live.model.replies import Call, event, new_id

USAGE = {"input_tokens": 1200, "output_tokens": 40, "total_tokens": 1240}


def is_aside(request):
    return bool((request.get("text") or {}).get("format"))


def stream(request, reply):
    if isinstance(reply, Call) and isinstance(reply.arguments, dict):
        item = {"type": "function_call", "id": new_id("fc"), "call_id": new_id("call")}
        item |= {"name": reply.tool, "arguments": json.dumps(reply.arguments)}
    elif isinstance(reply, Call):
        item = {"type": "custom_tool_call", "id": new_id("ctc"), "call_id": new_id("call"), "status": "completed"}
        item |= {"name": reply.tool, "input": reply.arguments}
    else:
        item = {"type": "message", "id": new_id("msg"), "role": "assistant", "phase": "final_answer"}
        item |= {"content": [{"type": "output_text", "text": reply.text}]}
    response = {"id": new_id("resp")}
    yield event("response.created", response=response)
    yield event("response.output_item.added", output_index=0, item=item)
    yield event("response.output_item.done", output_index=0, item=item)
    yield event("response.completed", response={**response, "usage": USAGE})
