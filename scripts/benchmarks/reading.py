"""CPU time of the commands that read only receipts, with 10,000 of them."""

import json
import shlex
import subprocess
import time
from collections.abc import Iterator
from datetime import UTC, datetime
from hashlib import sha256
from importlib.util import find_spec
from itertools import cycle
from pathlib import Path

from benchmarks import corpora
from benchmarks.harness import CANVASD, Bench, BenchError, canvasd, cpu_seconds, environment, middle, scan
from benchmarks.report import Row, duration, within

RECEIPTS = 10_000
MAX_SECONDS = 0.3
CONFIG = 'stateDir = "~"\n[symbolicCanvas.autoBuild]\noutputDir = "receipts"\n'  # pinned, as `init` does
ABSENT = "zebra crossing"  # the dearest search is one that finds nothing
COMMANDS = (
    ["list"],
    ["show", "last"],
    ["list", "--file", "zebra/crossing.py"],
    ["list", "--commit", "0badc0de"],
    ["list", "--grep", ABSENT],
    ["list", "--grep", "斑馬線"],
)


def rows(bench: Bench) -> Iterator[Row]:
    home, real = bench.home(), corpora.REAL.exists()
    scan(home, corpora.REAL if real else corpora.many(1000))
    _multiply(sorted((home / "out").glob("[0-9]*")), home / "receipts")
    (home / ".config/canvasd").mkdir(parents=True)
    (home / ".config/canvasd/config.toml").write_text(CONFIG)
    among = f"{RECEIPTS:,} receipts of {'real' if real else 'invented'} sessions"
    for arguments in COMMANDS:
        first, again = canvasd(home, *arguments), middle(canvasd(home, *arguments) for _ in bench.repeats(5, quick=3))
        yield within(
            f"`{shlex.join(arguments)}`, {among}", again.cpu, MAX_SECONDS, f"first call: {duration(first.cpu)}"
        )
    if find_spec("mcp"):
        size = (home / ".cache/canvasd/index.sqlite").stat().st_size
        yield within(f"MCP `search`, {among}", _mcp_search(home), MAX_SECONDS, f"the index: {size / 1e6:.0f} MB")


def _multiply(samples: list[Path], output: Path) -> None:
    contents = [{path.relative_to(one): path.read_bytes() for path in one.rglob("*.*")} for one in samples]
    for number, files in zip(range(RECEIPTS), cycle(contents)):
        ended = datetime.fromtimestamp(time.time() - 3000 * number, UTC)
        receipt = json.loads(files[Path("receipt.json")])
        receipt |= {"id": sha256(b"%d" % number).hexdigest()[:12], "ended_at": f"{ended:%Y-%m-%dT%H:%M:%SZ}"}
        folder = output / f"{ended:%Y-%m-%dT%H-%M-%SZ}-{receipt['host']}-{receipt['id']}"
        (folder / "refs").mkdir(parents=True)
        for name, content in (files | {Path("receipt.json"): json.dumps(receipt, indent=2).encode()}).items():
            (folder / name).write_bytes(content)


def _mcp_search(home: Path, calls: int = 5) -> float:
    """For one call to a server that is already up."""
    pipe = subprocess.PIPE
    with subprocess.Popen([*CANVASD, "mcp"], stdin=pipe, stdout=pipe, text=True, env=environment(home)) as server:
        assert server.stdin and server.stdout

        def send(method: str, **fields: object) -> None:
            print(json.dumps({"jsonrpc": "2.0", "method": method, **fields}), file=server.stdin, flush=True)

        client = {"name": "bench", "version": "1"}
        send("initialize", id=0, params={"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client})
        server.stdout.readline()
        send("notifications/initialized")
        before = cpu_seconds(server.pid)
        for number in range(1, calls + 1):
            send("tools/call", id=number, params={"name": "search", "arguments": {"text": ABSENT}})
            if "Untrusted history" not in (reply := server.stdout.readline()):
                raise BenchError(f"MCP's search replied {reply[:300]}")
        return (cpu_seconds(server.pid) - before) / calls
