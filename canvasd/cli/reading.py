"""What the commands that read receipts share: finding the folder, measuring the terminal, and printing."""

import os
import shlex
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import wraps
from itertools import islice
from pathlib import Path
from shutil import get_terminal_size
from typing import Any

import click
from click.shell_completion import CompletionItem

from canvasd import config
from canvasd.config.paths import index_path
from canvasd.index.file import Index
from canvasd.model.errors import UserError
from canvasd.pipeline.sources import FoundSession
from canvasd.pipeline.workers import Workers
from canvasd.query.lookup import Lookup
from canvasd.receipts.read import Stored, StoredReceipts
from canvasd.views.screen import UNLIMITED, Screen
from canvasd.views.text import counted, fit, json_line, plain

FEW_NOTES = 5
FELT_BYTES = 4_000_000  # a shorter reading needs no progress bar

dir_option = click.option(
    "--dir",
    "directory",
    type=click.Path(path_type=Path, file_okay=False),
    metavar="DIR",
    help="A folder of receipts, such as `scan --out` writes. Default: the config's outputDir.",
)


def load_config() -> config.Config:
    """A config that the user named must exist. The usual one need not: then the defaults apply."""
    path = config.config_path(option := click.get_current_context().obj)
    return config.load(path) if option or os.path.lexists(path) else config.defaults(path)


def open_lookup(config_option: Path | None, directory: Path | None, workers: Workers) -> Lookup:
    """A mistake in the config does not stop the reading."""
    path = config.config_path(config_option)
    settings = config.for_reading(path) if config_option or os.path.lexists(path) else config.defaults(path)
    folder = directory and Path(os.path.abspath(os.path.expanduser(directory)))
    if folder and not os.path.isdir(folder):
        raise UserError(f"{directory}: no such folder; name one that `canvasd scan --out` wrote")
    return Lookup(settings, time.time(), Index(index_path()), workers, folder)


def reading(command: Callable[..., None]) -> Callable[..., None]:
    """Hand the command a Lookup and a Screen, which obey any --dir and --all. What could not be read is then named."""

    @wraps(command)
    def opened(directory: Path | None = None, unlimited: bool = False, **options: Any) -> None:
        lookup = open_lookup(click.get_current_context().obj, directory, Workers(None, progress_bar))
        screen = terminal(directory, unlimited)
        warn(*lookup.settings.warnings)
        try:
            command(lookup, screen, **options)
        finally:
            lookup.close()
            warn(*lookup.problems, most=FEW_NOTES, rest="; `canvasd explain` names them")
            if damaged := lookup.receipts.damaged:
                warn(*(f"skipped {os.path.basename(each.folder)}: {each.cause}" for each in damaged[:FEW_NOTES]))
                warn(f"{counted(len(damaged), 'damaged receipt')}; `{screen.hint('verify')}` says what to do")

    return opened


def terminal(directory: Path | None = None, unlimited: bool = False) -> Screen:
    config_option, size, is_terminal = click.get_current_context().obj, get_terminal_size(), sys.stdout.isatty()
    return Screen(
        now=time.time(),
        columns=max(size.columns, 40) if is_terminal else UNLIMITED,
        lines=max(size.lines - 2, 20) if is_terminal and not unlimited else None,
        colour=is_terminal and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb",
        home=os.path.expanduser("~").rstrip("/"),
        command=f"canvasd --config {shlex.quote(str(config_option))}" if config_option else "canvasd",
        dir_option=f"--dir {shlex.quote(str(directory))}" if directory else "",
    )


def progress_bar(sessions: Sequence[FoundSession]) -> Iterator[FoundSession]:
    if (size := sum(found.weight for found in sessions)) < FELT_BYTES or not sys.stderr.isatty():
        yield from sessions
        return
    from rich.console import Console
    from rich.progress import Progress

    # Refreshing by itself would take a thread, and the workers are forked meanwhile.
    with Progress(console=Console(stderr=True), auto_refresh=False, transient=True, redirect_stdout=False) as progress:
        task = progress.add_task(f"Reading {counted(len(sessions), 'session')}", total=size)
        for done, found in enumerate(sessions):
            yield found
            progress.update(task, advance=found.weight, refresh=done % (len(sessions) // 100 + 1) == 0)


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


def warn(*texts: str, most: int | None = None, rest: str = "") -> None:
    for text in texts[:most]:
        note(f"canvasd: {text}")
    if most and len(texts) > most:
        note(f"canvasd: and {len(texts) - most:,} more like these{rest}")


def complete_id(ctx: click.Context, _: click.Parameter, incomplete: str) -> list[CompletionItem]:
    titles = {"last": "the newest receipt"}
    with suppress(UserError):
        receipts = (stored.receipt for stored in _receipts_being_typed(ctx).receipts())
        titles |= islice(((each.id, each.title) for each in receipts if each.id.startswith(incomplete)), 20)
    return _completions(titles, incomplete)


def complete_node(ctx: click.Context, _: click.Parameter, incomplete: str) -> list[CompletionItem]:
    with suppress(UserError):
        receipts = _receipts_being_typed(ctx)
        stored = Stored.open(receipts.folder_of(ctx.params.get("receipt_id") or "last"), receipts.patterns)
        return _completions({node.id: node.label for node in stored.trace().nodes}, incomplete)
    return []


def _completions(labels: dict[str, str], start: str) -> list[CompletionItem]:
    """Only plain words go to the shell."""
    names = (name for name in labels if name.startswith(start) and name.replace("_", "").isalnum())
    return [CompletionItem(name, help=fit(plain(labels[name]), 60)) for name in names]


def _receipts_being_typed(ctx: click.Context) -> StoredReceipts:
    return open_lookup(ctx.find_root().params.get("config"), ctx.params.get("directory"), Workers()).receipts
