"""Boundaries that show in what a run did, read from whole transcripts."""

import json
from collections import Counter

import pytest

from tests.rig import edit, run, sh, tool
from tests.samples import explained, write
from tests.support import shared

LONG = "The importer reads each row once and keeps its key. " * 14
BUSY = [sh(f"cat part{n}.py") for n in range(13)]


@pytest.fixture
def boundary(tmp_path):
    def of_last_run(prompt, reply, *work):
        records = [*run("look around", "It is a small shop.", sh("ls")), *run(prompt, reply, *work)]
        return explained(write(tmp_path / "s.jsonl", records))[-1]["boundary"]

    return of_last_run


def test_the_size_of_a_change_decides_where_the_words_do_not(boundary):
    assert boundary("speed up the importer", LONG, edit("a.py"), *BUSY) == "closure"
    assert boundary("speed up the importer", LONG, edit("a.py")) is None
    assert boundary("speed up the importer", "It is quick.", edit("a.py"), *BUSY) is None
    assert (
        boundary(
            "Mach den Import schneller",
            "Der Import liest jede Zeile nur noch einmal und ist doppelt so schnell.",
            edit("a.py"),
            *BUSY,
            *BUSY,
        )
        == "closure"
    )


def test_a_large_change_that_leaves_a_check_failing_keeps_its_task_open(boundary):
    assert boundary("speed up the importer", LONG, edit("a.py"), *BUSY, sh("pytest", 1)) == "checkpoint"


def test_scratch_files_are_no_change(boundary):
    assert boundary("speed up the importer", LONG, edit("/tmp/notes.py"), *BUSY) is None


def test_only_this_runs_work_counts(tmp_path):
    records = [
        *run("speed it up", f"{LONG} Now I'll profile it.", edit("a.py"), *BUSY, *BUSY),
        *run("and?", LONG, sh("ls")),
    ]
    assert [each["boundary"] for each in explained(write(tmp_path / "s.jsonl", records))] == [None, None]


def test_finished_steps_of_a_plan_add_to_the_work(boundary):
    steps = tool("update_plan", plan=[{"step": f"Part {n}", "status": "completed"} for n in range(6)])
    assert boundary("speed up the importer", LONG, edit("a.py"), steps) == "closure"


@pytest.mark.parametrize(
    "reply",
    [
        f"{LONG} Let me try the next file.",
        f"Here's my plan for the importer. {LONG}",
        f"Which of the two queues is the slow one? {LONG}",
    ],
)
def test_progress_a_plan_and_a_question_close_nothing(boundary, reply):
    assert boundary("speed up the importer", reply, edit("a.py"), *BUSY, *BUSY) is None


@pytest.mark.parametrize("prompt", ["review this branch", "/review", "Please do a security review", "幫我審查這個分支"])
def test_a_review_is_a_verdict(boundary, prompt):
    assert boundary(prompt, LONG, *BUSY[:5]) == "verifier"


def test_an_answer_takes_more_work_than_a_study(boundary):
    assert boundary("investigate the slow import", LONG, *BUSY) == "verifier"
    assert boundary("how does the import work?", LONG * 4, *BUSY) is None
    assert boundary("how does the import work?", LONG * 4, *BUSY * 3) == "closure"


def test_an_answer_about_finished_work_is_no_closure(boundary):
    assert boundary("did you push it?", "Yes, it is committed and pushed.") is None


def test_a_checkpoint_leaves_a_large_job_open(boundary):
    assert boundary("speed it up, then checkpoint", LONG, edit("a.py"), *BUSY) == "checkpoint"


def test_a_pull_request_closes_in_any_language_but_only_if_it_was_opened(boundary):
    command, url = "gh pr create --fill", "https://github.com/acme/shop/pull/7"
    assert boundary("そろそろ出して", "出しました。", sh(command, output=url)) == "closure"
    assert boundary("そろそろ出して", "無理でした。", sh(command, 1, output="no commits between")) is None


def test_real_sessions_reach_the_target():
    root = shared("real")
    labels = [json.loads(line) for line in (root / "labels.jsonl").read_text(encoding="utf-8").splitlines()]
    seen = Counter()
    for label in labels:
        written = {each["run_id"] for each in explained(root / label["file"]) if each["boundary"]}
        seen.update((wanted, run_id in written) for run_id, wanted in label["boundaries"].items())
    caught = seen["yes", True]
    assert caught / (caught + seen["no", True]) >= 0.85
    assert caught / (caught + seen["yes", False]) >= 0.85
