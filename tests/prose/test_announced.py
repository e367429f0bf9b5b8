import json
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from canvasd.model.decision import Boundary
from canvasd.prose.announced import SIGNS, announced, describe
from canvasd.prose.asking import boundary_asked
from canvasd.prose.cues import data_lines

ROOT = Path(__file__).parents[2]
CASES = ROOT / "cases" / "boundaries"
CLASSES = {line.strip("[]") for line in data_lines("concepts.txt") if line.startswith("[")}

REPORT = """\
I've successfully implemented invoice exports. Here's a summary:

## Changes made
- A new endpoint streams the rows
- The list page has a download button

All 58 tests pass."""
ANNOUNCEMENT = "Handoff: the migration is complete, verification passed and everything is merged."


def cases(pattern):
    return [json.loads(line) for path in sorted(CASES.glob(pattern)) for line in path.read_text("utf-8").splitlines()]


def detect(prompt, reply):
    if kind := boundary_asked(prompt, reply):
        return Boundary(kind, "handoff")
    heard = announced(prompt, reply)
    return Boundary(heard.kind, heard.signs) if heard and heard.log_odds > 0 else None


def kind_of(prompt, reply):
    boundary = detect(prompt, reply)
    return boundary and boundary.kind


@pytest.mark.parametrize(
    ("kind", "prompt", "reply"),
    [
        ("handoff", "write a handoff for tomorrow", "Done: the discount rounds properly now. Open: refunds."),
        ("handoff", "A colleague takes over from here. Brief her.", "For her: the import works, the export doesn't."),
        ("handoff", "我要下班了，幫我寫交接", "交接已寫好，明天先補測試。"),
        ("handoff", "我要下班了，帮我写交接", "交接已写好，明天先补测试。"),
        ("checkpoint", "I'm off, write down where we are", "Two of the five reports are converted."),
        ("checkpoint", "先暫停，把進度存檔", "進度已保存，下次從第三章繼續。"),
        ("closure", "let users download their invoices", REPORT),
        ("closure", "nice, commit and push", "Committed as `1a2b3c4` and pushed to `origin/main`."),
        ("closure", "把剩下的做完", "整个迁移已全部完成，没有遗留事项。"),
        ("verifier", "Verify the release against the checklist.", "Verdict: fail. Two criteria are not met."),
        ("verifier", "請驗收這個版本", "驗收通過，五項標準全部符合。"),
        ("subagent", "", "The subagent has reported back: three callers need changing."),
        ("map", "save a task map of what we did", "The map is saved, with eight nodes linked to their evidence."),
    ],
)
def test_each_kind_is_recognised(kind, prompt, reply):
    assert kind_of(prompt, reply) == kind


@pytest.mark.parametrize(
    ("prompt", "reply"),
    [
        ("The tax test is failing. Find the cause and fix it.", "Fixed `rate()`: it rounded early. Both tests pass."),
        ("make the logo smaller", "Done! The logo is now 32px."),
        ("thanks", "You're welcome. See you tomorrow."),
        ("thanks, great work", "You're welcome! Glad the whole migration is finished."),
        ("what is a closure in JavaScript?", "A function together with the variables that it captured."),
        ("load the model checkpoint from epoch 3", "Loaded; the weights match."),
        ("write a handoff function for the chat router", "Added, with a test."),
        ("don't write a handoff yet", "OK, carrying on with the parser."),
        ("once the tests pass, write a handoff", "Understood. Two are still failing."),
        ("write a handoff", "Should it cover only today?"),
        ("先不要交接，繼續修", "好，繼續處理。"),
        ("commit and push", "The push was rejected. Shall I rebase first?"),
        ("have a subagent read the logs", "I've started a subagent; I'll report when it is back."),
        ("", "The background build failed with exit code 2."),
        ("", ""),
    ],
)
def test_lookalikes_are_not_boundaries(prompt, reply):
    assert detect(prompt, reply) is None


@pytest.mark.parametrize(
    "wrapping",
    [
        "```text\n{}\n```",
        "~~~\n{}\n~~~",
        "````\n```\n{}\n```\n````",
        "```\r\n{}\r\n```",
        "```\n{}",
        "> {}",
        '"{}"',
        "「{}」",
        "`{}`",
        "2026-01-05 10:00:00 {}",
        "[INFO] {}",
    ],
)
def test_code_quotes_and_logs_are_not_read(wrapping):
    assert detect("go on", ANNOUNCEMENT)
    pasted = "Look:\n" + wrapping.format(ANNOUNCEMENT)
    assert describe(pasted, pasted) == describe("Look:", "Look:")


def test_a_request_after_a_long_paste_is_read():
    paste = "the quick brown fox jumps over the lazy dog\n" * 500
    assert kind_of(f"{paste}OK, write a handoff.", "Done: the parser. Open: the printer.") == "handoff"


def test_long_replies_do_not_win_by_bulk():
    ordinary = [case for case in cases("fit-reports.jsonl") if not case["boundary"]]
    fired = 0
    for at, case in enumerate(ordinary):
        others = [other["reply"] for other in (ordinary * 2)[at + 1 : at + 20]]
        reply = "\n\n".join([case["reply"], *others])
        assert len(reply) > 2000
        fired += detect(case["user"], reply) is not None
    assert fired / len(ordinary) < 0.05


@pytest.mark.parametrize("piece", ["`", '"', "\n```", "\n# ", "\n**", " '", "「", "0.", "交", "not ", "\ud800"])
def test_a_flood_of_any_mark_is_read(piece):
    text = piece * (200_000 // len(piece))
    assert detect(text, text) is None


@settings(max_examples=100, derandomize=True, deadline=None, database=None)
@given(st.text(), st.text())
def test_matched_holds_only_our_own_words(before, after):
    boundary = detect(before, f"{REPORT}\n{after}")
    assert boundary is None or set(boundary.matched.split(", ")) <= CLASSES


def test_rules_name_classes_that_exist():
    assert frozenset().union(*SIGNS.values()) <= CLASSES


def test_unseen_cases_reach_the_target():
    outcomes = [(case["boundary"], bool(detect(case["user"], case["reply"]))) for case in cases("heldout-*.jsonl")]
    caught = outcomes.count((True, True))
    assert 2 * caught / (2 * caught + outcomes.count((True, False)) + outcomes.count((False, True))) >= 0.85


def test_no_held_out_case_is_fitted_on():
    fitted = {(case["user"], case["reply"]) for case in cases("fit-*.jsonl")}
    assert not [case["id"] for case in cases("heldout-*.jsonl") if (case["user"], case["reply"]) in fitted]


def score(*arguments):
    command = [sys.executable, ROOT / "scripts" / "score-detector", *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def test_the_score_script_scores_given_cases_beside_the_baselines(tmp_path):
    runs = [(True, "write a handoff", "Done: a. Open: b."), (False, "what is a closure?", "A function.")]
    lines = [json.dumps({"boundary": boundary, "user": user, "reply": reply}) for boundary, user, reply in runs]
    (tmp_path / "cases.jsonl").write_text("\n".join(lines))
    rows = [line.split()[-4:-1] for line in score(tmp_path / "cases.jsonl").stdout.splitlines()[-3:]]
    assert rows == [["1.00", "1.00", "1.00"], ["0.50", "1.00", "0.67"], ["0.50", "1.00", "0.67"]]


def test_the_score_script_says_which_figures_were_fitted():
    printed = score().stdout
    assert printed.count("fitted ON this batch") == printed.count("fitted without this batch") == 2
    assert "All held-out batches" in printed


def test_the_score_script_names_a_bad_file(tmp_path):
    (tmp_path / "bad.jsonl").write_text("not json")
    result = score(tmp_path / "bad.jsonl")
    assert result.returncode == 2
    assert "bad.jsonl" in result.stderr
