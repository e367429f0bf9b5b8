"""How things stand, from the config, the daemon's state and a look at each source. It works with the daemon down."""

import os
import sqlite3
import time
from contextlib import closing, suppress
from pathlib import Path

from msgspec import Struct

from canvasd import config
from canvasd.daemon.feed import describe_failure
from canvasd.daemon.instance import Report, read_report, running_pid, state_path
from canvasd.daemon.ledger import BEFORE_ENABLED, DATED_BEFORE
from canvasd.daemon.state import Key, State, is_damage
from canvasd.daemon.suspects import SET_ASIDE, deaths
from canvasd.daemon.switch import USUAL_PLACES, source_key
from canvasd.model.account import timestamp
from canvasd.model.policy import Source
from canvasd.model.record import Health
from canvasd.model.status import SourceStatus, Status
from canvasd.pipeline.history import health_warning
from canvasd.pipeline.publisher import BUILD_FAILED
from canvasd.pipeline.snapshot import flavour_of
from canvasd.pipeline.sources import FoundSession, active_sources, catalogue
from canvasd.receipts.layout import FOLDER_NAME, newest_first
from canvasd.stores.paths import actual, printable

RECENT_SECONDS = 24 * 3600  # older trouble is still counted, but no longer fails the check
SAMPLED_SESSIONS = 3
SAMPLE_SECONDS = 0.3
SAVE_ALLOWANCE = 35  # a running daemon saves its cursors lazily


class _Memory(Struct):
    """What the daemon's state says."""

    since: dict[str, float] = {}
    healths: dict[Key, tuple[float, Health]] = {}
    marks: dict[Key, str] = {}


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
    report = read_report(state_path(path)) if status.running else Report()
    if status.enabled:
        _check_daemon(status, settings, report)
    sources = active_sources(settings)
    memory = _read_state(status, settings, sources)
    status.sources = [_source_status(source, memory, report, status) for source in sources]
    status.problems += [problem for source in status.sources for problem in source.problems]
    if status.enabled and not status.running:
        status.problems.append("canvasd is enabled but not running; run `canvasd service install`, or `canvasd watch`")
    if not any(source.found for source in status.sources):
        status.warnings.append("no agent's transcripts were found yet; check [[sources]] in the config")
    with suppress(OSError):
        names = newest_first(settings.output_dir, filter(FOLDER_NAME.fullmatch, os.listdir(settings.output_dir)))
        status.receipts, status.last_receipt = len(names), names[0] if names else None
    return status


def _check_daemon(status: Status, settings: config.Config, report: Report) -> None:
    """Folders are checked here too, since the daemon meets an obstacle only when it has something to write."""
    if report.problem:
        status.paused = True
        status.problems.append(report.problem)
    elif why := _why_unwritable(folder := state_path(settings.path).parent):
        status.problems.append(f"{printable(str(folder))}: the daemon cannot save its state: {why}")
    is_reported = any(str(status.output_dir) in error for errors in report.errors.values() for error in errors)
    if not is_reported and (why := _why_unwritable(settings.output_dir)):
        status.problems.append(f"{status.output_dir}: cannot write receipts: {why}")
    if status.pid and _is_suspended(status.pid):
        status.problems.append(f"the daemon is suspended; resume it with `kill -CONT {status.pid}`")
    if report.alerts:
        status.problems.append(f"an alert was not sent, and will be tried again: {report.alerts}")
    if not report.watching:
        status.warnings.append("file events are not working, so receipts may take a few seconds")


def _why_unwritable(folder: Path) -> str | None:
    """The cause and the fix. A folder that does not exist yet is judged by the nearest one that does."""
    nearest = next(place for place in (folder, *folder.parents) if os.path.lexists(place))
    if not os.path.isdir(nearest):
        return f"{nearest} is not a folder; move it away, or mend the link"
    if not os.access(nearest, os.W_OK | os.X_OK):
        return f"{nearest} is read-only; make it writable"
    disk = os.statvfs(nearest)
    free_blocks = disk.f_bfree if os.geteuid() == 0 else disk.f_bavail
    if (disk.f_blocks and not free_blocks) or (disk.f_files and not disk.f_ffree):
        return "its disk is full; free some space"
    return None


def _is_suspended(pid: int) -> bool:
    with suppress(OSError):
        return b"\nState:\tT" in Path(f"/proc/{pid}/status").read_bytes()
    return False


def _read_state(status: Status, settings: config.Config, sources: list[Source]) -> _Memory:
    memory, path, lately = _Memory(), state_path(settings.path), time.time() - RECENT_SECONDS
    if not os.path.exists(path):
        return memory
    try:
        with closing(State(path)) as state:
            memory.since, counts, troubles = state.sources(), state.run_counts(), state.troubles()
            for name in map(source_key, sources):
                memory.healths |= {key: (saved_at, health) for key, saved_at, health in state.healths(name)}
                memory.marks |= state.marks(name)
    except (OSError, sqlite3.Error) as error:
        damaged = isinstance(error, sqlite3.Error) and is_damage(error)
        fix = "the daemon sets a damaged state aside when it starts" if damaged else "check that disk and folder"
        status.problems.append(f"{path}: {error}; {fix}")
        return memory
    if status.enabled and memory.since:
        status.enabled_since = timestamp(min(memory.since.values()))
    # Another release, or other patterns, may have mended it.
    flavour = flavour_of(settings.policy)
    status.problems += [problem for problem, under, when in troubles if under == flavour and when > lately]
    for reason, written, count, last in counts:
        if not written and reason != BEFORE_ENABLED:
            status.skips[reason] = count
        if reason == BUILD_FAILED and last > lately:
            fix = "see the log, mend or remove any `command` in the config, and then run `canvasd scan`"
            status.problems.append(f"{reason}: the builder failed on {count} run(s); {fix}")
        if reason == DATED_BEFORE and last > lately:
            status.warnings.append(
                f"{reason}: {count} run(s) arrived with dates from before canvasd was enabled, and were taken for "
                "history; if they are new, mend their writer's clock or time zone, and run `canvasd scan`"
            )
    return memory


def _source_status(source: Source, memory: _Memory, report: Report, overall: Status) -> SourceStatus:
    name, now = source_key(source), time.time()
    status = SourceStatus(source.host, printable(str(source.path)), found=os.path.isdir(source.path))
    state = state_path(Path(actual(overall.config)))
    deadly = (key for key, count in deaths(state).items() if count >= SET_ASIDE)
    aside = [key for key in deadly if key.source == name and os.path.lexists(actual(key.path))]
    healths = {key: dated for key, dated in memory.healths.items() if key.source == name}
    with closing(catalogue([source])) as found:
        problems = [*found.problems, *report.errors.get(name, ())]
        overall.warnings += [f"{source.host}: {warning}" for warning in found.warnings]
        newest = sorted(found.found, key=lambda session: -session.modified)
        for session in newest[:SAMPLED_SESSIONS] if overall.enabled else ():
            try:
                if _key(name, session) not in aside and (health := _sample(session)):
                    healths[_key(name, session)] = (session.modified, health)
            except FileNotFoundError:
                continue
            except Exception as error:
                problems.append(describe_failure(session.stream, error))
    status.sessions = len(newest)
    status.last_activity = timestamp(max(newest[0].modified, 0)) if newest else None
    since = memory.since.get(name, memory.since.get(USUAL_PLACES))
    if overall.enabled and since is not None:
        until = now - SAVE_ALLOWANCE * overall.running
        due = [one for one in newest if since <= one.modified <= until]
        behind = [one for one in due if memory.marks.get(_key(name, one)) != one.mark]
        status.behind, status.lag_seconds = len(behind), round(now - behind[-1].modified) if behind else 0
    for key, (when, health) in healths.items():
        status.unreadable += health.unreadable
        status.unknown += health.unknown
        status.unread_calls += health.unread_calls
        if health.drifted and when > now - RECENT_SECONDS:
            problems.append(f"{key.where}: {health_warning(health)}")
        if health.unread_calls and when > now - RECENT_SECONDS:
            cause = f"{health.unread_calls} tool call(s) could not be understood"
            overall.warnings.append(f"{source.host}: {key.where}: {cause}, so its receipts may lack work")
    problems += [
        f"{key.where}: set aside, since the daemon died twice while reading it; other sessions go on. Each restart "
        f"tries it again. To force it back, stop the daemon and delete {state.with_suffix('.suspects')}"
        for key in aside
    ]
    status.problems = [f"{source.host}: {problem}" for problem in dict.fromkeys(problems)]
    return status


def _sample(session: FoundSession) -> Health | None:
    """None for a session too long to read here and now; the daemon's own count covers it."""
    reader, deadline = session.stream.reader(), time.monotonic() + SAMPLE_SECONDS
    with closing(reader.read(session.stream, to_end=True)) as reading:
        if any(time.monotonic() > deadline for _ in reading):
            return None
    return reader.health


def _key(source: str, session: FoundSession) -> Key:
    return Key(source, printable(session.stream.path), session.stream.session)
