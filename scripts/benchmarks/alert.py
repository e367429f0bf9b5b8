"""How soon an alert leaves, and what the inbox costs, with a year's sessions on disk."""

import time
from collections.abc import Iterator
from pathlib import Path

import orjson
import tomli_w

from benchmarks import corpora
from benchmarks.harness import Bench, Daemon, canvasd, middle, watching
from benchmarks.report import Row, duration, within

SESSIONS = 10_000
AFTER, STALLED = 2, 3


def rows(bench: Bench) -> Iterator[Row]:
    home = bench.home()
    corpora.last_year(home / ".claude", SESSIONS)
    (home / "chats").mkdir()
    sent = home / "sent"
    config = {
        "stateDir": str(home),
        "symbolicCanvas": {"autoBuild": {"enabled": True}},
        "sources": [{"host": "claude-code", "path": ".claude"}, {"host": "chat", "path": "chats"}],
        "notify": {"command": ["touch", str(sent)], "afterSeconds": AFTER, "stalledSeconds": STALLED},
    }
    (home / "config.toml").write_text(tomli_w.dumps(config))
    first, *again = (canvasd(home, "--config", "config.toml", "inbox") for _ in bench.repeats(6, quick=4))
    yield within(f"`inbox`, {SESSIONS:,} sessions", middle(again).cpu, 0.4, f"first call: {duration(first.cpu)}")

    asks = [("user", "Migrate the orders table"), ("assistant", "Which database should I migrate?")]
    with watching(home, "claude-code", home / ".claude") as daemon:
        daemon.await_quiet()
        delays = [
            _delay(daemon, home / f"chats/{number}-{len(turns)}.jsonl", turns, sent) - wait
            for number in bench.repeats(5)
            for turns, wait in ((asks, AFTER), (asks[:1], STALLED + AFTER))
        ]
        yield within(f"From due to alert, the slowest of {len(delays)}, {SESSIONS:,} sessions", max(delays), 2)


def _delay(daemon: Daemon, path: Path, turns: list[tuple[str, str]], sent: Path) -> float:
    sent.unlink(missing_ok=True)
    path.write_bytes(
        b"".join(
            orjson.dumps({"role": role, "content": f"{text} ({path.stem})" if role == "user" else text}) + b"\n"
            for role, text in turns
        )
    )
    written = time.time()
    while not sent.exists():
        if time.time() > written + 60:
            raise daemon.failure("sent no alert")
        time.sleep(0.01)
    delay = time.time() - written
    time.sleep(1)
    return delay
