"""What the `chat` host takes for its own, and what it makes of tools that it has never seen."""

from canvasd.hosts import HOSTS
from canvasd.model import events
from tests.hosts.reading import Read

CHAT = HOSTS["chat"]


def read(folder, record):
    return Read("chat", folder / "s.jsonl", [{"role": "user", "content": "Go"}, record])


def test_a_role_with_its_content_elsewhere_is_another_agents_format():
    assert not CHAT.recognises({"role": "user", "message": {"content": [{"type": "text", "text": "Go"}]}})
    assert CHAT.recognises({"role": "Human", "content": "Go"})


def test_an_error_is_why_the_run_failed(tmp_path):
    *_, halt, end = read(tmp_path, {"role": "assistant", "error": {"message": "429 rate limit"}}).events
    assert (halt.text, end.outcome) == ("429 rate limit", "failed")


def test_a_tool_that_asks_the_user_is_a_question(tmp_path):
    call = {"id": "c", "function": {"name": "ask_user", "arguments": '{"question": "Which day?"}'}}
    *_, asked = read(tmp_path, {"role": "assistant", "tool_calls": [call]}).events
    assert (asked.action, asked.subject) == ("question", "Which day?")


def test_a_call_among_the_content_is_not_passed_over_in_silence(tmp_path):
    found = read(tmp_path, {"role": "assistant", "content": [{"type": "tool_use", "id": "c", "name": "bash"}]})
    assert (found.all(events.Call, "action"), found.reader.health.unread_calls) == (["unread"], 1)
