"""The list of commands. Each lives in its own module and is imported only when it runs."""

from importlib import import_module
from pathlib import Path

import click

from canvasd import __version__

# name: (module, attribute, one line of help). The help is here so that `--help` imports no command.
COMMANDS = {
    "demo": ("demo", "demo", "Run the daemon on a sample and show the receipt"),
    "init": ("init", "init", "Write a config file, switched off"),
    "enable": ("switch", "enable", "Start writing receipts"),
    "disable": ("switch", "disable", "Stop writing receipts"),
    "service": ("service", "service", "Install or remove the systemd user service"),
    "watch": ("watch", "watch", "Run the daemon in the foreground"),
    "status": ("status", "status", "Check the switch, the daemon and each source"),
    "inbox": ("inbox", "inbox", "What needs you now"),
    "dismiss": ("inbox", "dismiss", "Take entries out of the inbox"),
    "digest": ("digest", "digest", "What happened lately, and what needs you"),
    "search": ("search", "search", "Find the work on a text, file, commit or pull request"),
    "list": ("search", "list_receipts", "List receipts, newest first"),
    "show": ("show", "show", "Show a receipt, or one node's evidence"),
    "brief": ("brief", "brief", "Write Markdown for a fresh agent"),
    "verify": ("verify", "verify", "Check receipts against the transcripts"),
    "prune": ("prune", "prune", "Delete old receipts"),
    "scan": ("scan", "scan", "Write receipts for past runs"),
    "explain": ("explain", "explain", "Show every run and why it gets a receipt or not"),
    "build": ("build", "build", "Build a canvas from a trace"),
    "symbolic-canvas": ("build", "symbolic_canvas", "The same, under openclaw-mem's name"),
    "mcp": ("mcp", "mcp", "Serve receipts read-only over MCP"),
}

EXAMPLES = """\b
Examples:
  canvasd demo
  canvasd init && canvasd enable && canvasd service install
  canvasd inbox
  canvasd digest --since yesterday
  canvasd show last
"""


class LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module, attribute, _ = COMMANDS[cmd_name]
        command: click.Command = getattr(import_module(f"canvasd.cli.{module}"), attribute)
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, about) for name, (_, _, about) in COMMANDS.items()])


@click.group(
    cls=LazyGroup,
    invoke_without_command=True,
    epilog=EXAMPLES,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.option(
    "--config",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="The config file. Default: $CANVASD_CONFIG, else ~/.config/canvasd/config.toml.",
)
@click.version_option(__version__, prog_name="canvasd", message="%(prog)s %(version)s")
@click.pass_context
def cli(ctx: click.Context, config: Path | None) -> None:
    """Watch AI agents from outside, and write a receipt at each task boundary."""
    ctx.obj = config
    if ctx.invoked_subcommand is None:
        from canvasd.cli.status import overview

        overview()
