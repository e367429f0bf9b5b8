"""What the commands that read receipts share: finding the folder, measuring the terminal, and printing."""

import os
import shlex
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from shutil import get_terminal_size

import click
from click.shell_completion import CompletionItem

from canvasd import config
from canvasd.cli.progress import progress_bar
from canvasd.config.paths import index_path
from canvasd.index.file import Index
from canvasd.model.errors import UserError
from canvasd.pipeline.workers import Workers
from canvasd.query.lookup import Lookup
from canvasd.receipts.read import Stored, StoredReceipts
from canvasd.views.screen import UNLIMITED, Screen
from canvasd.views.text import counted, fit, json_line, plain

FEW_NOTES = 5

dir_option = click.option(
    "--dir",
    "directory",
    type=click.Path(path_type=Path, file_okay=False),
    metavar="DIR",
    help="A folder of receipts, such as `scan --out` writes. Default: the config's outputDir.",
)


def load_config(config_option: Path | None) -> config.Config:
    """The defaults if there is no file."""
    path = config.config_path(_named_config(config_option))
    return config.load(path) if os.path.lexists(path) else config.defaults(path)


def open_lookup(config_option: Path | None, directory: Path | None, workers: Workers, quiet: bool = False) -> Lookup:
    """A mistake in the config is named, and does not stop the reading."""
    settings = config.for_reading(config.config_path(_named_config(config_option)))
    for warning in () if quiet else settings.warnings:
        note(f"canvasd: {warning}")
    folder = directory and Path(os.path.abspath(os.path.expanduser(directory)))
    if folder and not os.path.isdir(folder):
        raise UserError(f"{directory}: no such folder; name one that `canvasd scan --out` wrote")
    return Lookup(settings, time.time(), Index(index_path()), workers, folder)


@contextmanager
def reading(config_option: Path | None, directory: Path | None) -> Iterator[tuple[Lookup, Screen]]:
    """Afterwards, whatever could not be read is named on stderr."""
    lookup = open_lookup(config_option, directory, Workers(None, progress_bar))
    screen = terminal(config_option, directory)
    try:
        yield lookup, screen
    finally:
        lookup.close()
        damaged = lookup.receipts.damaged
        notes = lookup.problems[:FEW_NOTES]
        if len(lookup.problems) > FEW_NOTES:
            notes.append(f"and {len(lookup.problems) - FEW_NOTES} more like these; `canvasd explain` names them")
        notes += [f"skipped {os.path.basename(each.folder)}: {each.cause}" for each in damaged[:FEW_NOTES]]
        if damaged:
            notes.append(f"{counted(len(damaged), 'damaged receipt')}; `{screen.hint('verify')}` says what to do")
        for text in notes:
            note(f"canvasd: {text}")


def _named_config(config_option: Path | None) -> Path | None:
    if config_option and not os.path.lexists(os.path.expanduser(config_option)):
        raise UserError(f"{config_option}: there is no config file; check the path, or write one with `canvasd init`")
    return config_option


def terminal(config_option: Path | None = None, directory: Path | None = None) -> Screen:
    def quoted(path: Path) -> str:
        return shlex.quote(str(path))

    return Screen(
        now=time.time(),
        columns=max(get_terminal_size().columns, 40) if sys.stdout.isatty() else UNLIMITED,
        colour=sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb",
        home=os.path.expanduser("~").rstrip("/"),
        command=f"canvasd --config {quoted(config_option)}" if config_option else "canvasd",
        dir_option=f"--dir {quoted(directory)}" if directory else "",
    )


def terminal_lines() -> int | None:
    """How many lines fit above the next prompt, or None in a pipe."""
    return max(get_terminal_size().lines - 2, 20) if sys.stdout.isatty() else None


def say(text: str) -> None:
    """Print a result. A character that the terminal's encoding lacks becomes `?`, not a crash."""
    write(f"{text}\n".encode(sys.stdout.encoding or "utf-8", "replace"))


def say_json(value: object) -> bool:
    """JSON is UTF-8 whatever the locale."""
    return write(json_line(value).encode() + b"\n")


def write(data: bytes) -> bool:
    """False when the reader has just gone. The command may still finish, so that its exit code stays true."""
    try:
        sys.stdout.flush()
        sys.stdout.buffer.write(data)
        sys.stdout.buffer.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return False
    return True


def note(text: str) -> None:
    click.echo(plain(text), err=True)


def complete_id(ctx: click.Context, _: click.Parameter, incomplete: str) -> list[CompletionItem]:
    found = [CompletionItem("last", help="the newest receipt")] * "last".startswith(incomplete)
    try:
        for receipt in (stored.receipt for stored in _receipts_being_typed(ctx).receipts()):
            if receipt.id.startswith(incomplete) and receipt.id.isalnum():
                found.append(CompletionItem(receipt.id, help=fit(plain(receipt.title), 60)))
            if len(found) > 20:
                break
    except UserError:
        pass
    return found


def complete_node(ctx: click.Context, _: click.Parameter, incomplete: str) -> list[CompletionItem]:
    try:
        receipts = _receipts_being_typed(ctx)
        nodes = Stored.open(receipts.folder_of(ctx.params.get("receipt_id") or "last"), receipts.patterns).trace().nodes
    except UserError:
        return []
    return [
        CompletionItem(node.id, help=fit(plain(node.label), 60))
        for node in nodes
        if node.id.startswith(incomplete) and node.id.isidentifier()
    ]


def _receipts_being_typed(ctx: click.Context) -> StoredReceipts:
    return open_lookup(
        ctx.find_root().params.get("config"), ctx.params.get("directory"), Workers(), quiet=True
    ).receipts
