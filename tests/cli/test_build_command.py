import json

import pytest

from canvasd import build_canvas
from tests.support import canvasd

TRACE = {
    "task_id": "release",
    "nodes": [{"id": "test", "label": "測試 🚀", "state": "done", "refs": ["log.txt"]}, {"id": "ship"}],
    "edges": [["test", "ship", "then"]],
}
TEXT = json.dumps(TRACE, indent=1, ensure_ascii=False)


@pytest.fixture(autouse=True)
def trace_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "trace.json").write_text(TEXT, encoding="utf-8")
    return tmp_path / "trace.json"


def refusal(*args):
    answer = json.loads(canvasd("build", *args, expect=2).stdout)
    assert list(answer) == ["kind", "ok", "error", "hint"]
    assert answer["ok"] is False and answer["hint"]
    return answer["error"]


def test_the_reference_argv_writes_both_files(tmp_path, home):
    (home / "log.txt").touch()
    flags = ["--from-file", "trace.json", "--json", "--out", "new/c.json", "--mermaid-out", "~/c.mmd"]

    printed = json.loads(canvasd("symbolic-canvas", "build", *flags, "--base-dir", "~", "--db", "unused").stdout)

    assert printed.pop("written") == {"json": "new/c.json", "mermaid": str(home / "c.mmd")}
    assert printed == json.loads((tmp_path / "new/c.json").read_bytes()) == build_canvas(TRACE, home)
    assert printed["warnings"] == []
    assert (home / "c.mmd").read_text(encoding="utf-8") == printed["mermaid"]


@pytest.mark.parametrize("command", [["build"], ["symbolic-canvas", "build"]])
def test_flags_mean_the_same_however_they_are_spelled(command):
    flags = {"--from-file": "trace.json", "--base-dir": "..", "--out": "c.json", "--mermaid-out": "c.mmd"}

    apart = canvasd(*command, "--json", *(word for pair in flags.items() for word in pair)).stdout

    assert apart == canvasd(*command, *map("=".join, flags.items()), "--json").stdout
    assert json.loads(apart)["written"] == {"json": "c.json", "mermaid": "c.mmd"}
    assert "requires an argument" in canvasd(*command, "--out", expect=2).stderr


def test_standard_input_gives_plain_lines_with_no_terminal_codes():
    printed = canvasd("build", input=json.dumps({"id": "\x1b[2J", "nodes": [{"label": "\x1b[2J\x9b"}]})).stdout

    assert printed.startswith("kind: openclaw-mem.symbolic-canvas.v0\nok: True\n")
    assert printed.replace("\n", "").isprintable()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be", "utf-32"])
def test_a_file_reads_the_same_however_it_was_saved(trace_file, encoding):
    trace_file.write_text(TEXT, encoding=encoding, newline="\r\n")

    assert json.loads(canvasd("build", "--from-file", trace_file, "--json").stdout) == build_canvas(TRACE)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b'{\n"nodes": [', "line 2, column 11"),
        (b'{\n"nodes": [{"label": "caf\xe9"}]}', "line 2 is not valid UTF-8"),
        (b"[]", "not an object"),
        (b'{"nodes": [{"id": "a"}, {"id": "a"}]}', "node 2 has the duplicate id 'a'"),
        (b"[" * 1_000_000, "nested too deeply"),
        (b"9" * 5000, "too many digits"),
    ],
    ids=range(7),
)
def test_a_bad_trace_is_named_and_earlier_output_is_kept(trace_file, tmp_path, content, cause):
    trace_file.write_bytes(content)
    (tmp_path / "c.json").write_text("earlier")

    error = refusal("--from-file", "trace.json", "--out", "c.json")

    assert error.startswith("trace.json: ") and cause in error
    assert (tmp_path / "c.json").read_text() == "earlier"


def test_a_huge_or_missing_file_is_refused(trace_file):
    with trace_file.open("r+b") as file:
        file.truncate(2**30)

    assert "limit of 32 MiB" in refusal("--from-file", "trace.json")
    assert "gone.json: No such file" in refusal("--from-file", "gone.json")


@pytest.mark.parametrize("second", ["trace.json/c.mmd", ".", "trace.json", "c.json"])
def test_if_one_output_cannot_be_written_nothing_changes(trace_file, tmp_path, second):
    assert second in refusal("--from-file", "trace.json", "--out", "c.json", "--mermaid-out", second)
    assert list(tmp_path.iterdir()) == [trace_file]
    assert trace_file.read_text(encoding="utf-8") == TEXT


def test_an_output_keeps_its_link_and_mode(tmp_path):
    real = tmp_path / "real.mmd"
    real.touch(0o600)
    (tmp_path / "link.mmd").symlink_to(real)

    canvasd("build", "--from-file", "trace.json", "--mermaid-out", "link.mmd")

    assert real.read_bytes().startswith(b"graph ")
    assert real.stat().st_mode & 0o777 == 0o600
