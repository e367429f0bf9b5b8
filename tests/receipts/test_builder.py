import json
import os
import select
import sys

import pytest

from canvasd import build_canvas
from canvasd.model.policy import OutsideBuilder
from canvasd.receipts.builder import BuildFailed, run_builder

TRACE = {"nodes": [{"id": "a", "refs": ["trace.json"]}]}
WRITE_BOTH = 'echo {} >"$7"; echo graph LR >"$9"; '


@pytest.fixture
def folder(tmp_path):
    path = tmp_path / "a receipt"
    path.mkdir()
    (path / "trace.json").write_text(json.dumps(TRACE))
    return path


def shell(script, timeout_ms=15_000):
    return OutsideBuilder("sh", ("-c", script, "builder"), timeout_ms=timeout_ms)


def test_canvasd_can_be_its_own_outside_builder(folder):
    assert run_builder(OutsideBuilder(sys.executable, ("-m", "canvasd"), timeout_ms=60_000), folder)

    assert json.loads((folder / "canvas.json").read_bytes()) == build_canvas(TRACE, folder)
    assert (folder / "canvas.mmd").stat().st_mode & 0o777 == 0o600


def test_it_gets_the_reference_argv_and_no_input(folder):
    run_builder(shell(WRITE_BOTH + 'cat; printf "%s\\n" "$@" >"$9"'), folder)

    assert (folder / "canvas.mmd").read_text().splitlines() == [
        *("symbolic-canvas", "build", "--from-file", f"{folder}/trace.json", "--json"),
        *("--out", f"{folder}/canvas.json", "--mermaid-out", f"{folder}/canvas.mmd", "--base-dir", str(folder)),
    ]


def test_only_a_missing_openclaw_mem_falls_back(folder, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert run_builder(OutsideBuilder("openclaw-mem"), folder) is False
    with pytest.raises(BuildFailed, match="cannot start 'other'"):
        run_builder(OutsideBuilder("other"), folder)

    (tmp_path / "openclaw-mem").write_text("#!/no/such/interpreter\n")
    (tmp_path / "openclaw-mem").chmod(0o700)
    with pytest.raises(BuildFailed, match="cannot start"):
        run_builder(OutsideBuilder("openclaw-mem"), folder)


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        (WRITE_BOTH + "echo private; echo private >&2; exit 3", "code 3"),
        (WRITE_BOTH + "kill -9 $$", "signal 9"),
        (WRITE_BOTH + """echo '{"ok": false, "error": "private"}'""", '"ok": false'),
        (WRITE_BOTH + 'echo private >"$7"', "not a JSON object"),
        ('echo {} >"$7"', "did not write canvas.mmd"),
        ("yes private", "maxBufferBytes"),
        ("yes private >&2", "maxBufferBytes"),
    ],
)
def test_a_failure_says_why_without_quoting_the_builder(folder, script, cause):
    (folder / "canvas.mmd").write_text("from an earlier attempt")

    with pytest.raises(BuildFailed, match=cause) as failure:
        run_builder(shell(script), folder)

    assert "private" not in str(failure.value)


@pytest.mark.parametrize("hangs", [True, False])
def test_no_child_outlives_the_builder(folder, tmp_path, hangs):
    os.mkfifo(tmp_path / "held")
    held = os.open(tmp_path / "held", os.O_RDONLY | os.O_NONBLOCK)
    script = f'exec 3>"{tmp_path}/held"; sleep 60 & {WRITE_BOTH}'

    if hangs:
        with pytest.raises(BuildFailed, match="timeoutMs"):
            run_builder(shell(script + "wait", timeout_ms=1000), folder)
    else:
        assert run_builder(shell(script), folder)

    assert select.select([held], [], [], 20)[0], "the pipe reaches its end only once every holder is gone"
    os.close(held)
