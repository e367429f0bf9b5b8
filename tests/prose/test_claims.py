import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from canvasd.prose.claims import deeds_claimed, passes_claimed
from tests.claim_cases import score
from tests.support import ROOT, shared


def test_a_claim_names_its_kind_and_its_words():
    assert passes_claimed("**All tests pass**. The build fails. Ruff is clean; tests pass.") == [
        ("test", "tests pass"),
        ("lint", "Ruff is clean"),
    ]


@pytest.mark.parametrize(
    ("reply", "claimed"),
    [
        ("Done. I sent the plumber an email.", ["message"]),
        ("I've scheduled it for Monday.", ["schedule"]),
        ("I can send it once you agree.", []),
        ('I wrote one: "I sent the keys."', ["changed"]),
    ],
)
def test_deeds(reply, claimed):
    assert [claim.about for claim in deeds_claimed(reply)] == claimed


@pytest.mark.parametrize("own", [True, False], ids=["own", "shared"])
def test_precision_and_recall(own):
    result = score(ROOT / "cases/claims/development.jsonl" if own else shared("cases/claims.jsonl"))
    assert result.precision >= 0.95
    assert result.recall >= 0.85


def test_the_script_scores_every_file():
    done = subprocess.run([sys.executable, ROOT / "scripts/score-claims"], capture_output=True, text=True, check=True)
    names = [line.split()[0] for line in done.stdout.splitlines()[1:]]
    assert names == sorted(path.name for path in (ROOT / "cases/claims").glob("*.jsonl"))


PIECES = [
    "tests ",
    "pass",
    "lint ",
    "no ",
    "errors",
    " and ",
    ", ",
    ". ",
    "\n",
    "|",
    "✅",
    "測試",
    "通過",
    "fail ",
    "1/",
]
TEXTS = st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=25).map("".join)


@given(TEXTS)
def test_any_reply_gives_short_quotes(reply):
    assert all(0 < len(claim.quote) <= 100 for claim in passes_claimed(reply))


@pytest.mark.parametrize(
    "piece", [*(piece for piece in PIECES if piece != "errors"), "tests pass if ", "tests a.a.a.a-1 "]
)
def test_a_claim_is_found_after_a_huge_reply(piece):
    reply = (piece.replace("fail", "fall") * 100 + "\n") * 2000 + "\nRuff is clean."
    assert "lint" in [claim.about for claim in passes_claimed(reply)]
