"""Boundaries that show in what a run did, read from whole transcripts."""

import pytest

from tests.rig import assistant, edit, run, sh, tool
from tests.samples import explained, write

LONG = "The importer reads each row once and keeps its key. " * 14
BUSY = [sh(f"cat part{n}.py") for n in range(13)]


@pytest.fixture
def boundary(tmp_path):
    def of_last_run(prompt, reply, *work):
        records = [*run("look around", "It is a small shop.", sh("ls")), *run(prompt, reply, *work)]
        return explained(write(tmp_path / "s.jsonl", records))[-1]["boundary"]

    return of_last_run


def test_a_large_change_that_leaves_a_check_failing_keeps_its_task_open(boundary):
    assert boundary("speed up the importer", LONG, edit("a.py"), *BUSY, sh("pytest", 1)) == "checkpoint"


def test_only_this_runs_work_counts(tmp_path):
    records = [
        *run("speed it up", f"{LONG} Now I'll profile it.", edit("a.py"), *BUSY, *BUSY),
        *run("and?", LONG, sh("ls")),
    ]
    assert [each["boundary"] for each in explained(write(tmp_path / "s.jsonl", records))] == [None, None]


@pytest.mark.parametrize(
    "reply",
    [
        f"{LONG} Let me try the next file.",
        f"{LONG} Tell me which of the two queues to keep.",
    ],
)
def test_progress_and_a_question_close_nothing(boundary, reply):
    assert boundary("speed up the importer", reply, edit("a.py"), *BUSY, *BUSY) is None


@pytest.mark.parametrize("prompt", ["review this branch", "/review", "Please do a security review", "幫我審查這個分支"])
def test_a_review_is_a_verdict(boundary, prompt):
    assert boundary(prompt, LONG, *BUSY) == "verifier"


def test_an_answer_about_finished_work_is_no_closure(boundary):
    assert boundary("did you push it?", "Yes, it is committed and pushed.") is None


def test_a_checkpoint_leaves_a_large_job_open(boundary):
    assert boundary("speed it up, then checkpoint", LONG, edit("a.py"), *BUSY) == "checkpoint"


def test_a_pull_request_closes_in_any_language_but_only_if_it_was_opened(boundary):
    command, url = "gh pr create --fill", "https://github.com/acme/shop/pull/7"
    assert boundary("そろそろ出して", "出しました。", sh(command, output=url)) == "closure"
    assert boundary("そろそろ出して", "無理でした。", sh(command, 1, output="no commits between")) is None


def test_how_much_was_done_decides_in_any_language(boundary):
    assert (
        boundary(
            "Mach den Import schneller",
            "Der Import liest jede Zeile nur noch einmal, und ist doppelt so schnell.",
            edit("a.py"),
            *BUSY,
        )
        == "closure"
    )
    assert boundary("speed up the importer", LONG, edit("a.py")) is None


def test_a_study_is_a_verdict_and_an_answer_is_none(boundary):
    assert boundary("investigate the slow import", LONG, *BUSY) == "verifier"
    assert boundary("how does the import work?", LONG, *BUSY) is None


def test_a_job_that_acted_in_the_world_is_a_boundary(boundary):
    assert boundary("tell the vet", "Sent.", tool("mcp__mail__send_email", "ok", to="vet@example.org")) == "closure"


def test_a_summary_said_again_is_no_second_boundary(tmp_path):
    records = [*run("speed it up", LONG, edit("a.py"), *BUSY), assistant(LONG), assistant("Nothing more to add.")]
    assert [each["boundary"] for each in explained(write(tmp_path / "s.jsonl", records))] == ["closure", None, None]
