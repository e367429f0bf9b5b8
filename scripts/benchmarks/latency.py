"""From the write or commit of a run's end marker to its receipt's folder appearing.

Every sample follows about four quiet seconds, so that it finds the daemon asleep. To get enough of them,
several daemons, each with its own store, take turns.
"""

import math
import os
import random
import shutil
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, closing
from pathlib import Path
from statistics import median
from typing import NamedTuple

from benchmarks import corpora, peer
from benchmarks.harness import Bench, Daemon, Service, watching
from benchmarks.inotify import MOVED_IN, Events, await_receipt
from benchmarks.report import Row, duration
from benchmarks.sessions import ClaudeSession, OpenClawSession, Session, openclaw_database

DAEMONS_PER_STORE = 5
JSONL, SQLITE = "JSONL", "SQLite"
OPEN, WHOLE = "the prompt came earlier", "a whole run lands in an idle daemon"


class Subject(NamedTuple):
    store: str
    session: Session
    daemon: Daemon
    arrivals: Events

    def sample(self) -> float:
        self.session.end()
        if self.arrivals.take():
            raise self.daemon.failure("wrote a receipt before the run had ended")
        written = self.session.flush()
        return await_receipt(self.arrivals, self.daemon) - written


def rows(bench: Bench) -> Iterator[Row]:
    samples: dict[tuple[str, str], list[float]] = defaultdict(list)
    peer_samples, pauses = [], random.Random(0)
    with ExitStack() as stack:
        if bench.with_peer:
            peer_home = bench.home()
            peer_session = _claude_session(peer_home / "host")
            server = stack.enter_context(peer.serving(peer_home, peer_home / "host"))
        subjects = [_subject(stack, bench.home(), store) for store in (JSONL, SQLITE) * DAEMONS_PER_STORE]
        os.sync()
        time.sleep(4)
        for _ in bench.repeats(10, quick=2):
            for case in (WHOLE, OPEN):
                for subject in subjects:
                    time.sleep(pauses.uniform(0.33, 0.46))  # uneven, so as not to fall into step with its timer
                    if case == WHOLE:
                        subject.session.begin(handoff=True)
                    samples[subject.store, case].append(subject.sample())
                    if case == WHOLE:
                        subject.session.begin(handoff=True)
                        subject.session.flush()
            if bench.with_peer:  # only once a round, since it keeps its syncs 5 s apart
                peer_samples.append(_peer_sample(server, peer_home, peer_session))
    for store in (JSONL, SQLITE):
        for case in (OPEN, WHOLE):
            yield _row(f"Run end to receipt, {store}: {case}", case, samples[store, case], peer_samples)


def _row(measure: str, case: str, samples: list[float], peer_samples: list[float]) -> Row:
    typical, p99 = median(samples), sorted(samples)[math.ceil(0.99 * len(samples)) - 1]
    theirs = median(peer_samples) if peer_samples else None
    if case == WHOLE:
        target, met = "≤ 1 s", p99 <= 1
    else:
        target = f"median ≤ 1/10 of the peer's{f' ({duration(theirs / 10)})' if theirs else ''}; p99 ≤ 200 ms"
        met = p99 <= 0.2 and (typical <= theirs / 10 if theirs else None)
    return Row(
        measure,
        f"median {duration(typical)}, p99 {duration(p99)} ({len(samples)} runs)",
        f"peer, JSONL: median {duration(theirs)}" if theirs else "",
        target,
        met,
        {"median_s": typical, "p99_s": p99, "samples_s": samples, "peer_samples_s": peer_samples},
    )


def _subject(stack: ExitStack, home: Path, store: str) -> Subject:
    source = home / "host"
    session: Session
    if store == JSONL:
        session = _claude_session(source)
    else:
        shutil.copytree(corpora.database(), source)
        session = OpenClawSession(stack.enter_context(closing(openclaw_database(source))), "live")
        session.run()
        session.flush()
    daemon = stack.enter_context(watching(home, "claude-code" if store == JSONL else "openclaw", source))
    return Subject(store, session, daemon, stack.enter_context(Events([home / "out"], MOVED_IN)))


def _claude_session(source: Path) -> ClaudeSession:
    shutil.copytree(corpora.many(1000), source)
    session = ClaudeSession(source / "projects/-srv-shop-0", "live")
    session.run()
    session.flush()
    return session


def _peer_sample(server: Service, home: Path, session: ClaudeSession) -> float:
    before = peer.messages(home, session.id)
    session.run(handoff=True)
    written = session.flush()
    while peer.messages(home, session.id) == before:
        if time.perf_counter() > written + 60:
            raise server.failure("did not index a new run")
        time.sleep(0.005)
    return time.perf_counter() - written
