"""What the captures do not show: endings over time, discovery, older formats, limits and hostile records."""

import json
import random
import tracemalloc
from contextlib import closing

import pytest
import zstandard
from hypothesis import given, settings
from hypothesis import strategies as st

from canvasd.hosts import HOSTS, usual_sources
from canvasd.model.policy import Policy
from canvasd.model.record import Health
from canvasd.pipeline.compose import draft_of
from canvasd.pipeline.follower import Follower
from canvasd.pipeline.sources import catalogue
from canvasd.stores import jsonl
from canvasd.stores.parse import MAX_RECORD_BYTES, parse_line
from tests.captures import Capture
from tests.rig import HANDOFF, SMALL_TALK, Rig, handoff, lines, run, sh
from tests.samples import Claude, OpenClaw, append, explained, hermes_database, write


@pytest.fixture
def claude(tmp_path):
    rig = Rig(tmp_path, [("claude-code", tmp_path)]).poll()
    return rig, write(tmp_path / "projects/p/s.jsonl", [*Claude.run(*SMALL_TALK), Claude.user(HANDOFF[0])])


def test_a_run_with_no_end_marker_ends_after_the_quiet_time(claude):
    rig, path = claude
    append(path, [Claude.assistant(HANDOFF[1])])
    assert rig.poll().poll(after=0.9).receipts() == []
    assert len(rig.poll(after=1.2).receipts()) == 1


def test_a_long_tool_call_is_never_an_ending(claude):
    rig, path = claude
    append(path, [Claude.assistant(HANDOFF[1], Claude.bash("c", "sleep 9999"), stop=None)])
    assert rig.poll().poll(after=86_400).receipts() == []


def test_a_vetoed_ending_gets_no_receipt(claude):
    rig, path = claude
    veto = Claude.record("user", isMeta=True, message={"content": "Stop hook feedback:\nRun the tests."})
    append(path, [Claude.assistant(HANDOFF[1]), veto])
    assert rig.settle().receipts() == []


@pytest.mark.parametrize("restart", [False, True])
def test_a_run_that_goes_on_supersedes_its_first_receipt(claude, restart):
    rig, path = claude
    append(path, [Claude.assistant(HANDOFF[1])])
    (first,) = rig.settle().receipts()
    if restart:
        rig.crash()
    append(path, [Claude.assistant(Claude.bash("c", "pytest"), stop="tool_use"), Claude.result("c", "1 passed")])
    append(path, [Claude.assistant(HANDOFF[1] + " Tests pass.")])
    unchanged, second = rig.settle().receipts()
    assert (unchanged, second["supersedes"], second["previous"]) == (first, first["id"], None)


def test_a_null_stop_reason_ends_a_run_only_in_older_versions(tmp_path):
    prompt, reply = Claude.user("hello"), Claude.assistant("Hi.", stop=None)
    old = {key: value for key, value in prompt.items() if key != "turnOrigin"}
    assert explained(write(tmp_path / "new.jsonl", [prompt, reply]))[0]["outcome"] == "running"
    assert explained(write(tmp_path / "old.jsonl", [old, reply]))[0]["outcome"] == "success"


@pytest.mark.parametrize(
    ("ending", "receipts"), [({"status": "success"}, 1), ({"status": "error", "aborted": True}, 0)]
)
def test_openclaw_waits_for_an_end_marker_that_is_due(tmp_path, ending, receipts):
    rig = Rig(tmp_path, [("openclaw", tmp_path)]).poll()
    earlier = [OpenClaw.header(), *OpenClaw.run(*SMALL_TALK)]
    trajectory = write(tmp_path / "agents/main/sessions/s1.trajectory.jsonl", [OpenClaw.marker("started", "r")])
    write(tmp_path / "agents/main/sessions/s1.jsonl", earlier + OpenClaw.run(*HANDOFF))
    assert rig.poll().poll(after=5).receipts() == []
    append(trajectory, [OpenClaw.marker("ended", "r", **ending)])
    assert len(rig.poll().receipts()) == len(rig.settle().receipts()) == receipts


def test_entries_that_trail_an_abort_make_no_second_run(tmp_path):
    aborted = [OpenClaw.message("assistant", [], stopReason=reason) for reason in ("aborted", "stop")]
    path = write(tmp_path / "s.jsonl", [OpenClaw.header(), OpenClaw.message("user", "go"), aborted[0]])
    (first,) = explained(path)
    append(path, aborted[1:])
    assert [(run["run_id"], run["outcome"]) for run in explained(path)] == [(first["run_id"], "aborted")]


def test_openclaws_additions_are_not_the_users_words(tmp_path):
    text = 'Sender (untrusted metadata):\n```json\n{"a": 1}\n```\n\n[Fri 2026-12-25 08:14 UTC] '
    text += "<active_memory_plugin>x</active_memory_plugin> hello"
    (found,) = explained(
        write(tmp_path / "s.jsonl", [OpenClaw.header(), *OpenClaw.run(text, "[[reply_to_current]] Hi.")])
    )
    assert (found["user_text"], found["assistant_text"]) == ("hello", "Hi.")


def test_hermes_needs_only_the_columns_it_reads_and_survives_a_clock_set_back(tmp_path):
    times = [2e9, 2e9 + 1, 2e9 - 3600, 2e9 - 3599]
    texts = [("user", "a", None), ("assistant", "b", "stop")] * 2
    rows = [(role, text, None, None, reason, time) for (role, text, reason), time in zip(texts, times, strict=True)]
    runs = explained(hermes_database(tmp_path, rows))
    assert [run["outcome"] for run in runs] == ["success", "success"] and runs[0]["run_id"] != runs[1]["run_id"]


def test_each_host_is_looked_for_where_its_variable_says(home, monkeypatch):
    (home / ".openclaw-work/agents").mkdir(parents=True)
    usual = [".openclaw", ".openclaw-work", ".claude", ".codex", ".hermes", ".local/share/opencode", ".gemini"]
    assert [source.path for source in usual_sources()] == [home / name for name in usual]
    for variable in ("OPENCLAW_STATE_DIR", "CLAUDE_CONFIG_DIR", "CODEX_HOME", "HERMES_HOME"):
        monkeypatch.setenv(variable, f"~/{variable}")
    assert [source.path.name for source in usual_sources()] == [
        "OPENCLAW_STATE_DIR",
        ".openclaw-work",
        "CLAUDE_CONFIG_DIR",
        "CODEX_HOME",
        "HERMES_HOME",
        "opencode",
        ".gemini",
    ]


def test_every_hermes_profile_is_read(home):
    for folder in (".hermes", ".hermes/profiles/work"):
        hermes_database(home / folder, [("user", "hello", None, None, None)])
    with closing(catalogue(usual_sources())) as found:
        assert len(found.found) == 2


def test_a_line_over_the_limit_is_stepped_over_without_being_held(tmp_path):
    call, result = sh("./dump")
    *before, reply = run(*SMALL_TALK) + run(*HANDOFF, [call])
    path = write(tmp_path / "s.jsonl", lines(before) + lines([result])[:-2] + b', "x": "')
    with path.open("ab") as file:
        file.writelines([b"a" * 2**20] * 70 + [b'"}\n', lines([reply])])
    explained(write(tmp_path / "warm-up.jsonl", handoff()))
    tracemalloc.start()
    try:
        last = explained(path)[-1]
        assert tracemalloc.get_traced_memory()[1] < 16 * 2**20
    finally:
        tracemalloc.stop()
    assert (last["outcome"], last["decision"]) == ("success", "write")


@pytest.mark.parametrize(
    "line",
    [b'{"a":' + b"[" * 50_000 + b"]" * 50_000 + b"}", b'{"a":[' + b"{}," * 600_000 + b"{}]}"],
    ids=["deep", "intricate"],
)
def test_a_record_that_would_exhaust_memory_is_refused(line):
    health = Health()
    assert parse_line(line, health) == [] and health.unreadable == 1


@pytest.mark.parametrize("declares_size", [True, False])
def test_a_row_that_unpacks_past_the_limit_is_skipped(tmp_path, declares_size):
    huge = json.dumps(OpenClaw.message("user", "a" * MAX_RECORD_BYTES)).encode()
    bomb = zstandard.ZstdCompressor(write_content_size=declares_size).compress(huge)
    runs = explained(OpenClaw.database(tmp_path, [OpenClaw.header(), bomb, b"not zstd", *OpenClaw.handoff()]))
    assert [run["user_text"] for run in runs] == [SMALL_TALK[0], HANDOFF[0]]


def test_a_plain_row_over_the_limit_is_skipped(tmp_path, monkeypatch):
    monkeypatch.setattr("canvasd.stores.sqlite.MAX_RECORD_BYTES", 10_000)
    first, *rest = OpenClaw.handoff()
    entries = [OpenClaw.header(), first, OpenClaw.message("user", "a" * 20_000), *rest]
    assert [run["user_text"] for run in explained(OpenClaw.database(tmp_path, entries))] == [SMALL_TALK[0], HANDOFF[0]]


PIECES = st.sampled_from(
    [
        b'{"a":1}',
        b'{"b":"\xe4\xba\xa4"}',
        b"\n",
        b"\n",
        b"\r\n",
        b"\0",
        b'{"',
        b"}",
        b"\xff",
        b'{"c":"' + b"x" * 90 + b'"}',
    ]
)


@settings(max_examples=300)
@given(st.lists(PIECES, max_size=30), st.lists(st.integers(1, 40), min_size=1))
def test_the_line_reader_keeps_every_good_line_however_the_bytes_arrive(tmp_path_factory, pieces, sizes):
    good = [b'{"n":%d}' % n for n in range(len(pieces))]
    data = b"\n" + b"".join(
        piece + b"\n" + line + b"\n" if n % 3 == 2 else piece
        for n, (piece, line) in enumerate(zip(pieces, good, strict=True))
    )
    path, cursor, found, at = write(tmp_path_factory.getbasetemp() / "fuzz.jsonl", b""), jsonl.Cursor(), [], 0
    with pytest.MonkeyPatch.context() as small:
        small.setattr(jsonl, "CHUNK", 16)
        small.setattr(jsonl, "MAX_RECORD_BYTES", 64)
        for size in [*sizes, len(data)]:
            append(path, data[at : (at := at + size)])
            found += [record.raw for line in jsonl.read_records(str(path), cursor, Health()) for record in line]
    assert [raw for raw in found if raw.startswith(b'{"n"')] == good[2::3]


WRONG = [None, True, 0, -1, 1e300, 2**63, "", "x", "\0json:[", [], [[]], [None, "x", {}], {}, {"type": []}, {"text": 1}]


def mutated(value, chance):
    if chance.random() < 0.03:
        return chance.choice(WRONG)
    if isinstance(value, dict):
        return {key: mutated(inner, chance) for key, inner in value.items() if chance.random() > 0.01}
    return [mutated(inner, chance) for inner in value] if isinstance(value, list) else value


def assert_no_fault(stream):
    policy = Policy(trigger_mode="always", min_messages=1)
    follower = Follower(stream, policy, list_tools=True)
    for ended in follower.runs(to_end=True):
        assert not ended.joined or draft_of(ended, policy).trace.nodes
    assert follower.faults == []


@pytest.mark.parametrize(
    "name",
    [
        *(
            f"hosts/openclaw/captures/{name}"
            for name in ("2026.7.35/aborted", "2026.7.35/subagent", "2026.9.6/fix-and-handoff")
        ),
        *(
            f"hosts/claude-code/captures/2.1.358/{name}"
            for name in ("fix-and-handoff", "background-tui", "commands-tui")
        ),
        *(
            f"hosts/codex/captures/0.177.3/{name}"
            for name in ("tool-edges", "legacy", "subagent", "fix-and-handoff-direct")
        ),
        *(f"next-hosts/gemini-cli/captures/0.72.0/{name}" for name in ("tool-edges", "aborted-tui", "subagent")),
    ],
)
def test_records_of_the_wrong_shape_never_trip_a_reader(name, tmp_path):
    capture, chance = Capture(name), random.Random(name)
    with closing(catalogue(paths=[capture.lay_out(tmp_path / "home")])) as found:
        sessions = [[record.data for record in one.stream.store.records("")] for one in found.found]
    for records in sessions * 40:
        shuffled = chance.sample(records, len(records)) if chance.random() < 0.2 else records
        assert_no_fault(
            HOSTS[capture.host].stream(
                str(write(tmp_path / "s.jsonl", [mutated(record, chance) for record in shuffled]))
            )
        )


def test_chat_and_hermes_records_of_the_wrong_shape_never_trip_a_reader(tmp_path):
    chance = random.Random(1)
    records = run(*SMALL_TALK, sh("pytest", 1, "1 failed")) + handoff()
    for attempt in range(150):
        wrong = [mutated(record, chance) for record in records * 3]
        assert_no_fault(HOSTS["chat"].stream(str(write(tmp_path / "s.jsonl", wrong))))
        rows = [
            [value if isinstance(value, str | float | None) else json.dumps(value) for value in row]
            for record in wrong
            if isinstance(record, dict)
            for row in [
                [
                    *map(record.get, ("role", "content", "tool_calls", "tool_call_id")),
                    chance.choice(["stop", None, "length"]),
                    chance.choice([None, "x", 5.0, 1e9 + chance.random()]),
                ]
            ]
        ]
        if attempt % 5 == 0:
            with closing(catalogue(paths=[hermes_database(tmp_path / str(attempt), rows)])) as found:
                assert_no_fault(found.found[0].stream)
