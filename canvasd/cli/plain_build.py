"""The work of `canvasd build`, which needs no argument parser when it is called in the usual way."""

import gc
import os
import sys
from pathlib import Path
from typing import Any, NamedTuple, NoReturn

from canvasd.build import build_with_files, read_trace, write_files
from canvasd.canvas import TraceError, canvas_json, canvas_mermaid
from canvasd.canvas.document import KIND
from canvasd.canvas.index import text

_FLAGS = ("--from-file", "--base-dir", "--out", "--mermaid-out")


class Request(NamedTuple):
    as_json: bool
    from_file: str | None
    base_dir: str | None
    out: str | None
    mermaid_out: str | None


def request_in(arguments: list[str]) -> Request | None:
    """None for anything but `build`, `--json` and whole `--flag value` pairs: the rest is click's to read."""
    words = iter(arguments[arguments[0] == "symbolic-canvas" :])
    if next(words, None) != "build":
        return None
    as_json, values = False, {}
    for word in words:
        if word == "--json":
            as_json = True
        elif word in _FLAGS and (value := next(words, None)) is not None:
            values[word] = value
        else:
            return None
    return Request(as_json, *map(values.get, _FLAGS))


def run(request: Request) -> None:
    as_json, from_file, base_dir, out, mermaid_out = request
    gc.disable()  # a large trace is many small objects and no cycles
    source = _path(from_file) if from_file and from_file != "-" else None
    targets = {key: _path(name) for key, name in (("json", out), ("mermaid", mermaid_out)) if name}
    files = [os.path.realpath(path) for path in (source, *targets.values()) if path and not _is_stream(path)]
    if len(set(files)) < len(files):
        _fail(f"{max(files, key=files.count)} is named twice", "give the trace and each output a file of its own")

    canvas = _read_and_build(source, base_dir)
    if targets:
        render = {"json": canvas_json, "mermaid": canvas_mermaid}
        try:
            write_files({path: render[key](canvas) for key, path in targets.items()})
        except OSError as error:
            _fail(f"cannot write {error.filename}: {error.strerror}", "name a file in a folder that you can write to")
        canvas["written"] = {key: text(path) for key, path in targets.items()}
    sys.stdout.buffer.write(canvas_json(canvas) if as_json else _as_lines(canvas))


def _path(name: str) -> Path:
    return Path(os.path.expanduser(name))


def _is_stream(path: Path) -> bool:
    return os.path.exists(path) and not os.path.isfile(path)


def _read_and_build(source: Path | None, base_dir: str | None) -> dict[str, Any]:
    if source is None and (sys.stdin is None or sys.stdin.isatty()):
        _fail("no trace was given", "name one with --from-file, or pipe one in")
    name = source or "standard input"
    try:
        with source.open("rb") if source else sys.stdin.buffer as stream:
            return build_with_files(read_trace(stream), base_dir)
    except OSError as error:
        _fail(f"cannot read {name}: {error.strerror}", "check the path given to --from-file")
    except TraceError as error:
        cause, _, fix = str(error).rpartition("; ")
        _fail(f"{name}: {cause}", fix)


def _as_lines(canvas: dict[str, Any]) -> bytes:
    # Lists and objects print as Python writes them, which escapes control characters. The diagram holds none.
    shown = canvas if canvas["task_id"].isprintable() else {**canvas, "task_id": repr(canvas["task_id"])}
    return "".join(f"{key}: {value}\n" for key, value in shown.items()).encode()


def _fail(error: str, hint: str) -> NoReturn:
    """Callers of openclaw-mem read its errors as JSON on stdout, with or without --json."""
    sys.stdout.buffer.write(canvas_json({"kind": KIND, "ok": False, "error": text(error), "hint": hint}))
    sys.exit(2)
