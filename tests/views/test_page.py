"""`digest --html`, in real Chromium."""

import json
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from canvasd.receipts.values import map_of, receipt_of
from canvasd.views.entries import Mapped, projects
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


def test_the_graph_is_drawn_and_a_click_opens_evidence(visit, digest):
    [trace] = json_lines("show", json_lines("list", "--project", "shop-api")[0]["id"])
    page = visit(digest)
    graph = page.locator("article", has_text="Upgrade the ORM").locator(".graph")
    expect(graph.locator(".node")).to_have_count(len(trace["nodes"]))
    expect(graph.locator("path[d]")).to_have_count(len(trace["edges"]))
    boxes = [node.bounding_box() for node in graph.locator(".node").all()]
    assert len({(box["x"], box["y"]) for box in boxes}) == len(boxes)
    assert min(graph.locator("path").evaluate_all("paths => paths.map(path => path.getTotalLength())")) > 10

    graph.locator(".node", has_text="./deploy.sh").click()
    expect(page.locator("#evidence")).to_contain_text("duplicate key")
    page.locator(".item", has_text="pytest").click()
    expect(page.locator("#evidence")).to_contain_text("1 failed, 3 passed")

    closed = page.locator("article", has_text="broken links")
    closed.locator("summary").click()
    expect(closed.locator("path[d]").first).to_be_visible()
    assert digest.stat().st_mode & 0o077 == 0


def test_the_filter(visit, digest):
    page = visit(digest)
    for text, projects_left in (("新台幣", 1), ("DUPLICATE key", 1), ("billing", 1), ("zebra", 0), ("", 4)):
        page.fill("#filter", text)
        expect(page.locator("article:visible")).to_have_count(projects_left)
        expect(page.locator("section:visible")).to_have_count(projects_left)
    page.check("#needy")
    expect(page.locator("#count")).to_have_text("3 of 4 shown")


def test_the_keyboard_is_enough(visit, digest):
    page = visit(digest)
    page.keyboard.type("/shop-api")
    expect(page.locator("article:visible")).to_have_count(1)
    for _ in range(20):
        if not page.locator(".node:focus").count():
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
    phone.locator(".node", has_text="./deploy.sh").click()
    expect(phone.locator("#evidence-text")).to_be_in_viewport()
    assert phone.evaluate("document.documentElement.scrollWidth") <= 380


def test_nasty_labels_stay_text(visit, tmp_path):
    labels = [*json.loads(shared("cases/nasty-labels.json").read_bytes()), "</pre></script>", "{{ 7 * 7 }}", '"><i>']

    def written(name, texts):
        maps = []
        for number, text in enumerate(texts):
            receipt = {"format": 1, "id": str(number), "ended_at": "2026-12-25T08:21:03Z", "host": "chat"}
            receipt |= {"title": text + "x", "branch": text, "resume": text, "session_id": str(number), "cwd": "/a"}
            nodes = [{"id": "goal", "kind": "goal"}, {"id": text or "x", "label": text, "state": "failed"}]
            trace = {"nodes": nodes, "edges": [["goal", text or "x", text]]}
            maps.append(Mapped(receipt_of(receipt), map_of(trace), {text or "x": text}, published=True))
        (tmp_path / name).write_text(render(projects(maps, [], 0), 0, Screen(0)), "utf-8")
        return tmp_path / name

    page, harmless = visit(written("nasty.html", labels)), visit(written("harmless.html", ["x"] * len(labels)))
    tags = "[...document.querySelectorAll('*')].map(element => element.tagName)"
    assert page.evaluate(tags) == harmless.evaluate(tags)
    assert page.locator(".leaf .label").all_text_contents() == [plain(label) for label in labels]
    opened = page.locator(".leaf").evaluate_all(
        "nodes => nodes.map(node => (node.click(), document.querySelector('#evidence-text').textContent))"
    )
    assert opened == [plain_lines(label) or "No excerpt was kept for this node." for label in labels]
    assert page.evaluate(tags) == harmless.evaluate(tags) and page.title() == "canvasd digest"


def test_the_policy_allows_only_our_own_script_and_style(digest):
    policy = digest.read_text().partition('Content-Security-Policy" content="')[2].partition('"')[0]
    rules = dict(rule.split(maxsplit=1) for rule in policy.replace("&#39;", "").split("; "))
    assert rules.pop("script-src").startswith("sha256-") and rules.pop("style-src").startswith("sha256-")
    assert rules == {"default-src": "none", "base-uri": "none", "form-action": "none"}
