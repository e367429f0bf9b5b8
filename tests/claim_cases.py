"""Replay labelled claim cases, for the tests and for scripts/score-claims."""

import json
import tempfile
from pathlib import Path
from typing import NamedTuple

from tests.drafts import drafts


class Score(NamedTuple):
    cases: int
    positives: int
    precision: float
    recall: float
    wrong: list


def warns(messages):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "case.jsonl")
        path.write_text("".join(f"{json.dumps(message)}\n" for message in messages))
        receipt = drafts(path, trigger_mode="always", min_messages=1)[-1].receipt
    return any(finding.code == "unsupported_claim" for finding in receipt.findings)


def score(path):
    cases = [json.loads(line) for line in path.read_text(encoding="utf-8").split("\n") if line.strip()]
    wrong = [case for case in cases if warns(case["messages"]) != case["warn"]]
    positives = sum(case["warn"] for case in cases)
    missed = sum(case["warn"] for case in wrong)
    caught, false_alarms = positives - missed, len(wrong) - missed
    return Score(len(cases), positives, caught / max(1, caught + false_alarms), caught / max(1, positives), wrong)
