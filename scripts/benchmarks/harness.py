"""Real processes in scratch homes, and what the kernel says that they cost."""

import os
import re
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import orjson
import tomli_w

ROOT = Path(__file__).resolve().parents[2]
CACHE = ROOT / ".cache/bench"
CANVASD = (sys.executable, "-P", "-m", "canvasd")
PATIENCE = 600.0

Command = Sequence[str | Path]


class BenchError(Exception):
    """A process did not do the work that was to be measured."""


@dataclass(frozen=True, slots=True)
class Bench:
    scratch: Path
    quick: bool
    with_peer: bool

    def home(self) -> Path:
        return Path(tempfile.mkdtemp(prefix="home-", dir=self.scratch))

    def repeats(self, full: int, quick: int = 1) -> range:
        return range(quick if self.quick else full)


class Timed(NamedTuple):
    wall: float
    cpu: float
    peak_mb: float
    output: bytes


def environment(home: Path, **more: str) -> dict[str, str]:
    return {"HOME": str(home), "PATH": os.environ["PATH"], "LANG": "C.UTF-8", "PYTHONPATH": str(ROOT), **more}


def timed(command: Command, home: Path, *, one_core: bool = False, **variables: str) -> Timed:
    """The cost of a whole process, from its start to its exit."""
    if one_core:
        command = ["taskset", "-c", str(max(os.sched_getaffinity(0))), *command]
    Path("/proc/self/clear_refs").write_text("5")  # a child's peak memory starts from ours
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
        started = time.perf_counter()
        process = subprocess.Popen(command, stdout=output, stderr=errors, cwd=home, env=environment(home, **variables))
        _, status, usage = os.wait4(process.pid, 0)
        wall = time.perf_counter() - started
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        errors.seek(0)
        if process.returncode:
            raise BenchError(f"{command} exited {process.returncode}: {errors.read()[-2000:].decode(errors='replace')}")
        return Timed(wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6, output.read())


def canvasd(home: Path, *arguments: str | Path) -> Timed:
    return timed([*CANVASD, *arguments], home)


def cpu_seconds(pid: int) -> float:
    """On a core so far, over all of its threads."""
    total = 0
    for thread in Path(f"/proc/{pid}").glob("task/*"):
        with suppress(FileNotFoundError, ProcessLookupError):
            total += int((thread / "schedstat").read_text().split()[0])
    return total / 1e9


def middle(runs: Iterable[Timed]) -> Timed:
    ordered = sorted(runs)
    return ordered[len(ordered) // 2]


def scan(home: Path, source: Path, *flags: str, one_core: bool = True) -> tuple[Timed, dict[str, Any]]:
    """Backfill into `home/out`. Returns the cost and the command's own summary."""
    os.sync()  # or its syncs would pay for whatever was written before
    cost = timed([*CANVASD, "scan", source, "--out", home / "out", "--json", *flags], home, one_core=one_core)
    summary = orjson.loads(cost.output)
    if not summary["runs"] or summary["problems"]:
        raise BenchError(f"{source}: scan found {summary['runs']} runs, and reports {summary['problems'][:3]}")
    return cost, summary


class Service:
    """A process that stays up."""

    def __init__(self, command: Command, home: Path, **variables: str) -> None:
        self.log = home / "service.log"
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, cwd=home, env=environment(home, **variables)
            )
        self._proc = Path(f"/proc/{self.process.pid}")

    def cpu(self) -> float:
        self.check()
        return cpu_seconds(self.process.pid)

    def memory_mb(self) -> float:
        return self._figure("status", "VmRSS") * 1024 / 1e6

    def bytes_read(self) -> int:
        return self._figure("io", "rchar")

    def await_quiet(self, seconds: float = 1.0) -> None:
        """Wait until it has used under 3 % of a core for `seconds`: its start-up work is over."""
        deadline = time.monotonic() + PATIENCE
        while time.monotonic() < deadline:
            before = self.cpu()
            time.sleep(seconds)
            if self.cpu() - before < 0.03 * seconds:
                return
        raise self.failure("never became idle")

    def check(self) -> None:
        if self.process.poll() is not None:
            raise self.failure(f"exited {self.process.returncode}")

    def failure(self, what: str) -> BenchError:
        return BenchError(f"{self.process.args!r} {what}. Its log ends:\n{self.log.read_text()[-2000:]}")

    def stop(self) -> None:
        self.process.terminate()
        try:
            self.process.wait(30)
        except subprocess.TimeoutExpired:
            self.process.kill()
            self.process.wait()

    def _figure(self, file: str, name: str) -> int:
        return int(re.findall(rf"{name}:\s*(\d+)", (self._proc / file).read_text())[0])


class Daemon(Service):
    ready_after: float


@contextmanager
def watching(home: Path, host: str, source: Path, **notify: object) -> Iterator[Daemon]:
    """`canvasd watch`, enabled and otherwise on its defaults, once it is ready. Receipts go to `home/out`."""
    config = home / "config.toml"
    if not config.exists():
        (home / "out").mkdir()
        auto_build = {"autoBuild": {"enabled": True, "outputDir": "out"}}
        sources = [{"host": host, "path": str(source)}]
        config.write_text(
            tomli_w.dumps({"stateDir": str(home), "symbolicCanvas": auto_build, "sources": sources, "notify": notify})
        )
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as notices:
        notices.bind("")  # the kernel picks a free abstract name
        notices.settimeout(1)
        address, started = "@" + notices.getsockname()[1:].decode(), time.perf_counter()
        daemon = Daemon([*CANVASD, "--config", config, "watch"], home, NOTIFY_SOCKET=address)
        try:
            while not _hears_ready(notices):
                daemon.check()
                if time.perf_counter() > started + PATIENCE:
                    raise daemon.failure("never became ready")
            daemon.ready_after = time.perf_counter() - started
            notices.close()
            yield daemon
            daemon.check()
            if re.search(r'"level": ?"error"|config\.paused', daemon.log.read_text()):
                raise daemon.failure("logged an error")
        finally:
            daemon.stop()


def _hears_ready(notices: socket.socket) -> bool:
    try:
        return b"READY=1" in notices.recv(4096)
    except TimeoutError:
        return False
