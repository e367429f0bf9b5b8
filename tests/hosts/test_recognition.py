"""A file is read as the host's that wrote it, or is said to be unknown."""

import pytest

from tests.gemini_log import header
from tests.rig import handoff
from tests.samples import write
from tests.support import canvasd

BLOCKS = [{"type": "text", "text": "hello"}]
OTHER_AGENTS = {
    "droid": [
        {"type": "session_start", "id": "s", "title": "hello", "owner": "dev"},
        {
            "type": "message",
            "id": "a",
            "timestamp": "2026-01-01T00:00:00Z",
            "message": {"role": "user", "content": BLOCKS},
        },
        {"type": "message", "id": "b", "parentId": "a", "message": {"role": "assistant", "content": BLOCKS}},
    ],
    "cursor": [{"role": role, "message": {"content": BLOCKS}} for role in ("user", "assistant")],
}


@pytest.mark.parametrize("agent", OTHER_AGENTS)
def test_another_agents_file_is_said_to_be_unknown(tmp_path, agent):
    path = write(tmp_path / "s.jsonl", OTHER_AGENTS[agent])
    for named in (path, tmp_path):
        done = canvasd("explain", named, expect=2)
        assert f"{path}: not a transcript of a known host" in done.stderr and done.stdout == ""

    write(tmp_path / "known.jsonl", handoff())
    assert f"{path}: left out" in canvasd("explain", tmp_path).stderr


@pytest.mark.parametrize(("records", "words"), [([header()], "holds no run"), ([], "is empty")])
def test_a_named_file_with_no_run_is_named(tmp_path, records, words):
    path, other = write(tmp_path / "s.jsonl", records), write(tmp_path / "known.jsonl", handoff())
    (note,) = canvasd("explain", path, other).stderr.splitlines()
    assert str(path) in note and words in note
