"""How things stand, from the config, the daemon's state and a look at each source. It works with the daemon down."""

import os
import sqlite3
import time
from contextlib import closing, suppress
from dataclasses import dataclass, field
from pathlib import Path

from canvasd import config
from canvasd.daemon.feed import describe_failure
from canvasd.daemon.instance import running_pid
from canvasd.daemon.state import Key, State, state_path
from canvasd.daemon.switch import USUAL_PLACES, source_key
from canvasd.daemon.tree import mark_of
from canvasd.model.account import timestamp
from canvasd.model.record import Health
from canvasd.model.source import Source
from canvasd.model.status import SourceStatus, Status
from canvasd.pipeline.history import health_warning
from canvasd.pipeline.sources import FoundSession, active_sources, catalogue
from canvasd.receipts.layout import FOLDER_NAME
from canvasd.stores.paths import printable

RECENT_SECONDS = 24 * 3600  # older trouble is still counted, but no longer fails the check
SAMPLED_SESSIONS = 3
SAMPLE_SECONDS = 0.3
SAVE_ALLOWANCE = 35  # a running daemon saves its cursors lazily


@dataclass(slots=True)
class _Memory:
    """What the daemon's state says."""

    since: dict[str, float] = field(default_factory=dict)
    errors: dict[str, list[str]] = field(default_factory=dict)
    healths: dict[str, list[tuple[str, float, Health]]] = field(default_factory=dict)
    marks: dict[Key, str] = field(default_factory=dict)


def current_status(path: Path) -> Status:
    pid = running_pid(path)
    status = Status(printable(str(path)), configured=os.path.lexists(path), running=pid is not None, pid=pid)
    try:
        settings = config.load(path)
    except config.ConfigError as error:
        status.paused = status.running
        status.problems += error.problems
        return status
    status.enabled, status.output_dir = settings.enabled, printable(str(settings.output_dir))
    status.warnings += settings.warnings
    sources = active_sources(settings)
    memory = _recall(status, state_path(path), sources)
    status.sources = [_source_status(source, memory, status) for source in sources]
    status.problems += [problem for source in status.sources for problem in source.problems]
    if status.enabled and not status.running:
        status.problems.append("canvasd is enabled but not running; run `canvasd service install`, or `canvasd watch`")
    if not any(source.found for source in status.sources):
        status.warnings.append("no agent's transcripts were found yet; check [[sources]] in the config")
    with suppress(OSError):
        names = [name for name in os.listdir(settings.output_dir) if FOLDER_NAME.fullmatch(name)]
        status.receipts, status.last_receipt = len(names), max(names, default=None)
    return status


def _recall(status: Status, path: Path, sources: list[Source]) -> _Memory:
    memory = _Memory()
    if not os.path.exists(path):
        return memory
    try:
        with closing(State(path)) as state:
            memory.since = state.sources()
            report = (state.fact("report") if status.running else None) or {}
            counts, bugs = state.run_counts(), state.fact("bugs") or ()
            for name in map(source_key, sources):
                memory.healths[name] = state.healths(name)
                memory.marks |= state.marks(name)
    except (OSError, sqlite3.Error) as error:
        status.problems.append(f"{path}: {error}; the daemon sets a damaged state aside when it starts")
        return memory
    status.problems += [problem for problem, when in bugs if when > time.time() - RECENT_SECONDS]
    memory.errors = report.get("errors", {})
    if report.get("watching") is False:
        status.warnings.append("file events are not working, so receipts may take a few seconds")
    if status.enabled and memory.since:
        status.enabled_since = timestamp(min(memory.since.values()))
    for reason, written, count, last in counts:
        if not written and reason != "before_enabled":
            status.skips[reason] = count
        if reason == "build_failed" and last > time.time() - RECENT_SECONDS:
            status.problems.append(
                f"build_failed: the builder failed on {count} run(s); see the log, mend or remove any `command` "
                "in the config, and then run `canvasd scan`"
            )
    return memory


def _source_status(source: Source, memory: _Memory, overall: Status) -> SourceStatus:
    name, now = source_key(source), time.time()
    status = SourceStatus(source.host, printable(str(source.path)), found=os.path.isdir(source.path))
    healths = {path: (saved_at, health) for path, saved_at, health in memory.healths.get(name, ())}
    counted = [health for _, _, health in memory.healths.get(name, ())]
    drifted = {
        path: health
        for path, saved_at, health in memory.healths.get(name, ())
        if health.drifted and saved_at > now - RECENT_SECONDS
    }
    with closing(catalogue([source])) as found:
        problems = [*found.problems, *memory.errors.get(name, ())]
        status.sessions = len(found.found)
        newest = sorted(found.found, key=lambda session: -session.modified)
        status.last_activity = timestamp(max(newest[0].modified, 0)) if newest else None
        for session in newest[:SAMPLED_SESSIONS] if overall.enabled else ():
            path = printable(session.stream.path)
            try:
                health = _sample(session)
            except FileNotFoundError:
                continue
            except Exception as error:
                problems.append(describe_failure(session.stream, error))
                continue
            if health and health.drifted and session.modified > now - RECENT_SECONDS:
                drifted[path] = health
            if health and path not in healths:
                counted.append(health)
        since = memory.since.get(name, memory.since.get(USUAL_PLACES))
        if overall.enabled and since is not None:
            until = now - SAVE_ALLOWANCE * overall.running
            behind = [
                session
                for session in newest
                if since <= session.modified <= until and _is_behind(name, session, memory)
            ]
            status.behind, status.lag_seconds = len(behind), round(now - behind[-1].modified) if behind else 0
    status.unreadable = sum(health.unreadable for health in counted)
    status.unknown = sum(health.unknown for health in counted)
    problems += [f"{path}: {health_warning(health)}" for path, health in drifted.items()]
    status.problems = [f"{source.host}: {problem}" for problem in dict.fromkeys(problems)]
    return status


def _sample(session: FoundSession) -> Health | None:
    """None for a session too long to read here and now; the daemon's own count covers it."""
    reader, deadline = session.stream.reader(), time.monotonic() + SAMPLE_SECONDS
    with closing(reader.read(session.stream, to_end=True)) as reading:
        if any(time.monotonic() > deadline for _ in reading):
            return None
    return reader.health


def _is_behind(source: str, session: FoundSession, memory: _Memory) -> bool:
    stream = session.stream
    saved = memory.marks.get(Key(source, printable(stream.path), stream.session or ""))
    try:
        return saved != (session.mark or str(mark_of(os.stat(stream.path))))
    except OSError:
        return False
