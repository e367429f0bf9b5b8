"""What a daemon costs while nothing happens. All of them sit through the same minute, side by side."""

import time
from collections.abc import Iterator
from contextlib import ExitStack

from benchmarks import corpora, peer
from benchmarks.harness import Bench, Service, watching
from benchmarks.report import Row

MAX_MB = 70
MAX_PERCENT, MAX_USUAL_PERCENT = 0.25, 0.1  # of a core


def rows(bench: Bench) -> Iterator[Row]:
    everyday, _ = corpora.everyday()
    usual = f"{len(corpora.transcripts(everyday)):,} sessions"
    cases = {
        usual: ("claude-code", everyday),
        "10,000 sessions": ("claude-code", corpora.many(10_000)),
        f"{corpora.DATABASE_SESSIONS:,} sessions in SQLite": ("openclaw", corpora.database()),
    }
    services: dict[str, Service] = {}
    with ExitStack() as stack:
        if bench.with_peer:
            services["peer"] = stack.enter_context(peer.serving(bench.home(), everyday))
        for name, (host, source) in cases.items():
            services[name] = stack.enter_context(watching(bench.home(), host, source, command=["true"]))
        for service in services.values():
            service.await_quiet(1.5)
        started, before = time.perf_counter(), {name: service.cpu() for name, service in services.items()}
        time.sleep(15 if bench.quick else 60)
        seconds = time.perf_counter() - started
        cpu = {name: 100 * (service.cpu() - before[name]) / seconds for name, service in services.items()}
        memory = {name: service.memory_mb() for name, service in services.items()}
    for name in cases:
        theirs = memory.get("peer") if name == usual else None
        yield Row(
            f"Idle memory, {name}",
            f"{memory[name]:.0f} MB",
            f"peer: {theirs:.0f} MB" if theirs else "",
            f"≤ {MAX_MB} MB",
            memory[name] <= MAX_MB,
            {"mb": memory[name], "peer_mb": theirs},
        )
    for name in cases:
        theirs = cpu.get("peer") if name == usual else None
        most = MAX_USUAL_PERCENT if name == usual else MAX_PERCENT
        yield Row(
            f"Idle CPU, {name}",
            f"{cpu[name]:.3f} % of a core",
            "" if theirs is None else f"peer: {theirs:.3f} %",
            f"≤ {most} %",
            cpu[name] <= most,
            {"percent": cpu[name], "peer_percent": theirs, "window_s": seconds},
        )
