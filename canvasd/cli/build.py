"""`canvasd build`, with the flags, output and exit codes of `openclaw-mem symbolic-canvas build`."""

import os
import sys
from pathlib import Path
from typing import Any, NoReturn

import click

from canvasd.build import build_with_files, read_trace
from canvasd.canvas import KIND, canvas_json, canvas_mermaid
from canvasd.canvas.index import TraceError, text
from canvasd.stores.writing import write_files

EXAMPLES = """\b
Examples:
  canvasd build --from-file trace.json --mermaid-out canvas.mmd
  echo '{"nodes": [{"id": "test", "state": "done"}]}' | canvasd build --json
"""

# openclaw-mem takes these with every command, and they never affect a canvas.
ignore_db = click.option("--db", hidden=True, expose_value=False)
ignore_harness_home = click.option("--harness-home", hidden=True, expose_value=False)


@click.command(epilog=EXAMPLES)
@click.option("--from-file", metavar="FILE", help="The trace, as JSON. Default: standard input.")
@click.option("--base-dir", metavar="DIR", help="Where relative refs are looked for. Default: the working directory.")
@click.option("--out", metavar="FILE", help="Write the canvas here, as JSON.")
@click.option("--mermaid-out", metavar="FILE", help="Write the diagram here.")
@click.option("--json", "as_json", is_flag=True, help="Print the canvas as JSON.")
@ignore_db
@ignore_harness_home
def build(from_file: str | None, base_dir: str | None, out: str | None, mermaid_out: str | None, as_json: bool) -> None:
    """Build a canvas, a node index and a Mermaid diagram, from a trace."""
    source = _path(from_file) if from_file and from_file != "-" else None
    targets = {key: _path(name) for key, name in (("json", out), ("mermaid", mermaid_out)) if name}
    named = filter(None, (source, *targets.values()))
    files = [os.path.realpath(path) for path in named if os.path.isfile(path) or not os.path.exists(path)]  # no streams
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


@click.group("symbolic-canvas", commands=[build])
@click.option("--json", "as_json", is_flag=True, hidden=True)
@ignore_db
@ignore_harness_home
@click.pass_context
def symbolic_canvas(ctx: click.Context, as_json: bool) -> None:
    """`canvasd build`, under openclaw-mem's name."""
    ctx.default_map = {"build": {"as_json": as_json}}


def _path(name: str) -> Path:
    return Path(os.path.expanduser(name))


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
