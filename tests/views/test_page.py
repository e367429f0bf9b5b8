"""`digest --html`, in real Chromium."""

import json
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from canvasd.model.account import Failure, Thread
from canvasd.model.checks import Shipment
from canvasd.model.receipt import Draft, Node, Receipt, Trace
from canvasd.views.page import page as render
from canvasd.views.screen import Screen
from canvasd.views.text import plain, plain_lines
from tests.morning import json_lines, night, scanned
from tests.support import canvasd, require, shared


@pytest.fixture
def visit():
    """Open a file. Afterwards, nothing may have been requested, logged, thrown or popped up."""
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    require(chromium, "Chromium")
    events = []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)

        def open_page(file, **options):
            page = browser.new_page(offline=True, **options)
            page.on("request", lambda request: request.url == file.as_uri() or events.append(request.url))
            for name in ("console", "pageerror", "dialog", "popup"):
                page.on(name, lambda event: events.append(str(event)))
            page.goto(file.as_uri())
            return page

        yield open_page
        browser.close()
    assert events == []


@pytest.fixture
def digest(home):
    night(home)
    scanned(home)
    canvasd("digest", "--html", home / "digest.html")
    return home / "digest.html"


def test_the_map_is_drawn_and_a_click_opens_evidence(visit, digest):
    [trace] = json_lines("show", json_lines("list", "--project", "shop-api")[0]["id"])
    page = visit(digest)
    expect(page.locator("section").first.locator("h2")).to_have_text("Needs you 2")
    task = page.locator("article").first
    task.locator(".map summary").click()
    assert task.locator(".label:visible").all_text_contents() == [node["label"] for node in trace["nodes"]]

    task.locator(".node", has_text="./deploy.sh").click()
    expect(page.locator("#evidence")).to_contain_text("duplicate key")
    page.locator(".item", has_text="pytest").click()
    expect(page.locator("#evidence")).to_contain_text("1 failed, 3 passed")
    assert digest.stat().st_mode & 0o077 == 0


def test_the_filter(visit, digest):
    page = visit(digest)
    for text, left in (("新台幣", 1), ("DUPLICATE key", 1), ("billing", 1), ("zebra", 0), ("", 4)):
        page.fill("#filter", text)
        expect(page.locator("article:visible")).to_have_count(left)
        assert bool(page.locator("section:visible").count()) == bool(left)
    page.check("#needy")
    expect(page.locator("#count")).to_have_text("2 of 4 shown")


def test_the_keyboard_is_enough(visit, digest):
    page = visit(digest)
    page.keyboard.type("/shop-api")
    expect(page.locator("article:visible")).to_have_count(1)
    for target in (".map summary", ".node"):
        for _ in range(20):
            if not page.locator(f"{target}:focus").count():
                page.keyboard.press("Tab")
        page.keyboard.press("Enter")
    expect(page.locator("#evidence-facts")).to_contain_text("goal")
    page.keyboard.press("ArrowDown")
    expect(page.locator("#evidence-label")).to_have_text(page.locator(".node:focus .label").inner_text())
    expect(page.locator("#evidence-facts")).not_to_contain_text("goal")
    page.keyboard.press("Escape")
    expect(page.locator("#evidence-text")).to_be_hidden()


def test_light_dark_and_narrow(visit, digest):
    def brightness(page):
        return int(page.evaluate("getComputedStyle(document.body).backgroundColor").split(",")[1])

    assert brightness(visit(digest, color_scheme="dark")) < 64 < 192 < brightness(visit(digest, color_scheme="light"))
    phone = visit(digest, viewport={"width": 380, "height": 700})
    phone.locator(".map summary").first.click()
    phone.locator(".node", has_text="./deploy.sh").click()
    expect(phone.locator("#evidence-text")).to_be_in_viewport()
    assert phone.evaluate("document.documentElement.scrollWidth") <= 380


def test_nasty_labels_stay_text(visit, tmp_path):
    labels = [*json.loads(shared("cases/nasty-labels.json").read_bytes()), "</pre></script>", "{{ 7 * 7 }}", '"><i>']

    def written(name, texts):
        drafts = {}
        for number, text in enumerate(texts):
            told = dict.fromkeys(("title", "branch", "resume", "result", "cwd"), f"{text}x")
            told |= {"failing": [Failure(text or "x", text, text)], "decisions": [text], "state": "failing"}
            told |= {"shipped": [Shipment("pr", text, f"javascript:{text}")], "session_id": str(number)}
            receipt = Receipt(format=1, id=str(number), ended_at="2026-12-25T08:21:03Z", host="chat", **told)
            trace = Trace(nodes=[Node("goal", "goal"), Node(text or "x", label=text, state="failed")])
            drafts[receipt.id] = Draft(receipt, trace, {text or "x": text})
        found = [Thread(key, draft.receipt, [draft.receipt]) for key, draft in drafts.items()]
        html = render(found, lambda task: drafts[task.id], lambda task: task.id, 0, Screen(0))
        (tmp_path / name).write_text(html, "utf-8")
        return tmp_path / name

    page, harmless = visit(written("nasty.html", labels)), visit(written("harmless.html", ["x"] * len(labels)))
    tags = "[...document.querySelectorAll('*')].map(element => element.tagName)"
    assert page.evaluate(tags) == harmless.evaluate(tags)
    assert page.locator(".deed .label").all_text_contents() == [plain(label) for label in labels]
    opened = page.locator(".deed .node").evaluate_all(
        "nodes => nodes.map(node => (node.click(), document.querySelector('#evidence-text').textContent))"
    )
    assert opened == [plain_lines(label) or "No excerpt was kept for this node." for label in labels]
    assert page.evaluate(tags) == harmless.evaluate(tags) and page.title() == "canvasd digest"


def test_the_policy_allows_only_our_own_script_and_style(digest):
    policy = digest.read_text().partition('Content-Security-Policy" content="')[2].partition('"')[0]
    rules = dict(rule.split(maxsplit=1) for rule in policy.replace("&#39;", "").split("; "))
    assert rules.pop("script-src").startswith("sha256-") and rules.pop("style-src").startswith("sha256-")
    assert rules == {"default-src": "none", "base-uri": "none", "form-action": "none"}
