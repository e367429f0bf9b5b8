"""`canvasd scan`: receipts for past runs."""

import os
from contextlib import closing
from pathlib import Path

import click

from canvasd.cli.options import Since, json_option
from canvasd.cli.progress import progress_bar
from canvasd.cli.reading import terminal
from canvasd.cli.transcripts import chosen_policy, chosen_sessions, optional_config, report_troubles, transcript_options
from canvasd.config.paths import index_path
from canvasd.index.file import Index
from canvasd.model.errors import UserError
from canvasd.model.policy import TriggerMode
from canvasd.pipeline.backfill import ALREADY_THERE, Backfill, backfill, scan_folder
from canvasd.pipeline.contents import Contents
from canvasd.pipeline.publisher import BEYOND_RETENTION
from canvasd.pipeline.workers import Workers
from canvasd.receipts.output import OutputFolder
from canvasd.views.screen import Screen
from canvasd.views.text import counted, json_line, plain

EXAMPLES = """\b
Examples:
  canvasd scan --since 7d
  canvasd scan ./transcripts --out ./receipts --mode always
"""


@click.command(epilog=EXAMPLES)
@transcript_options
@click.option(
    "--out", type=click.Path(path_type=Path), metavar="DIR", help="Write here, even with no config or while disabled."
)
@click.option("--since", type=Since(), help="Only runs that ended from then on: yesterday, 3d or a date.")
@click.option("--jobs", type=click.IntRange(1, 64), metavar="N", help="Read with N processes. Default: one per core.")
@json_option
@click.pass_obj
def scan(
    config_option: Path | None,
    paths: tuple[Path, ...],
    mode: TriggerMode | None,
    min_messages: int | None,
    out: Path | None,
    since: float | None,
    jobs: int | None,
    as_json: bool,
) -> None:
    """Write receipts for past runs. A repeat writes nothing new.

    In outputDir, none is written that keepDays or keepCount would delete at once.

    PATH is a transcript, a database or a folder of them. With none, the configured sources are read.
    """
    settings = optional_config(config_option)
    output = OutputFolder(scan_folder(settings, out))
    policy = chosen_policy(settings, mode, min_messages)
    retention = settings.retention if os.path.realpath(output.path) == os.path.realpath(settings.output_dir) else None
    workers = Workers(jobs, progress_bar)
    with closing(chosen_sessions(settings, paths)) as found, closing(Index(index_path())) as index:
        try:
            result = backfill(found, output, policy, since=since, retention=retention, workers=workers, index=index)
            Contents(output, policy).update()
        except OSError as error:
            raise UserError(
                f"{output.path}: cannot write receipts ({error.strerror}); mend that, or give another --out"
            ) from error
    click.echo(
        _as_json(result, output.path)
        if as_json
        else _as_text(result, output.path, terminal(config_option, out and output.path))
    )
    report_troubles(found, result.troubles)


def _as_json(result: Backfill, output_dir: Path) -> str:
    skipped = dict(result.skipped.most_common())
    return json_line(
        {
            "output_dir": str(output_dir),
            "sessions": result.sessions,
            "runs": result.runs,
            "written": len(result.written),
            "already_there": skipped.pop(ALREADY_THERE, 0),
            "skipped": skipped,
            "receipts": result.written,
            "problems": result.troubles.problems,
            "warnings": result.troubles.warnings,
        }
    )


def _as_text(result: Backfill, output_dir: Path, screen: Screen) -> str:
    place = plain(str(output_dir))
    lines = [
        f"Wrote {counted(len(result.written), 'receipt')} to {place}",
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
