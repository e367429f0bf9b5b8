"""The daemon's CPU time from an edit of `minMessages` to its next receipt in a long session."""

import os
import shutil
from collections.abc import Iterator

from benchmarks import corpora
from benchmarks.harness import PATIENCE, Bench, watching
from benchmarks.inotify import MOVED_IN, Events, await_receipt
from benchmarks.report import Row, duration
from benchmarks.sessions import ClaudeSession

MAX_SECONDS = 0.5


def rows(bench: Bench) -> Iterator[Row]:
    home = bench.home()
    history = corpora.transcripts(corpora.one(4000, 20_000))[0]
    session = ClaudeSession(home / "host/projects/-srv-shop-0", "live")
    session.id = history.stem
    shutil.copy2(history, session.path)
    config, draft = home / "config.toml", home / "config.new"
    with watching(home, "claude-code", home / "host") as daemon, Events([home / "out"], MOVED_IN) as arrivals:

        def next_receipt() -> None:
            session.run(handoff=True)
            session.flush()
            await_receipt(arrivals, daemon, PATIENCE)
            daemon.await_quiet(1.5)

        start = daemon.cpu()
        next_receipt()
        before_edit = daemon.cpu()
        draft.write_text(config.read_text().replace("enabled = true", "enabled = true\nminMessages = 6"))
        os.replace(draft, config)
        daemon.await_quiet(1.5)
        next_receipt()
        cost = daemon.cpu() - before_edit
        if daemon.log.read_text().count("config.loaded") != 2:
            raise daemon.failure("did not follow the edit")
    yield Row(
        f"The next receipt in a {history.stat().st_size / 1e6:.0f} MB session after `minMessages` is edited",
        f"{duration(cost)} of CPU",
        f"reading it the first time: {duration(before_edit - start)}",
        f"≤ {duration(MAX_SECONDS)}",
        cost <= MAX_SECONDS,
        {"cpu_s": cost, "first_cpu_s": before_edit - start},
    )
