"""summary.txt and `show --markdown`."""

import json
import time

from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from canvasd.model.account import Account, Failure, Point
from canvasd.model.checks import Shipment
from canvasd.model.receipt import Node, Trace
from canvasd.views.documents import markdown, summary_text
from tests.morning import orm_upgrade
from tests.support import canvasd, shared

LINK = "https://github.com/example/shop/pull/212"


def account(**told):
    return Account(id="7f3a9c01d2e4", host="codex", ended_at="2026-12-25T23:21:03Z", **told)


def test_the_summary_is_the_same_in_any_time_zone(monkeypatch):
    failing = account(
        cwd="/src/shop",
        title="Back off\x1b[2J between\nretries",
        state="failing",
        result="Retries now back off.",
        failing=[Failure("check_1", "mypy shop", "upload.py:41: error"), Failure("check_2", "pytest")],
        shipped=[Shipment("pr", "PR #212", LINK)],
    )
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "CST-8")
        time.tzset()
        text = summary_text(failing)
    time.tzset()
    assert text.splitlines() == [
        "Task     Back off between retries",
        "State    failing",
        "Where    shop · codex · 2026-12-25 23:21 UTC",
        "",
        "Failing  mypy shop: upload.py:41: error",
        "         pytest",
        "Result   Retries now back off.",
        f"Shipped  Opened PR #212 {LINK}",
        "",
        "Folder   /src/shop",
        "Receipt  7f3a9c01d2e4",
    ]


def assert_stays_text(label):
    """Outside code, where GitHub and Obsidian look for mentions, tags and links, nothing may depend on the label."""

    def outside_code(text):
        told = dict.fromkeys(("title", "branch", "result"), f"a{text}")
        told |= {"failing": [Failure("n", text, text)], "open": [Point("n", text)], "decisions": [text]}
        told["shipped"] = [Shipment("pr", text, f"https://example.com/>{text}"), Shipment("pr", "", LINK)]
        tokens = MarkdownIt().parse(markdown(account(**told), Trace(nodes=[Node("n", label=f"a{text}")])))
        assert (tokens[-1].info, tokens[-1].content[:6]) == ("mermaid", "graph ")
        parts = [part for token in tokens for part in token.children or [token]]
        return [(part.type, part.content if part.type == "text" else "") for part in parts]

    assert outside_code(label) == outside_code("harmless")


@given(
    st.lists(st.sampled_from(["`", "```", "\n", "@me", "#1", "[[a]]", "![](b)", "<b>", "$x$", "%%", "\\", " ", "|"]))
)
def test_transcript_text_stays_text_in_markdown(pieces):
    assert_stays_text("".join(pieces))


def test_nasty_labels_stay_text_in_markdown():
    for label in json.loads(shared("cases/nasty-labels.json").read_bytes()):
        assert_stays_text(label)


def test_the_command_gives_the_account_and_its_diagram(home):
    told, diagram = canvasd("show", "--session", orm_upgrade(home).id, "--markdown").stdout.split("```mermaid\n")
    assert "**Failing** · `shop-api` · `chore/orm-upgrade`" in told and "- **Blocked:** `Replica access`" in told
    assert "Replica access" in diagram and diagram.endswith("\n```\n")
