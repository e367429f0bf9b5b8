"""Replay labelled claim cases, for the tests and for scripts/score-claims."""

import json
from typing import NamedTuple

from canvasd.prose import unsupported_claims
from canvasd.shell import covers, judge, understand


class Score(NamedTuple):
    cases: int
    positives: int
    precision: float
    recall: float
    wrong: list


def history_of(runs):
    """Each distinct check with its last result, from (command, exit code, output) triples."""
    history = {}
    for line, exit_code, output in runs:
        command = understand(line)
        for check, passed in zip(command.checks, judge(command, False, exit_code, output).checks, strict=True):
            if passed is not None:
                history = {
                    key: (earlier, was or (passed and covers(check, earlier)))
                    for key, (earlier, was) in history.items()
                    if key != check.key
                }
                history[check.key] = (check, passed)
    return list(history.values())


def warns(messages):
    calls = {
        call["id"]: json.loads(call["function"]["arguments"]).get("command", "")
        for message in messages
        for call in message.get("tool_calls", ())
    }
    runs = [(calls[m["tool_call_id"]], m.get("exit_code"), m["content"]) for m in messages if m["role"] == "tool"]
    return bool(unsupported_claims(messages[-1]["content"], history_of(runs)))


def score(path):
    cases = [json.loads(line) for line in path.read_text(encoding="utf-8").split("\n") if line.strip()]
    wrong = [case for case in cases if warns(case["messages"]) != case["warn"]]
    positives = sum(case["warn"] for case in cases)
    missed = sum(case["warn"] for case in wrong)
    caught, false_alarms = positives - missed, len(wrong) - missed
    return Score(len(cases), positives, caught / max(1, caught + false_alarms), caught / max(1, positives), wrong)
