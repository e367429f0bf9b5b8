"""`canvasd mcp`: serve receipts to an agent that asks for them."""

from functools import partial
from importlib.util import find_spec
from pathlib import Path

import click

from canvasd.cli.options import command
from canvasd.cli.reading import dir_option, open_lookup, warn
from canvasd.model.errors import UserError
from canvasd.pipeline.workers import Workers


@command("claude mcp add canvasd -- canvasd mcp", "canvasd mcp --dir ./receipts")
@dir_option
@click.pass_obj
def mcp(config_option: Path | None, directory: Path | None) -> None:
    """Serve receipts over MCP on stdin and stdout. It only reads, and only answers when asked."""
    if find_spec("mcp") is None:
        raise UserError("the MCP server needs the extra canvasd[mcp]; in canvasd's source folder: pip install '.[mcp]'")
    from canvasd.mcp.tools import Tools

    opener = partial(open_lookup, config_option, directory, Workers(1))  # a server has threads, so must not fork
    warn(*opener().settings.warnings)  # a mistake shows now, in the client's log
    Tools(opener).server().run("stdio")
