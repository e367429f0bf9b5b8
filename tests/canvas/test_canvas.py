import copy
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

import canvasd
from canvasd.canvas import build, canvas_json, canvas_mermaid
from canvasd.canvas.index import TraceError
from tests.support import shared


def canvas_of(nodes, edges=()):
    return build({"nodes": nodes, "edges": edges}, lambda ref: True)


def node_ids(canvas):
    return [node["node_id"] for node in canvas["nodes"]]


def test_recorded_reference_builds_match(tmp_path):
    cases = [json.loads(line) for line in shared("cases/reference-builds.jsonl").read_bytes().splitlines()]
    assert len(cases) >= 31
    for case in cases:
        base = tmp_path / case["name"]
        for name in case["files_present"]:
            (base / name).parent.mkdir(parents=True, exist_ok=True)
            (base / name).touch()
        if case["exit"]:
            with pytest.raises(TraceError):
                canvasd.build_canvas(case["trace"], base)
        elif case["name"] != "defect_suffix_collides_with_real_id":
            ours = canvasd.build_canvas(case["trace"], base_dir=base) | {"mermaid": ""}
            theirs = json.dumps(case["output"] | {"mermaid": ""}, indent=2, ensure_ascii=False) + "\n"
            assert canvas_json(ours).decode() == theirs, case["name"]


@pytest.mark.parametrize(
    ("ids", "expected"),
    [(["a-b", "a b", "a_b_2"], ["a_b", "a_b_2", "a_b_2_2"]), (["a_b_2", "a-b", "a b"], ["a_b_2", "a_b", "a_b_3"])],
)
def test_a_suffix_never_collides_with_another_id(ids, expected):
    canvas = canvas_of([{"id": name} for name in ids], [[name, name] for name in ids])

    assert node_ids(canvas) == [edge["from"] for edge in canvas["edges"]] == expected


def test_half_an_emoji_becomes_a_replacement_character():
    canvas = canvas_of([{"label": "cut \ud83d", "refs": "x\udcb2"}])

    assert json.loads(canvas_json(canvas))["nodes"][0]["refs"] == ["x\ufffd"]
    assert "cut \ufffd" in canvas_mermaid(canvas).decode()


def test_only_paths_are_checked():
    refs = ["https://example.com/a", "artifact:a", "memory:1", "a.txt"]
    canvas = build({"nodes": [{"id": "a", "refs": refs}]}, lambda ref: False)

    assert canvas["warnings"] == [{"code": "missing_refs", "node_id": "a", "refs": ["a.txt"]}]


def test_refs_are_found_from_the_working_directory_and_home(tmp_path, home, monkeypatch):
    (tmp_path / "here").touch()
    (home / "there").touch()
    monkeypatch.chdir(tmp_path)
    impossible = ["a\0b", "~\0", "x" * 5000, "~no-such-user/a"]

    canvas = canvasd.build_canvas({"nodes": [{"refs": ["here", "~/there", str(home / "there"), *impossible]}]})

    assert canvas["nodes"][0]["missing_refs"] == impossible


def test_a_long_label_is_cut_and_keeps_its_state():
    assert '…\n[failed]"]:::failed' in canvas_of([{"label": "word " * 200, "state": "failed"}])["mermaid"]


def test_each_state_has_its_own_colour():
    states = ["pending", "running", "done", "blocked", "failed", "skipped", "unknown"]
    lines = canvas_of([{"state": state} for state in states])["mermaid"].splitlines()

    assert len({line.split()[2].split(",")[0] for line in lines if line.startswith("classDef")}) == 7


def test_a_typical_receipt_is_compact_and_whole():
    ids = [f"check_{number:06x}" for number in range(24)]
    labels = [("Run the parser tests again " * 5)[: 20 + 100 * number // 23].strip() for number in range(24)]
    nodes = [{"id": name, "label": label, "state": "done"} for name, label in zip(ids, labels, strict=True)]

    mermaid = canvas_of(nodes, [[ids[0], name, "checked"] for name in ids])["mermaid"]

    assert len(mermaid) < 4000
    assert all(f'"{label}\n' in mermaid for label in labels)


def test_too_many_nodes_are_refused():
    with pytest.raises(TraceError, match="over the limit of 200,000"):
        canvas_of([{}] * 200_001)


words = st.text("aA_- 2.中\ud83d", max_size=5) | st.text(max_size=20)
scalars = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | words
values = st.recursive(scalars, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(words, inner, max_size=2))
nodes = st.dictionaries(st.sampled_from(["id", "node_id", "label", "summary", "state", "refs"]), words | values)
edges = st.lists(words.filter(str.strip), min_size=2, max_size=3)


@given(st.lists(nodes, max_size=8), st.lists(edges, max_size=4))
def test_any_trace_gives_a_sound_canvas_or_a_clear_error(nodes, edges):
    untouched = copy.deepcopy(nodes)
    try:
        canvas = canvas_of(nodes, edges)
    except TraceError as error:
        assert "duplicate id" in str(error)
        return

    assert nodes == untouched
    assert len(set(node_ids(canvas))) == len(nodes)
    assert canvas_json(canvas).decode() == json.dumps(canvas, indent=2, ensure_ascii=False) + "\n"
    strays = [edge for edge in canvas["edges"] if not {edge["from"], edge["to"]} <= set(node_ids(canvas))]
    assert [warning["code"] for warning in canvas["warnings"]].count("edge_unknown_node") == len(strays)


def test_a_long_chain_runs_down_the_page_and_a_wide_fan_across():
    steps = [{"id": f"s{n}"} for n in range(12)]

    assert canvas_of(steps, [[f"s{n}", f"s{n + 1}"] for n in range(11)])["mermaid"].startswith("graph TD\n")
    assert canvas_of(steps, [["s0", f"s{n + 1}"] for n in range(11)])["mermaid"].startswith("graph LR\n")


@pytest.mark.parametrize(
    "rows", [[], "a", 7, {"a": 1}, ["a"], [["a"]], [[]], [[["a"], []]], [[["a", "a"]]], [[["a", "c"]]], [[["a", 1]]]]
)
def test_a_malformed_storyboard_is_drawn_as_any_other_trace(rows):
    trace = {"nodes": [{"id": "a", "kind": "check", "detail": "x"}, {"id": "b"}], "edges": [["a", "b"]]}

    def drawn(**meta):
        return build(trace | {"meta": {"caption": "shop", **meta}}, lambda ref: True)["mermaid"]

    assert drawn(storyboard=rows, heading="A task") == drawn() != drawn(storyboard=[[["a"], ["b"]]])


def test_a_storyboard_that_viewers_would_refuse_is_drawn_within_their_limits():
    nodes = [{"id": f"s{n}", "label": "<>" * 60, "detail": "<>" * 60} for n in range(199)]
    trace = {"nodes": nodes, "meta": {"storyboard": [[[node["id"]]] for node in nodes]}}

    assert len(build(trace, lambda ref: True)["mermaid"]) < 50_000
