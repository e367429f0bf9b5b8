"""CPU time of the commands that read transcripts, when there is much history and little of it is new."""

import shutil
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks import corpora
from benchmarks.harness import Bench, BenchError, Timed, canvasd, middle, scan
from benchmarks.report import Row, duration, within
from benchmarks.sessions import ClaudeSession

SESSIONS = 10_000
MAX_MB = 150
MAX_SECONDS = 0.4


def rows(bench: Bench) -> Iterator[Row]:
    for runs in (4000, 40_000)[: 1 if bench.quick else 2]:
        yield _one_new_run(bench, corpora.transcripts(corpora.one(runs, 20_000))[0])
    yield from _a_year(bench)
    yield _verify(bench)
    yield _interleaved(bench)


def _again(bench: Bench, home: Path, *arguments: str | Path) -> Timed:
    return middle(canvasd(home, *arguments) for _ in bench.repeats(5, quick=3))


def _one_new_run(bench: Bench, history: Path) -> Row:
    home, costs = bench.home(), []
    session = ClaudeSession(home / ".claude/projects/-srv-shop-0", "live", time.time() - 3600)
    session.id = history.stem
    shutil.copy(history, session.path)
    first = canvasd(home, "digest")
    for _ in bench.repeats(5, quick=3):
        session.run()
        session.flush()
        costs.append(canvasd(home, "digest"))
    if b"Totals" not in costs[0].output:
        raise BenchError("the digest does not show the new run")
    measure = f"`digest`, one new run in a {history.stat().st_size / 1e6:,.0f} MB session"
    return within(measure, middle(costs).cpu, MAX_SECONDS, f"first call: {duration(first.cpu)}")


def _a_year(bench: Bench) -> Iterator[Row]:
    home = bench.home()
    corpora.last_year(home / ".claude", SESSIONS)
    (home / ".config/canvasd").mkdir(parents=True)
    (home / ".config/canvasd/config.toml").write_text("[symbolicCanvas.autoBuild]\nenabled = true\n")
    first, again = canvasd(home, "scan"), _again(bench, home, "scan")
    yield within(f"`scan` with nothing new, {SESSIONS:,} sessions", again.cpu, 1, f"first call: {duration(first.cpu)}")
    first, again = canvasd(home, "digest", "--since", "52w"), _again(bench, home, "digest", "--since", "52w")
    if again.output.splitlines()[1:] != first.output.splitlines()[1:] or again.output.count(b"Totals") < SESSIONS:
        raise BenchError("the digest of a year lacks sessions, or the index changed it")
    yield Row(
        f"`digest --since 52w`, {SESSIONS:,} sessions",
        f"{duration(again.cpu)}, {again.peak_mb:.0f} MB",
        f"first call: {duration(first.cpu)}",
        f"≤ 2.5 s; {MAX_MB} MB",
        again.cpu <= 2.5 and again.peak_mb <= MAX_MB,
        {"seconds": again.cpu, "peak_mb": again.peak_mb},
    )
    yield within("`digest` for the last day among them", _again(bench, home, "digest").cpu, MAX_SECONDS)
    for text, is_there in (("zebra crossing", False), ("handoff for tomorrow", True)):
        first, again = canvasd(home, "search", text), _again(bench, home, "search", text)
        if (b"Totals" in again.output) != is_there:
            raise BenchError(f"a search for {text!r} printed {again.output[:200]!r}")
        measure = f"`search` among them, for text that {'one in ten' if is_there else 'none'} holds"
        yield within(measure, again.cpu, MAX_SECONDS, f"first call: {duration(first.cpu)}")


def _verify(bench: Bench) -> Row:
    """The sessions take turns, so that receipts which follow each other lie in different ones."""
    home = bench.home()
    sessions = [ClaudeSession(home / ".claude/projects/-srv-shop", str(at), 1e9 + at / 10) for at in range(10)]
    for session in sessions:
        for _ in range(40):
            session.run(read_bytes=20_000)
        session.flush()
    scan(home, home / ".claude", "--mode", "always", "--min-messages", "1")
    intact = _again(bench, home, "verify", "--dir", home / "out")
    for session in sessions:
        session.path.write_bytes(b'{"type": "summary", "summary": "Rounding"}\n' + session.path.read_bytes())
    moved = _again(bench, home, "verify", "--dir", home / "out")
    if b"moved" not in moved.output:
        raise BenchError("verify found no record moved")
    measure = f"`verify`, {len(list(home.glob('out/[0-9]*')))} receipts over ten rewritten sessions"
    return _ratio(measure, moved.cpu, "intact", intact.cpu, 3)


def _interleaved(bench: Bench) -> Row:
    mixed, apart = (
        _again(bench, bench.home(), "explain", "--json", corpora.hermes(bench.home(), 1000, interleaved=interleaved))
        for interleaved in (True, False)
    )
    return _ratio("`explain`, 1,000 Hermes sessions with interleaved rows", mixed.cpu, "contiguous", apart.cpu, 1.5)


def _ratio(measure: str, seconds: float, other: str, base: float, most: float) -> Row:
    return Row(
        measure,
        f"{duration(seconds)}, {seconds / base:.1f} times",
        f"{other}: {duration(base)}",
        f"≤ {most} times",
        seconds <= most * base,
        {"seconds": seconds, "base_seconds": base},
    )
