"""The digest's page and `receipt.html`, in real Chromium."""

import json
import os
import re
import shutil

import pytest
from playwright.sync_api import expect

from canvasd.model.account import Failure, Finding, Thread
from canvasd.model.checks import Shipment
from canvasd.model.receipt import Draft, Edge, Node, Receipt, Trace
from canvasd.views.page import page as digest_page
from canvasd.views.page import receipt_page
from canvasd.views.screen import Screen
from canvasd.views.text import plain, plain_lines
from tests.morning import json_lines, night, scanned
from tests.storyboards import retries, storyboard
from tests.support import ROOT, canvasd, shared

PHONE = {"width": 390, "height": 780}
ERROR = "upload.py:41: Missing return statement"
LOG = "$ mypy shop\n" + "note: checking\n" * 90 + f"{ERROR}\n" + "note: 金額\n" * 90


@pytest.fixture
def visit(browser, tmp_path):
    """Open a file, or a page's text. Afterwards, nothing may have been loaded, logged, thrown or popped up."""
    events = []

    def open_page(file, **options):
        if isinstance(text := file, str):
            (file := tmp_path / f"{len(browser.contexts)}.html").write_text(text, "utf-8")
        page = browser.new_page(offline=True, **options)
        page.on("request", lambda request: request.is_navigation_request() or events.append(request.url))
        for name in ("console", "pageerror", "dialog", "popup"):
            page.on(name, lambda event: events.append(str(event)))
        page.goto(file.as_uri())
        return page

    yield open_page
    assert events == []


@pytest.fixture
def digest(home):
    night(home)
    scanned(home)
    canvasd("digest", "--html", home / "digest.html")
    return home / "digest.html"


def draft_with(trace, excerpts=None, number=0, **told):
    told = {"title": "Back off between upload retries", "session_id": str(number)} | told
    receipt = Receipt(format=1, id=f"{number:012}", ended_at="2026-12-25T08:21:03Z", host="chat", **told)
    return Draft(receipt, trace, excerpts or {})


def failing(number=0):
    failure = Failure("r1c2x", "mypy shop", ERROR)
    return draft_with(retries(), {"r1c2x": LOG}, number, state="failing", failing=[failure], cwd="/src/shop")


def digest_of(drafts, accounts=None):
    by_id = {draft.receipt.id: draft for draft in drafts}
    threads = [Thread(each.id, each, [each]) for each in accounts or [draft.receipt for draft in drafts]]
    return digest_page(threads, lambda task: by_id[task.id], lambda task: task.id, 0, Screen(0))


def test_a_click_unfolds_a_task_and_opens_evidence(visit, digest):
    [trace] = json_lines("show", json_lines("list", "--project", "shop-api")[0]["id"])
    page = visit(digest)
    expect(page.locator("section").first.locator("h2")).to_have_text("Needs you 2")
    task = page.locator("article", has_text="shop-api")
    expect(task.locator(".node:visible")).to_have_count(0)
    task.locator(".brief").click()
    assert task.locator(".node").count() == len(trace["nodes"])
    expect(task.get_by_text("~/src/shop-api")).to_be_visible()

    task.locator(".node.is-failed", has_text="./deploy.sh").click()
    expect(page.locator(".evidence:visible mark")).to_contain_text("duplicate key")
    task.locator(".item", has_text="pytest").click()
    expect(page.locator(".evidence:visible")).to_contain_text("1 failed, 3 passed")
    task.locator(".node.edit").first.click()
    expect(page.locator(".evidence:visible")).to_contain_text("without the change itself")
    assert digest.stat().st_mode & 0o077 == 0


@pytest.mark.parametrize("viewport", [{"width": 1280, "height": 720}, PHONE], ids=["laptop", "phone"])
def test_a_dozen_tasks_fit_the_first_screen(visit, viewport):
    page = visit(digest_of([failing(number) for number in range(12)]), viewport=viewport)
    expect(page.locator(".brief").last).to_be_in_viewport(ratio=1)
    expect(page.locator(".result").last).to_contain_text(ERROR)


def test_the_filter_shows_its_match_and_corrects_the_counts(visit, digest):
    page = visit(digest)
    for text, left in (("新台幣", 1), ("DUPLICATE key", 1), ("billing", 1), ("untrusted", 0), ("(", 1), ("", 4)):
        page.fill("#filter", text)
        expect(page.locator("article:visible")).to_have_count(left)
        assert bool(page.locator("section:visible").count()) == bool(left)
    page.fill("#filter", "test_total_with")
    expect(page.locator(".match:visible mark")).to_have_text("test_total_with")
    expect(page.locator("h2:visible")).to_have_text("Needs you 1 of 2")
    expect(page.locator(".found")).to_contain_text(["pytest"])
    page.fill("#filter", "")
    page.check("#needy")
    expect(page.locator("#count")).to_have_text("2 of 4 shown")


def test_the_filter_finds_a_number_whole_and_searches_links(visit):
    shipped = {
        n: [Shipment("pr", label, f"https://forge.test/shop/pull/{n}")] for n, label in ((106, "a"), (1068, "#1068"))
    }
    page = visit(digest_of([draft_with(retries(), None, n, title=f"Task {n}", shipped=shipped[n]) for n in shipped]))
    for text, titles in (("#106", ["Task 106"]), ("#1068", ["Task 1068"]), ("forge.test", ["Task 106", "Task 1068"])):
        page.fill("#filter", text)
        expect(page.locator(".title:visible")).to_have_text(titles)


def test_a_few_keys_reach_a_failure_and_lead_back(visit):
    page = visit(digest_of([failing(number) for number in range(30)]))

    def press(*keys):
        for key in keys:
            page.keyboard.press(key)

    second = page.locator("article").nth(1)
    press("/", *"mypy", "ArrowDown", "ArrowDown", "Enter", "ArrowRight", "Enter")
    expect(second.locator("pre:focus mark")).to_have_text(ERROR)
    expect(second.locator("pre:focus mark")).to_be_in_viewport()
    press("End")
    page.wait_for_function("() => document.activeElement.scrollTop > 0")
    press("Escape")
    expect(page.locator(".evidence:visible")).to_have_count(0)
    expect(second.locator(".item")).to_be_focused()
    press("ArrowRight", "ArrowRight", "Enter")
    expect(second.locator(".evidence:visible")).to_contain_text("edit upload.py, config.py")
    press("Escape", "Escape")
    expect(second.locator(".brief")).to_be_focused()
    expect(page.locator(".node:visible")).to_have_count(0)


def test_a_warning_whose_node_was_folded_opens_the_fold(visit):
    def warned(node_id):
        trace = storyboard([("goal", "Tidy up"), ("folded", "9 checks")])
        return draft_with(trace, {"r0c1": "9 in all"}, findings=[Finding("unsupported_claim", node_id, "all pass")])

    page = visit(digest_of([warned("r0c1")], [warned("check_folded_away").receipt]))
    page.locator(".brief", has_text="⚠ the reply says").click()
    page.locator(".item").click()
    expect(page.locator(".evidence:visible")).to_contain_text("9 in all")


@pytest.mark.parametrize("width", [1400, 900, 390])
def test_a_receipt_shows_its_map_and_the_error_with_no_script(visit, width):
    draft = failing()
    draft.trace.nodes.append(Node("aside", "read", "12 reads", "done"))
    html = receipt_page(draft)
    page = visit(html, viewport={"width": width, "height": 800}, java_script_enabled=False)

    assert [row.locator(".node").count() for row in page.locator(".row").all()] == [4, 5, 5]
    expect(page.locator(".why")).to_have_text("↺ assert 0 == 2")
    expect(page.locator(".node.check.is-left_red")).to_contain_text("✗ ruff check")
    expect(page.locator(".node", has_text="12 reads")).to_be_hidden()
    (node := page.locator(".node.check.is-failed")).click()
    expect(page.locator("mark:visible")).to_have_text(ERROR)
    expect(page.locator("mark:visible")).to_be_in_viewport()
    expect(node).to_be_in_viewport()
    evidence = page.locator(".evidence:visible")
    assert evidence.bounding_box()["y"] > node.bounding_box()["y"] + node.bounding_box()["height"]
    assert "\n".join(evidence.locator("pre").all_text_contents()) == LOG.strip()
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert "<script" not in html and len(html) < 25_000


def test_light_and_dark(visit):
    def brightness(scheme):
        page = visit(receipt_page(failing()), color_scheme=scheme)
        return int(page.evaluate("getComputedStyle(document.body).backgroundColor").split(",")[1])

    assert brightness("dark") < 64 < 192 < brightness("light")


@pytest.mark.parametrize("setting", ["", 'evidence = "pointer"', 'traceMode = "messages"'])
def test_every_node_of_a_written_receipt_leads_somewhere_in_any_time_zone(home, setting):
    night(home)
    out = scanned(home, settings=setting)
    canvasd("scan", "--out", home / "far", env=os.environ | {"TZ": "Asia/Taipei"})

    files = list(out.glob("*/receipt.html"))
    assert len(files) >= 3
    for file in files:
        html, nodes = file.read_text(), json.loads((file.parent / "trace.json").read_bytes())["nodes"]
        links = set(re.findall('href="([^"]*)"', html))
        assert {f"#n-{node['id']}" for node in nodes} <= links
        assert all(f'id="{link[1:]}"' in html for link in links if link[0] == "#")
        excerpts = {f"refs/{ref.name}" for ref in file.parent.glob("refs/*")}
        assert {link for link in links if link[0] != "#"} == {"../index.html", *excerpts}
        assert html == (home / "far" / file.relative_to(out)).read_text() and file.stat().st_mode & 0o077 == 0


def test_receipts_of_earlier_releases_are_drawn(visit, home):
    for trace in (ROOT / "tests/compatibility").glob("**/trace.json"):
        shutil.copytree(trace.parent, home / "old" / trace.parent.name, dirs_exist_ok=True)
    canvasd("digest", "--dir", home / "old", "--since", "2020-01-01", "--html", home / "old.html")
    page = visit(home / "old.html")

    assert page.locator("article").count() > 2
    assert all(task.locator(".row .node.asked").count() for task in page.locator("article").all())
    assert page.locator(".node").count() == page.locator(".evidence").count() and page.locator(".is-failed").count()


def test_nasty_labels_stay_text(visit):
    labels = [*json.loads(shared("cases/nasty-labels.json").read_bytes()), "</pre></script>", "{{ 7 * 7 }}", '"><i>']

    def drafts(texts):
        for number, text in enumerate(f"x {text}" for text in texts):
            told = dict.fromkeys(("title", "branch", "resume", "result", "cwd"), text)
            told |= {"failing": [Failure(text, text)], "decisions": [text], "state": "failing"}
            told |= {"shipped": [Shipment("pr", text, f"javascript:{text}")]}
            trace = Trace(nodes=[Node("goal", "goal"), Node(text, text, text, text, detail=text)])
            trace.edges, trace.meta.storyboard = [Edge(text, "goal", f"{text} loops")], [[["goal"], [text]]]
            yield draft_with(trace, {text: text}, number, **told)

    page, harmless = (visit(digest_of(list(drafts(texts)))) for texts in (labels, ["x"] * len(labels)))
    tags = "[...document.querySelectorAll('*')].map(element => element.tagName)"
    assert page.evaluate(tags) == harmless.evaluate(tags)
    assert page.locator(".node.work .label").all_text_contents() == [plain(f"? x {label}") for label in labels]
    opened = page.locator(".node.work").evaluate_all(
        "nodes => nodes.map(node => document.getElementById(decodeURIComponent(node.hash.slice(1))))"
        ".map(evidence => evidence.querySelector('pre').textContent)"
    )
    assert opened == [plain_lines(f"x {label}") for label in labels]
    [titled] = drafts(["</title><i>"])
    assert visit(receipt_page(titled)).title() == "x </title><i>"


def test_the_policy_allows_only_our_own_script_and_style(digest):
    policy = digest.read_text().partition('Content-Security-Policy" content="')[2].partition('"')[0]
    rules = dict(rule.split(maxsplit=1) for rule in policy.replace("&#39;", "").split("; "))
    assert rules.pop("script-src").startswith("sha256-") and rules.pop("style-src").startswith("sha256-")
    assert rules == {"default-src": "none", "base-uri": "none", "form-action": "none"}


def test_clicks_lead_from_the_list_to_a_failures_excerpt_and_back(visit, home):
    night(home)
    page = visit(scanned(home) / "index.html", viewport=PHONE, java_script_enabled=False)
    expect(page.locator(".brief")).to_have_count(3)
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]

    page.locator(".brief", has_text="failing").click()
    page.locator(".node.is-failed", has_text="pytest").click()
    expect(page.locator(".evidence:visible")).to_contain_text("1 failed, 3 passed")
    page.locator(".evidence:visible").get_by_role("link", name="excerpt").click()
    expect(page.locator("body")).to_contain_text("$ pytest tests/test_cart.py")
    page.go_back()
    page.get_by_role("link", name="All receipts").click()
    expect(page.locator("h1")).to_have_text("3 receipts")
