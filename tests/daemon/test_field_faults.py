"""Faults that people met in other tools that read transcripts. Those of watching and Mermaid have their own files."""

import json
import os
from contextlib import closing

import pytest
import zstandard

from canvasd.model.policy import Source
from canvasd.model.record import Locator
from canvasd.query.evidence import Resolver
from tests.rig import HANDOFF, SMALL_TALK, Rig, assistant, handoff, lines, run, sh, user
from tests.samples import Claude, Codex, OpenClaw, append, explained, write
from tests.support import canvasd


@pytest.fixture
def rig(tmp_path):
    return Rig(tmp_path).poll()


@pytest.fixture
def watching(tmp_path):
    """A rig on one host, and that host's folder."""
    return lambda host: (Rig(tmp_path, [(host, tmp_path / host)]).poll(), tmp_path / host)


def refs(rig, receipt):
    with closing(Resolver([Source(*source) for source in rig.sources])) as resolver:
        found = [Locator(**at) for locators in receipt["locators"].values() for at in locators]
        return {resolver.resolve(receipt["host"], locator).status for locator in found}


def text_of(rig):
    return "".join(path.read_text() for path in rig.out.rglob("*") if path.is_file())


def test_a_database_is_read_and_its_migrated_copy_adds_nothing(watching):
    rig, home = watching("openclaw")
    entries = [OpenClaw.header(), *OpenClaw.handoff()]
    (home / "agents/main/sessions").mkdir(parents=True)
    OpenClaw.database(home, entries)
    assert len(rig.settle().receipts()) == 1
    write(home / "agents/main/sessions/s1.jsonl", entries)
    assert len(rig.settle().receipts()) == 1


@pytest.mark.parametrize("layout", [("items",), ("responses",), ("items", "responses")])
def test_messages_count_once_however_they_are_stored(tmp_path, layout):
    runs = explained(write(tmp_path / "r.jsonl", [Codex.meta("t"), *Codex.handoff(layout=layout)]))
    assert [(run["user_text"], run["assistant_text"], run["messages"]) for run in runs] == [
        (*SMALL_TALK, 2),
        (*HANDOFF, 4),
    ]


def test_a_file_that_is_compressed_and_later_unpacked(watching):
    rig, home = watching("codex")
    plain = write(home / "sessions/r.jsonl", [Codex.meta("t"), *Codex.handoff()])
    data = plain.read_bytes()
    (first,) = rig.poll().receipts()
    packed = write(home / "sessions/r.jsonl.zst", zstandard.compress(data))
    plain.unlink()
    assert rig.poll().receipts() == [first] and refs(rig, first) == {"moved"}
    write(plain, data + lines(Codex.turn(*HANDOFF)))
    packed.unlink()
    assert len(rig.poll().receipts()) == 2 and refs(rig, first) == {"intact"}


def test_the_host_is_recognised_past_its_bookkeeping(tmp_path):
    path = write(tmp_path / "s.jsonl", [{"type": "something-new"}, {"type": "queue-operation"}, *Claude.handoff()])
    assert [(run["host"], run["decision"]) for run in explained(path)] == [
        ("claude-code", "skip"),
        ("claude-code", "write"),
    ]


def test_one_message_over_several_rows(watching):
    rig, home = watching("claude-code")
    blocks = [HANDOFF[1], Claude.bash("a", "ls"), Claude.bash("b", "pwd")]
    rows = [Claude.assistant(block, stop="tool_use", message_id="m") for block in blocks]
    path = write(home / "projects/p/s.jsonl", [*Claude.run(*SMALL_TALK), Claude.user(HANDOFF[0]), rows[0]])
    assert rig.settle().receipts() == []
    append(path, rows[1:])
    last = explained(path)[-1]
    assert (last["outcome"], last["messages"], len(last["tools"])) == ("running", 4, 2)


def test_a_lone_surrogate_becomes_a_replacement_character(rig):
    path = rig.append(lines(handoff()).replace(b"rounding", b"x\\udcb2"))
    rig.append(run(*HANDOFF))
    assert len(rig.poll().receipts()) == 2 and "x\ufffd fix" in text_of(rig)
    assert "x\ufffd fix" in canvasd("explain", "--json", path).stdout


def test_nul_padding_loses_no_record(rig):
    *before, last = handoff()
    path = rig.append(lines(before) + b"\0" * 300 + lines([last]) + b"\0" * 300)
    assert len(rig.poll().receipts()) == 1
    rig.append(run(*HANDOFF))
    assert len(rig.poll().receipts()) == 2
    assert canvasd("explain", path).stderr.count("mended") == 1


@pytest.mark.parametrize("before", [lines([user(HANDOFF[0])])[:-1], lines([user(HANDOFF[0])]) + b'{"role":"us'])
def test_records_that_share_a_line_are_recovered(rig, before):
    rig.append(lines(run(*SMALL_TALK)) + before + lines([assistant(HANDOFF[1])]))
    (receipt,) = rig.poll().receipts()
    assert refs(rig, receipt) == {"intact"}


def test_a_line_that_cannot_be_recovered_costs_only_itself(rig):
    path = rig.append(lines(run(*SMALL_TALK)) + b"not json\n[1]\n" + lines(run(*HANDOFF)))
    assert len(rig.poll().receipts()) == 1
    assert "2 skipped" in canvasd("explain", path).stderr


def test_only_a_newline_ends_a_line(tmp_path):
    prompt = "one\u2028two\u2029three"
    assert explained(write(tmp_path / "s.jsonl", run(prompt, "ok")))[0]["user_text"] == prompt


def test_an_inline_image_stays_out_of_the_receipt(watching):
    rig, home = watching("claude-code")
    image = [{"type": "image", "source": {"data": "QUJD" * 3_250_000}}]
    work = [Claude.assistant(Claude.bash("c", "pytest"), stop="tool_use"), Claude.result("c", image, is_error=True)]
    write(
        home / "projects/p/s.jsonl",
        [*Claude.run(*SMALL_TALK), Claude.user(HANDOFF[0]), *work, Claude.assistant(HANDOFF[1])],
    )
    assert len(rig.settle().receipts()) == 1 and "QUJD" not in text_of(rig)


def test_a_restart_at_any_byte_gives_one_whole_receipt(tmp_path):
    data = lines([user("寫個交接"), assistant("交接：好了")])
    rig = Rig(tmp_path, triggerMode="always", minMessages=2).poll()
    for cut in range(len(data) + 1):
        mine = data + b"\n" * cut
        head = lines([{"role": "user", "content": f"session {cut}"}])
        rig.append(head + mine[:cut], f"{cut}.jsonl")
        rig.poll()
        if cut % 2:
            rig.stop()
        rig.append(mine[cut:], f"{cut}.jsonl")
    assert sorted(int(receipt["session_id"]) for receipt in rig.poll().receipts()) == list(range(len(data) + 1))
    assert "\ufffd" not in text_of(rig)


def test_a_child_that_replays_its_parent_adds_only_its_own_run(watching):
    rig, home = watching("codex")
    parent = [Codex.meta("parent"), *Codex.handoff()]
    write(home / "sessions/a.jsonl", parent)
    rig.poll()
    replayed = [record | {"timestamp": Codex.meta("")["timestamp"]} for record in parent]
    write(home / "sessions/b.jsonl", [Codex.meta("child"), *replayed, *Codex.turn(*HANDOFF)])
    assert [receipt["session_id"] for receipt in rig.poll().receipts()] == ["parent", "child"]


def test_a_replayed_turn_from_before_the_switch_gets_no_receipt(watching):
    rig, home = watching("codex")
    old, child = "01a2ac4a-0a17-7242-a69f-7e606b93e293", "01a2ac4b-c634-7a23-a17a-781bf6285a9b"
    replayed = [Codex.meta("parent"), *Codex.turn(*SMALL_TALK), *Codex.turn(*HANDOFF, turn_id=old)]
    write(home / "sessions/b.jsonl", [Codex.meta(child), *replayed])
    assert rig.poll().receipts() == []


def test_repeated_history_counts_once_and_equal_text_under_new_ids_counts_again(watching):
    rig, home = watching("claude-code")
    first = Claude.handoff()
    path = write(home / "projects/p/a.jsonl", first + first + Claude.run(*HANDOFF))
    write(home / "projects/p/b.jsonl", first)
    assert len(rig.poll().receipts()) == 2
    assert [run["messages"] for run in explained(path)] == [2, 4, 6]


def test_several_session_ids_in_one_file_are_one_conversation(tmp_path):
    records = [record | {"sessionId": f"s{n}"} for n, record in enumerate(Claude.handoff())]
    assert explained(write(tmp_path / "s.jsonl", records))[-1]["decision"] == "write"


def test_a_checkpoint_copy_is_ignored(watching):
    rig, home = watching("openclaw")
    entries = [OpenClaw.header(), *OpenClaw.handoff()]
    write(home / "agents/main/sessions/s1.jsonl", entries)
    write(home / "agents/main/sessions/s1.checkpoint.4f1e.jsonl", entries + OpenClaw.run(*HANDOFF))
    assert len(rig.settle().receipts()) == 1 and len(explained(home)) == 2


def test_a_shorter_file_swapped_in_repeats_nothing_and_misses_nothing(watching):
    rig, home = watching("openclaw")
    path = write(
        home / "agents/main/sessions/s1.jsonl", [OpenClaw.header(), *OpenClaw.handoff(), *OpenClaw.run("a" * 900, "b")]
    )
    (first,) = rig.settle().receipts()
    write(home / "new", [OpenClaw.header(), {"type": "compaction", "id": "c"}, *OpenClaw.handoff()]).replace(path)
    assert len(rig.settle().receipts()) == 2
    assert refs(rig, first) == {"gone"}
    reply = [node for node in first["locators"] if node.startswith("reply")][-1]
    assert "rounding fix" in canvasd("--config", rig.config, "show", first["id"], reply).stdout


@pytest.mark.parametrize("timed", [True, False])
def test_an_edited_record_is_reported_as_changed(rig, timed):
    path = rig.append(handoff(timed=timed))
    (receipt,) = rig.poll().receipts()
    path.write_bytes(path.read_bytes().replace(b"rounding", b"spelling"))
    assert refs(rig, receipt) == {"intact", "changed"}


def test_a_transcript_that_moves_mid_run(watching):
    rig, home = watching("claude-code")
    records = Claude.handoff()
    path = write(home / "projects/a/s.jsonl", records[:4])
    rig.poll()
    (home / "projects/b").mkdir()
    append(path := path.rename(home / "projects/b/s.jsonl"), records[4:])
    (receipt,) = rig.poll().receipts()
    assert refs(rig, receipt) == {"intact"}
    path.rename(home / "projects/a/s.jsonl")
    assert refs(rig, receipt) == {"moved"} and rig.poll().receipts() == [receipt]


@pytest.mark.parametrize("restart", [False, True])
def test_a_reused_inode_does_not_inherit_the_offset(rig, restart):
    path = rig.append(handoff())
    inode = rig.poll() and os.stat(path).st_ino
    if restart:
        rig.stop()
    path.write_bytes(lines(handoff() + run("and?", "Nothing more.", sh("ls"))))
    assert os.stat(path).st_ino == inode and len(rig.poll().receipts()) == 2


@pytest.mark.parametrize("regrown", [0, 5])
def test_truncation_resets_the_offset_and_the_half_line(rig, regrown):
    start = run(*SMALL_TALK)
    path = rig.append(lines(start + run("a" * 2000, "b")) + b'{"role": "assis')
    rig.poll()
    padding = [record for _ in range(regrown) for record in run("c" * 2000, "d")]
    path.write_bytes(lines(start + run(*HANDOFF) + padding))
    assert len(rig.poll().receipts()) == 1


def test_files_numbered_alike_are_not_taken_for_copies(tmp_path):
    for name in "ab":
        write(tmp_path / f"{name}.jsonl", [user(f"about {name}", id=1), assistant(f"on {name}", id=2)])
    assert len(explained(tmp_path)) == 2


SAVED_AS = {
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "blank lines": lambda text: ("\n" + text.replace("\n", "\n \n")).encode(),
    "no final newline": lambda text: text.rstrip().encode(),
    "letter case": lambda text: text.replace('"user"', '"User"').replace('"assistant"', '"ASSISTANT"').encode(),
    "offset": lambda text: text.replace("2001-09-09T01:46:40Z", "2001-09-09 09:46:40+08:00").encode(),
    "epoch": lambda text: text.replace('"2001-09-09T01:46:40Z"', "1000000000000").encode(),
    "mail date": lambda text: text.replace("2001-09-09T01:46:40Z", "Sun, 09 Sep 2001 01:46:40 GMT").encode(),
}


@pytest.mark.parametrize("way", SAVED_AS)
def test_a_transcript_reads_the_same_however_it_was_saved(tmp_path, way):
    data = lines(run("交接", "好", at=1e9) + handoff(at=1e9))
    assert explained(write(tmp_path / "b/s.jsonl", SAVED_AS[way](data.decode()))) == explained(
        write(tmp_path / "a/s.jsonl", data)
    )


def test_a_chat_transcript_in_a_json_array_is_refused_with_the_fix(tmp_path):
    done = canvasd("explain", write(tmp_path / "s.json", json.dumps(handoff(), indent=1).encode()), expect=2)
    assert "s.json" in done.stderr and "on each line" in done.stderr
