"""`canvasd scan`: receipts for past runs."""

import os
from contextlib import closing
from pathlib import Path

import click
from msgspec.structs import asdict, replace

from canvasd.cli.explain import reading_transcripts
from canvasd.cli.options import command, json_option, when
from canvasd.cli.reading import progress_bar, say, say_json, terminal
from canvasd.config import Config
from canvasd.config.paths import index_path, resolve
from canvasd.index.file import Index
from canvasd.model.errors import UserError
from canvasd.model.policy import Retention
from canvasd.pipeline.backfill import ALREADY_THERE, Backfill, backfill
from canvasd.pipeline.contents import Contents
from canvasd.pipeline.history import Troubles
from canvasd.pipeline.publisher import BEYOND_RETENTION
from canvasd.pipeline.sources import Catalogue
from canvasd.pipeline.workers import Workers
from canvasd.receipts.output import OutputFolder
from canvasd.views.screen import Screen
from canvasd.views.text import counted, plain


@command("canvasd scan --since 7d", "canvasd scan ./transcripts --out ./receipts --mode always")
@reading_transcripts
@click.option("--out", type=click.Path(), metavar="DIR", help="Write here, even with no config or while disabled.")
@click.option("--since", type=when, help="Only runs that ended from then on: yesterday, 3d or a date.")
@click.option("--jobs", type=click.IntRange(1, 64), metavar="N", help="Read with N processes. Default: one per core.")
@json_option
def scan(
    settings: Config, found: Catalogue, out: str | None, since: float | None, jobs: int | None, as_json: bool
) -> Troubles:
    """Write receipts for past runs. A repeat writes nothing new.

    In outputDir, none is written that keepDays or keepCount would delete at once.

    PATH is a transcript, a database or a folder of them. With none, the configured sources are read.
    """
    if out is None and not settings.enabled:
        fix = "run `canvasd enable`" if settings.path.exists() else "run `canvasd init` and `canvasd enable`"
        raise UserError(f"{settings.path}: canvasd is not enabled, so nothing was written; {fix}, or give --out DIR")
    folder = settings.output_dir if out is None else resolve(out, Path.cwd())
    if os.path.realpath(folder) != os.path.realpath(settings.output_dir):
        settings = replace(settings, retention=Retention())
    output, workers = OutputFolder(folder), Workers(jobs, progress_bar)
    try:
        with closing(Index(index_path())) as index:
            result = backfill(found, output, settings, since, workers, index)
        Contents(output, settings.policy).update()
    except OSError as error:
        fix = "mend that, or give another --out"
        raise UserError(f"{folder}: cannot write receipts ({error.strerror}); {fix}") from error
    if as_json:
        say_json(_as_json(result, folder))
    else:
        say(_as_text(result, folder, terminal(folder if out else None)))
    return result.troubles


def _as_json(result: Backfill, output_dir: Path) -> dict[str, object]:
    skipped = dict(result.skipped.most_common())
    read = {"output_dir": str(output_dir), "sessions": result.sessions, "runs": result.runs}
    counts = {"written": len(result.written), "already_there": skipped.pop(ALREADY_THERE, 0), "skipped": skipped}
    return {**read, **counts, "receipts": result.written, **asdict(result.troubles)}


def _as_text(result: Backfill, output_dir: Path, screen: Screen) -> str:
    lines = [
        f"Wrote {counted(len(result.written), 'receipt')} to {plain(str(output_dir))}",
        f"  from {counted(result.runs, 'run')} in {counted(result.sessions, 'session')}",
    ]
    if result.skipped:
        lines.append("  skipped: " + ", ".join(f"{count:,} {reason}" for reason, count in result.skipped.most_common()))
    if result.written or result.skipped[ALREADY_THERE]:
        lines += ["", f"Next: {screen.hint('list')}"]
    elif result.skipped[BEYOND_RETENTION]:
        lines += ["", "Next: raise keepDays or keepCount, or give --out DIR"]
    elif result.runs:
        lines += ["", "Next: `canvasd explain` shows why each run was skipped"]
    return "\n".join(lines)
