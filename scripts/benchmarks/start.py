"""From starting the process to `READY=1`, with old sessions that it must not parse."""

from collections.abc import Iterator
from pathlib import Path
from statistics import median

from benchmarks import corpora
from benchmarks.harness import Bench, BenchError, watching
from benchmarks.inotify import IS_FOLDER, OPENED, Events
from benchmarks.report import Row, duration
from benchmarks.sessions import openclaw_file

MAX_SECONDS = 1.5


def rows(bench: Bench) -> Iterator[Row]:
    files, database = corpora.many(10_000), corpora.database()
    empty = _ready(bench, "claude-code", bench.home())
    beside = f"no sessions: {duration(empty)}"

    seconds, opened = _ready(bench, "claude-code", files), _transcripts_opened(bench.home(), files)
    yield Row(
        "Start with 10,000 old sessions",
        f"{duration(seconds)}; {opened} transcripts opened",
        beside,
        f"≤ {MAX_SECONDS} s; no old transcript parsed",
        seconds <= MAX_SECONDS and not opened,
        {"ready_s": seconds, "empty_s": empty, "opened": opened},
    )

    # From outside, only the bytes read can be seen. Finding each session's last row takes a page or two of it.
    seconds, size = _ready(bench, "openclaw", database), openclaw_file(database).stat().st_size
    read = _bytes_read(bench.home(), database) - _bytes_read(bench.home(), bench.home())
    yield Row(
        f"Start with {corpora.DATABASE_SESSIONS:,} old sessions in SQLite",
        f"{duration(seconds)}; {read / 1e6:.0f} MB read from a file of {size / 1e6:.0f} MB",
        beside,
        f"≤ {MAX_SECONDS} s",
        seconds <= MAX_SECONDS,
        {"ready_s": seconds, "read_bytes": read, "database_bytes": size},
    )


def _ready(bench: Bench, host: str, source: Path) -> float:
    times = []
    for _ in bench.repeats(5):
        with watching(bench.home(), host, source) as daemon:
            times.append(daemon.ready_after)
    return median(times)


def _transcripts_opened(home: Path, source: Path) -> int:
    """Over a first start and a restart, each until it comes to rest."""
    with Events((source / "projects").iterdir(), OPENED) as events:
        corpora.transcripts(source)[0].read_bytes()
        if all(mask & IS_FOLDER for mask in events.take()):
            raise BenchError(f"{source}: this file system does not report opened files")
        opened = 0
        for _ in range(2):
            with watching(home, "claude-code", source) as daemon:
                daemon.await_quiet()
            opened += sum(not mask & IS_FOLDER for mask in events.take())
        return opened


def _bytes_read(home: Path, source: Path) -> int:
    with watching(home, "openclaw", source) as daemon:
        daemon.await_quiet()
        return daemon.bytes_read()
