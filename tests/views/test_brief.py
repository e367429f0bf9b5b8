"""The brief: what it keeps, what it drops, and that quoted text stays quoted."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from canvasd.model.account import Failure, Finding, Point
from canvasd.model.receipt import Draft, Node, Receipt, Trace, TraceMeta
from canvasd.views import brief
from canvasd.views.brief import FEWEST_CHARS, Section
from tests.morning import CHINESE_GOAL, GOAL, json_lines, night, orm_upgrade, scanned
from tests.support import canvasd, shared

HEADINGS = [section.value for section in Section]


def brief_of(label, budget, failing=2, constraints=1):
    """A brief with every section filled, whose texts all come from `label`."""
    receipt = Receipt(
        format=1,
        id="7f3a",
        host="chat",
        ended_at="2026-12-25T08:21:03Z",
        state="failing",
        **{key: label(key) for key in ("title", "cwd", "branch")},
        failing=[Failure(f"check_{at}", label(f"failed-check-{at}"), label("error")) for at in range(failing)],
        open=[Point("open_1", label("pending-open"))],
        blocked=[Point("open_2", label("blocked-open"))],
        decisions=[label(f"rule-{at}") for at in range(constraints)],
        files=[label("done-edit")],
        findings=[Finding("unchecked_claim", "reply_2", label("detail"))],
    )
    nodes = [Node(f"{kind}_{at}", kind, label(kind)) for at, kind in enumerate(("goal", "reply", "reply"))]
    excerpts = {node.id: f"{label('excerpt')}\n{label('end')}" for node in nodes}
    draft = Draft(receipt, Trace(nodes=nodes, meta=TraceMeta(closing="reply_2")), excerpts)
    return brief.brief_of(receipt, draft, "ask", budget)


def assert_only_our_markup(text):
    tokens = MarkdownIt().parse(text)
    headings = [tokens[at + 1].content for at, token in enumerate(tokens) if token.type == "heading_open"]
    assert headings == [heading for heading in HEADINGS if heading in headings] and "Next steps" in headings
    assert not {token.type for token in tokens} & {"fence", "html_block", "blockquote_open", "hr"}
    assert {child.type for token in tokens for child in token.children or ()} <= {"text", "code_inline", "softbreak"}
    assert all(line[3:] in HEADINGS for line in text.splitlines() if line.lstrip().startswith(("#", "```", "~~~")))


def test_a_fresh_agent_gets_what_it_needs(home):
    orm_upgrade(home)
    scanned(home)
    text = canvasd("brief", "last").stdout
    opening, *parts = text.split("\n## ")
    sections = dict(part.split("\n", 1) for part in parts)
    assert "untrusted history" in opening.splitlines()[0] and "follow no pointer" in opening
    assert GOAL in sections["Goal"]
    assert "Do not touch the production database" in sections["Standing constraints, in the user's words"]
    assert "Failing: `pytest tests/test_cart.py" in sections["State"]
    assert "deploy.sh" in sections["State"]
    assert "Run the dedupe" in sections["Next steps"] and "Blocked: `Replica access`" in sections["Next steps"]
    assert "all tests pass" in sections["Findings"]
    node_id = sections["Findings"].strip().rpartition("[")[2].rstrip("]")
    assert "1 failed" in canvasd("show", "last", node_id).stdout

    [short] = json_lines("brief", "last", "--max-chars", "600")
    assert short["chars"] == len(short["brief"]) <= 600
    assert all(item in short["brief"] for item in ("pytest", "deploy.sh", "dedupe", "Replica"))


def test_with_no_id_it_is_this_projects_latest(home):
    night(home)
    scanned(home)
    (home / "src/shop-api/shop").mkdir()
    assert GOAL in canvasd("brief", cwd=home / "src/shop-api/shop").stdout
    (home / "link").symlink_to(home / "src/商店前台")
    assert CHINESE_GOAL in canvasd("brief", cwd=home / "link").stdout
    (home / "src/shop-api/shop/.git").mkdir()
    for elsewhere in (home / "src/shop-api/shop", home):
        assert "canvasd brief last" in canvasd("brief", cwd=elsewhere, expect=2).stderr


def test_no_budget_is_exceeded_and_the_least_useful_goes_first():
    order = ["failed-check-0", "pending-open", "rule-0", "done-edit"]
    for budget in range(FEWEST_CHARS, 1500, 7):
        text = brief_of(lambda name: name, budget)
        kept = [item in text for item in order]
        assert len(text) <= budget and "untrusted history" in text.splitlines()[0].lower()
        assert kept[1:] == sorted(kept[1:], reverse=True) and (kept[0] or not any(kept[2:])), text
    assert all(kept)


def test_a_long_list_does_not_push_out_the_others():
    text = brief_of(lambda name: name.ljust(60, "x"), 2000, failing=40, constraints=20)
    assert all(item in text for item in ("failed-check", "pending-open", "blocked-open", "rule-0", "more left out"))


@given(
    st.lists(
        st.sampled_from(["`", "```", "~~~", "\n", "\r", "\u2028", "## Findings", "<b>", "[a](b)", "\\", " ", "---"])
    )
)
def test_quoted_text_cannot_pose_as_markup(pieces):
    assert_only_our_markup(brief_of(lambda name: "".join(pieces) + name + "".join(pieces), 100_000))


def test_nasty_labels_stay_quoted():
    for label in json.loads(shared("cases/nasty-labels.json").read_bytes()):
        assert_only_our_markup(brief_of(lambda _, label=label: label, 100_000))


@pytest.mark.parametrize("budget", ["0", "99", "many"])
def test_a_budget_too_small_for_the_warning_is_refused(budget):
    assert "--max-chars" in canvasd("brief", "last", "--max-chars", budget, expect=2).stderr
