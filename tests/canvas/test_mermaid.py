"""Our diagrams, as the real Mermaid reads them. `scripts/install-mermaid` provides it."""

import json
import random
import shutil
import subprocess
import textwrap

import pytest
from msgspec import to_builtins

from canvasd.canvas import build, canvas_mermaid
from canvasd.model.receipt import Node
from tests.storyboards import retries, storyboard
from tests.support import ROOT, require, shared

CACHE = ROOT / ".cache"


@pytest.fixture(params=["11", "13"])
def drawn(request, tmp_path):
    mermaid = CACHE / f"mermaid-{request.param}"
    node = shutil.which("node", path=CACHE / "mermaid-node/node_modules/.bin") or shutil.which("node")
    require(node and (mermaid / "installed").exists(), "Node and Mermaid (scripts/install-mermaid)")
    check = [node, shared("tools/check-mermaid.mjs"), "--json", "--node-modules", mermaid / "node_modules"]

    def draw(*traces):
        files = [tmp_path / f"{number}.mmd" for number in range(len(traces))]
        for file, trace in zip(files, traces, strict=True):
            file.write_bytes(canvas_mermaid(build(to_builtins(trace), lambda ref: True)))
        with (tmp_path / "read.json").open("wb") as output:
            done = subprocess.run([*check, *files], stdout=output, stderr=subprocess.PIPE, timeout=300)
        assert done.returncode == 0, done.stderr
        return json.loads((tmp_path / "read.json").read_bytes())

    return draw


def visible(text):
    """Mermaid wraps lines where it likes, and we drop controls and add zero-width spaces."""
    return "".join(char for char in text if char.isprintable() and not char.isspace())


def assert_labels_survive(drawn, labels):
    batches = [labels[at : at + 100] for at in range(0, len(labels), 100)]
    traces = [
        {
            "nodes": [{"id": "hub"}] + [{"id": f"a{n}", "label": text or " "} for n, text in enumerate(batch)],
            "edges": [["hub", f"a{n}", text] for n, text in enumerate(batch)],
        }
        for batch in batches
    ]
    for batch, graph in zip(batches, drawn(*traces), strict=True):
        expected = {
            f"n_a{n}": visible(text.encode("utf-16", "surrogatepass").decode("utf-16", "replace"))
            for n, text in enumerate(batch)
        }
        assert {edge["to"]: visible(edge["label"]) for edge in graph["edges"]} == expected
        assert {node["id"]: visible(node["label"]) for node in graph["vertices"]} == {
            name: label + "[unknown]" for name, label in (expected | {"n_hub": "hub"}).items()
        }


def test_nasty_labels_and_mixes_of_them_stay_literal(drawn):
    labels = json.loads(shared("cases/nasty-labels.json").read_bytes())
    rng = random.Random(1)
    mixes = [rng.choice(["", " "]).join(rng.choices(labels, k=3))[:100] for _ in range(200)]

    assert_labels_survive(drawn, labels + mixes)


def test_awkward_ids_unknown_ends_and_an_empty_trace_draw(drawn):
    ids = ["end", "graph", "class", "style", "click", "call", "constructor", "__proto__", "o", "x", "a--b", "1", "測試"]
    ids += ["omitted", "done", "direction", "TB"]
    nodes = [{"id": name, "state": "done"} for name in ids]
    edges = [[start, end] for start, end in zip(ids, [*ids[1:], "subgraph"], strict=True)]

    graph, empty = drawn({"nodes": nodes, "edges": [["end", "direction"], *edges]}, {"nodes": []})

    assert {node["label"] for node in graph["vertices"] if node["classes"] == ["done"]} == {f"{i}\n[done]" for i in ids}
    assert "subgraph\n[not in the trace]" in [node["label"] for node in graph["vertices"]]
    assert len(graph["edges"]) == len(edges) + 1
    assert [node["label"] for node in empty["vertices"]] == ["This trace has no nodes"]


@pytest.mark.parametrize("label", ["step", "🚀<>" * 200], ids=["short", "long"])
def test_a_huge_trace_keeps_what_needs_attention_and_counts_the_rest(drawn, label):
    urgent = {3000: "failed", 5000: "blocked", 7000: "pending"}
    nodes = [{"id": f"s{n}", "label": label, "state": urgent.get(n, "done")} for n in range(10_000)]
    edges = [[f"s{n}", f"s{n + step}", label] for n in range(9_997) for step in (1, 2, 3)]

    [graph] = drawn({"nodes": nodes, "edges": edges})

    labels = {node["id"]: node["label"] for node in graph["vertices"]}
    note = labels.pop("omitted")
    assert {"n_s0", "n_s3000", "n_s5000", "n_s7000", "n_s9999"} <= set(labels)
    assert f"{len(nodes) - len(labels)} nodes and {len(edges) - len(graph['edges'])} edges" in note


MARKUP = ["<img src=x>", "`**b**`", "[a](http://x.test)", "%%{init: {}}%%", "```", "~~~", "[[Note]]", "![[a.png]]"]
MARKUP += ["$x$ $$y$$", "%% hidden", "#tag ==mark== ^block", "a\n```\n# b", "www.x.test"]


def test_markup_of_github_and_obsidian_stays_text_in_labels_and_the_caption(drawn):
    assert_labels_survive(drawn, MARKUP)
    trace = {"nodes": [{"label": label} for label in MARKUP], "meta": {"caption": " ".join(MARKUP)}}

    [graph] = drawn(trace)

    assert [visible(node["label"]) for node in graph["vertices"] if node["id"] == "caption"] == [
        visible("".join(MARKUP))
    ]
    source = build(trace, lambda ref: True)["mermaid"]
    assert [live for live in ("<", "`", "~", "[[", "[a]", "%%", "$", "==", "://") if live in source] == []


def test_a_storyboard_has_marks_errors_and_a_loop_and_joins_only_its_rows(drawn):
    trace = retries()
    trace.nodes.append(Node("aside", "read", "in no row", "done"))

    [graph] = drawn(trace)

    nodes = {node["id"]: (node["label"], *node["classes"]) for node in graph["vertices"]}
    assert nodes["n_r0c2"] == ("✓ pytest tests/test_upload.py\nfailed twice, then passed", "done")
    assert nodes["n_r1c2x"] == ("✗ mypy shop\nupload.py:41: Missing return statement", "failed")
    assert nodes["n_r1c2"] == ("✗ ruff check\nred before this work", "left_red")
    assert nodes["n_r2c3"] == ("? CI", "unsure") and nodes["n_r1c1"] == ("edit upload.py", "work")
    assert "n_aside" not in nodes
    edges = {(edge["from"], edge["to"]): edge["label"] for edge in graph["edges"]}
    assert edges["n_r0c2", "n_r0c1"] == "assert 0 == 2"
    assert {pair for pair in edges if pair[0][:5] != pair[1][:5]} == {("step1", "step2"), ("step2", "step3")}


KINDS = ["goal", "command", "edit", "subagent", "folded", "check", "action", "reply", "open"]


@pytest.mark.parametrize("crowded", [False, True])
def test_nasty_labels_stay_literal_in_every_shape_detail_and_loop(drawn, crowded):
    """A crowded row is broken into lines, at whose starts other syntax comes alive."""
    labels = [*json.loads(shared("cases/nasty-labels.json").read_bytes()), *MARKUP]
    labels = [label.encode(errors="replace").decode() for label in labels if visible(label)]
    padding = [("command", "a label that fills its line and more")] * (4 * crowded)
    traces = []
    for at in range(0, len(labels), 10):
        batch = list(enumerate(labels[at : at + 10]))
        stacks = [[(kind, label, "done", label) for kind in (KINDS[:1] if crowded else KINDS)] for _, label in batch]
        loops = [(f"r{y}c1", f"r{y}c0", label) for y, label in batch]
        traces.append(storyboard(*([stack, ("command", "x"), *padding] for stack in stacks), loops=loops))

    for trace, graph in zip(traces, drawn(*traces), strict=True):
        shown = {node["id"]: visible(node["label"]).lstrip("✓↗") for node in graph["vertices"]}
        for node in trace.nodes:
            assert is_cut_from(shown[f"n_{node.id}"], node.label, node.detail or ""), node
        loops = [visible(edge["label"]) for edge in graph["edges"] if edge["label"]]
        for loop, edge in zip(loops, [edge for edge in trace.edges if edge.label], strict=True):
            assert is_cut_from(loop, edge.label)


def is_cut_from(shown, *texts):
    """Whether it is these texts in turn, each whole or cut with an ellipsis."""
    for text in map(visible, texts):
        start, cut, rest = shown.partition("…")
        if not shown.startswith(text) and not (start and cut and text.startswith(start)):
            return False
        shown = shown.removeprefix(text) if shown.startswith(text) else rest
    return not shown


@pytest.fixture(params=["11", "13"])
def in_a_browser(request, browser):
    """Draw each trace, and give its width, height and title."""
    script = CACHE / f"mermaid-{request.param}/node_modules/mermaid/dist/mermaid.min.js"
    require(script.exists(), "Mermaid (scripts/install-mermaid)")
    page = browser.new_page(offline=True)
    page.add_script_tag(path=script)
    measure = """async (source) => {
        document.body.innerHTML = (await mermaid.render("drawn", source)).svg;
        const { width, height } = document.querySelector("svg").viewBox.baseVal;
        return [width, height, document.querySelector(".flowchartTitleText").textContent];
    }"""
    return lambda trace: page.evaluate(measure, build(to_builtins(trace), lambda ref: True)["mermaid"])


def test_nasty_titles_stay_text_and_a_long_one_keeps_its_end(in_a_browser):
    labels = [*json.loads(shared("cases/nasty-labels.json").read_bytes()), *MARKUP, 'a"\nconfig:\n  theme: dark\n---']
    labels = [label.encode(errors="replace").decode()[:60] for label in labels]
    for title in ['"`md`"', *textwrap.wrap(" ".join(labels), 90, break_long_words=False)]:
        shown = in_a_browser(storyboard([("goal", "x")], heading=title))[2]
        assert visible(shown) == visible(title.replace("<", "‹").replace(">", "›"))
    assert in_a_browser(storyboard([("goal", "x")], heading="long " * 50 + "· failing"))[2].endswith("long · failing")


def test_a_full_storyboard_fits_a_laptop(in_a_browser):
    long = "Move the export of invoices to the job queue, and then backfill the last quarter without waking anyone"
    row = [(kind, long) for kind in ("request", "edit", "check", "shipment", "reply")]
    stacked = [*row[:2], [row[2], ("check", long, "failed", long)], *row[3:]]

    width, height, _ = in_a_browser(storyboard(row, row, stacked, row, loops=[("r3c2", "r3c1", long)], heading=long))

    assert 1000 < width <= 1400 and 600 < height <= 900
