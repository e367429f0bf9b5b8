"""Records as Gemini CLI writes them."""

from itertools import count

from tests.rig import stamp

_numbers = count(1)


def header(session="s1", at=None, **more):
    return {"sessionId": session, "projectHash": "0" * 64, "startTime": stamp(at), "kind": "main", **more}


def message(kind, content, at=None, **more):
    return {"id": f"m{next(_numbers)}", "timestamp": stamp(at), "type": kind, "content": content, **more}


def user(*texts, **more):
    return message("user", [{"text": text} for text in texts], **more)


def response(text, **more):
    return message("gemini", text, model="gemini-2.5-pro", **more)


def calling(text, tool, arguments, output="", status="success", at=None, **more):
    """The three copies of a response that calls a tool."""
    first, call = response(text, at=at), {"id": f"c{next(_numbers)}", "name": tool, "args": arguments}
    answer = {"id": call["id"], "response": {"output" if status == "success" else "error": output}}
    finished = call | {"status": status, "result": [{"functionResponse": answer}], **more}
    return [first, first | {"toolCalls": [call | {"status": "scheduled"}]}, first | {"toolCalls": [finished]}]


def run(prompt, reply, *work):
    return [user(prompt), *(record for step in work for record in step), response(reply)]


def compression(*kept, at=None):
    """A summary, and copies of the recent prompts under new ids."""
    summary = user("<state_snapshot>So far, so good.</state_snapshot>", at=at)
    made_up = message("gemini", [{"text": "Got it."}], at=at)
    return [summary, made_up, *(user(prompt, at=at) for prompt in kept), {"$patch": {"removeIds": []}}]
