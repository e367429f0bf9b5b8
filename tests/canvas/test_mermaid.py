"""Our diagrams, as the real Mermaid reads them. `scripts/install-mermaid` provides it."""

import json
import random
import shutil
import subprocess

import pytest

from canvasd.canvas import build, canvas_mermaid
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
            file.write_bytes(canvas_mermaid(build(trace, lambda ref: True)))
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
