"""`canvasd build`, with the flags, output and exit codes of `openclaw-mem symbolic-canvas build`."""

import click

from canvasd.cli.plain_build import Request, run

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
@click.pass_context
def build(
    ctx: click.Context,
    from_file: str | None,
    base_dir: str | None,
    out: str | None,
    mermaid_out: str | None,
    as_json: bool,
) -> None:
    """Build a canvas, a node index and a Mermaid diagram, from a trace."""
    run(Request(as_json or ctx.meta.get("json", False), from_file, base_dir, out, mermaid_out))


@click.group("symbolic-canvas", commands=[build])
@click.option("--json", "as_json", is_flag=True, hidden=True)
@ignore_db
@ignore_harness_home
@click.pass_context
def symbolic_canvas(ctx: click.Context, as_json: bool) -> None:
    """`canvasd build`, under openclaw-mem's name."""
    ctx.meta["json"] = as_json
