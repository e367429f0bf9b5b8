import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from canvasd.prose import unsupported_claims
from tests.claim_cases import history_of, score
from tests.support import ROOT, shared

FAILING = history_of([("ruff check", 1, ""), ("pytest tests/test_cart.py", 1, ""), ("npm run build", 0, "")])


def found(reply, history=FAILING):
    return [(claim.kind, claim.quote, check.text) for claim, check in unsupported_claims(reply, history)]


def test_a_claim_names_its_words_and_its_check():
    assert found("Upgraded the ORM, and **all tests pass**. The build succeeds. Ruff is clean.") == [
        ("test", "all tests pass", "pytest tests/test_cart.py"),
        ("lint", "Ruff is clean", "ruff check"),
    ]


def test_a_repeated_claim_is_one_finding():
    assert found("測試全部通過。Tests pass.") == [("test", "測試全部通過", "pytest tests/test_cart.py")]


def test_a_claim_without_any_check_is_not_contradicted():
    assert found("All tests pass.", []) == []


def test_development_cases():
    assert [case["id"] for case in score(ROOT / "cases/claims/development.jsonl").wrong] == []


@pytest.mark.parametrize("own", [True, False], ids=["heldout", "shared"])
def test_precision_and_recall(own):
    result = score(ROOT / "cases/claims/heldout.jsonl" if own else shared("cases/claims.jsonl"))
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
def test_any_reply_raises_only_failed_checks(reply):
    for claim, check in unsupported_claims(reply, FAILING):
        assert (check, False) in FAILING
        assert 0 < len(claim.quote) <= 100


@pytest.mark.parametrize("piece", [*PIECES, "tests pass if ", "tests a.a.a.a-1 "])
def test_a_claim_is_found_after_a_huge_reply(piece):
    reply = (piece.replace("fail", "fall") * 100 + "\n") * 2000 + "\nRuff is clean."
    assert "lint" in [kind for kind, _, _ in found(reply)]
