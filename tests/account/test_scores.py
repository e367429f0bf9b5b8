"""The figures of docs/accuracy.md on the projects that the rules were tuned on, and the field cases."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import ROOT, shared

KEPT_ASIDE = ("chkit", "Apollo", "FitToday", "luminaguard", "duet", "napoli-matcha")
SLACK = 0.03
OTHER_FIGURES = {"shipped_found": 0.99, "shipped_true": 1.0, "actions_found": 0.91, "actions_true": 0.94}


def tool(name, *arguments):
    done = subprocess.run([sys.executable, shared(f"tools/{name}"), *arguments], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_no_score_falls_clearly_below_its_figure():
    real = shared("real")
    tuned = {path.name for path in real.glob("*+*") if not path.name.endswith(KEPT_ASIDE)}
    scores = json.loads(tool("score-ends.py", real / "ends.jsonl", real, "--only", ",".join(tuned), "--json"))

    rows = re.findall(r"(?m)^\| `?([A-Za-z_ ]+?)`? \| [\d.]+ \| ([\d.]+)", (ROOT / "docs/accuracy.md").read_text())
    figures = {name.lower().replace(" ", "_"): float(figure) for name, figure in rows}
    assert len(figures) >= 6
    measured = {name: right / asked for name, (right, asked) in scores.items()}
    assert {name for name, figure in (figures | OTHER_FIGURES).items() if measured[name] < figure - SLACK} == set()


@pytest.mark.parametrize("cases", ["field", "field-2"])
def test_every_field_case_holds(cases):
    assert tool("check-field.py", Path(sys.executable).with_name("canvasd"), shared(f"cases/{cases}"))
