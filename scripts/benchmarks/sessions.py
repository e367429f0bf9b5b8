"""Invented sessions, written as Claude Code, OpenClaw and Hermes write theirs."""

import os
import random
import sqlite3
import time
import uuid
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

import orjson
import zstandard

LONG_AGO = 1_750_000_000.0
CWD = "/srv/shop"

_WORDS = "order total cart price tax line item round return value self none import class for in if else".split()  # noqa: SIM905
_SOURCE = "".join(random.Random(0).choices([f"{word}{gap}" for word in _WORDS for gap in " _\n(."], k=60_000))

SCHEMA = """
PRAGMA journal_mode = WAL;
CREATE TABLE IF NOT EXISTS session_windows (
  session_id TEXT PRIMARY KEY, session_key TEXT NOT NULL, spawned_by TEXT, created_at INTEGER NOT NULL);
CREATE TABLE IF NOT EXISTS transcript_rewrite_watermarks (session_id TEXT PRIMARY KEY, generation TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS transcript_events (
  session_id TEXT, seq INTEGER, event_json TEXT, created_at INTEGER, event_zstd BLOB, PRIMARY KEY (session_id, seq));
CREATE TABLE IF NOT EXISTS trajectory_runtime_events (
  session_id TEXT, seq INTEGER, run_id TEXT, event_json TEXT, created_at INTEGER, PRIMARY KEY (session_id, seq));
"""
HERMES_SCHEMA = """
CREATE TABLE sessions (id TEXT PRIMARY KEY);
CREATE TABLE messages (
  id INTEGER PRIMARY KEY, session_id TEXT, role, content, tool_calls, tool_call_id, finish_reason, timestamp REAL);
CREATE INDEX by_session ON messages (session_id, timestamp);
"""


class Step(NamedTuple):
    tool: str
    arguments: dict[str, str]
    output: str


class Session:
    """A run is `begin`, then `end`. Nothing reaches the store before `flush`."""

    def __init__(self, seed: str, began: float | None) -> None:
        """Without `began`, it is happening now."""
        self._random = random.Random(seed)
        self._clock = began
        self._runs, self._handoff = 0, False
        self.id = self._new_id()

    def begin(self, *, handoff: bool = False, read_bytes: int = 2000) -> None:
        """A prompt, a read, an edit and a test run. A handoff earns a receipt."""
        self._runs, self._handoff = self._runs + 1, handoff
        path, at = f"{CWD}/cart/part_{self._runs % 40}.py", self._random.randrange(30_000)
        self._prompt("Write a handoff for tomorrow." if handoff else f"Totals in {path} are off by a cent. Why?")
        self._step(Step("read", {"path": path}, _SOURCE[at : at + read_bytes]))
        self._step(Step("edit", {"path": path}, "Updated."))
        self._step(Step("exec", {"command": "pytest -q tests/cart"}, "............\n12 passed in 0.41s"))

    def end(self) -> None:
        """The reply and the host's end marker."""
        self._reply(
            "Handoff for tomorrow\n\nDone: the rounding fix; the tests pass.\nNext step: open the PR."
            if self._handoff
            else "Totals now round half up. Should the tax lines round the same way?"
        )

    def run(self, *, handoff: bool = False, read_bytes: int = 2000) -> None:
        self.begin(handoff=handoff, read_bytes=read_bytes)
        self.end()

    def flush(self) -> float:
        """Write it all. Returns the moment just before the write or the commit."""
        raise NotImplementedError

    def _prompt(self, text: str) -> None:
        raise NotImplementedError

    def _step(self, step: Step) -> None:
        raise NotImplementedError

    def _reply(self, text: str) -> None:
        raise NotImplementedError

    def _new_id(self) -> str:
        return str(uuid.UUID(int=self._random.getrandbits(128), version=4))

    def _now(self) -> tuple[str, int]:
        if self._clock:
            self._clock += 1
        seconds = self._clock or time.time()
        text = datetime.fromtimestamp(seconds, UTC).isoformat(timespec="milliseconds")
        return text.replace("+00:00", "Z"), int(seconds * 1000)


class ClaudeSession(Session):
    def __init__(self, project: Path, seed: str, began: float | None = None) -> None:
        super().__init__(seed, began)
        project.mkdir(parents=True, exist_ok=True)
        self.path = project / f"{self.id}.jsonl"
        self._lines: list[bytes] = []
        self._parent: str | None = None

    def flush(self) -> float:
        data, self._lines = b"".join(self._lines), []
        with self.path.open("ab") as file:
            moment = time.perf_counter()
            file.write(data)
        if self._clock:
            os.utime(self.path, (self._clock, self._clock))
        return moment

    def _prompt(self, text: str) -> None:
        self._add("user", message={"role": "user", "content": text})

    def _step(self, step: Step) -> None:
        call, name = f"toolu_{self._new_id()}", {"read": "Read", "edit": "Edit", "exec": "Bash"}[step.tool]
        arguments = {"file_path" if key == "path" else key: value for key, value in step.arguments.items()}
        self._assistant({"type": "tool_use", "id": call, "name": name, "input": arguments}, "tool_use")
        result = {"type": "tool_result", "tool_use_id": call, "content": step.output, "is_error": False}
        self._add("user", message={"role": "user", "content": [result]})

    def _reply(self, text: str) -> None:
        self._assistant({"type": "text", "text": text}, "end_turn")
        self._add("system", subtype="turn_duration", durationMs=4000)

    def _assistant(self, block: dict[str, Any], stop: str) -> None:
        message = {"id": f"msg_{self._new_id()}", "role": "assistant", "model": "mock", "stop_reason": stop}
        self._add("assistant", message=message | {"content": [block]})

    def _add(self, kind: str, **fields: object) -> None:
        parent, self._parent = self._parent, self._new_id()
        record = {"parentUuid": parent, "isSidechain": False, "type": kind, **fields, "uuid": self._parent}
        record |= {"timestamp": self._now()[0], "cwd": CWD, "sessionId": self.id, "gitBranch": "main"}
        self._lines.append(orjson.dumps(record) + b"\n")


def hermes_run(number: int) -> list[tuple[str | None, ...]]:
    call = {"id": f"call_{number}", "function": {"name": "terminal", "arguments": '{"command": "pytest -q"}'}}
    return [
        ("user", f"Totals in part {number} are off by a cent. Why?", None, None, None),
        ("assistant", "", orjson.dumps([call]).decode(), None, "tool_calls"),
        ("tool", '{"output": "12 passed in 0.41s", "exit_code": 0}', None, f"call_{number}", None),
        ("assistant", "Totals now round half up.", None, None, "stop"),
    ]


def openclaw_file(home: Path) -> Path:
    return home / "agents/main/agent/openclaw-agent.sqlite"


def openclaw_database(home: Path) -> sqlite3.Connection:
    path = openclaw_file(home)
    path.parent.mkdir(parents=True, exist_ok=True)
    database = sqlite3.connect(path)
    database.executescript(f"{SCHEMA} PRAGMA synchronous = NORMAL;")
    return database


class OpenClawSession(Session):
    _compressor = zstandard.ZstdCompressor()

    def __init__(self, database: sqlite3.Connection, seed: str, began: float | None = None) -> None:
        super().__init__(seed, began)
        self._database = database
        self._seq = self._marker_seq = 0
        self._run_id = ""
        self._parent: str | None = None
        window = (self.id, f"agent:main:telegram:group:{seed}", self._now()[1])
        database.execute("INSERT INTO session_windows VALUES (?, ?, NULL, ?)", window)
        database.execute("INSERT INTO transcript_rewrite_watermarks VALUES (?, ?)", (self.id, self._new_id()))
        self._add({"type": "session", "version": 4, "id": self.id, "cwd": CWD})

    def flush(self) -> float:
        moment = time.perf_counter()
        self._database.commit()
        return moment

    def _prompt(self, text: str) -> None:
        self._run_id = self._new_id()
        self._message(role="user", content=text)
        self._marker("session.started", trigger="user")

    def _step(self, step: Step) -> None:
        call = f"call_{self._new_id()}"
        block = {"type": "toolCall", "id": call, "name": step.tool, "arguments": step.arguments}
        self._message(role="assistant", content=[block], stopReason="toolUse", provider="mock")
        details = {"status": "completed", "exitCode": 0} if step.tool == "exec" else {}
        content = [{"type": "text", "text": step.output}]
        self._message(role="toolResult", toolCallId=call, toolName=step.tool, content=content, details=details)

    def _reply(self, text: str) -> None:
        self._message(role="assistant", content=[{"type": "text", "text": text}], stopReason="stop", provider="mock")
        self._marker("session.ended", status="success", aborted=False, timedOut=False, stopReason="stop")

    def _message(self, **message: object) -> None:
        if message["role"] != "user":
            message["__openclaw"] = {"runId": self._run_id}
        parent, self._parent = self._parent, self._new_id()
        self._add({"type": "message", "id": self._parent, "parentId": parent, "message": message})

    def _add(self, entry: dict[str, object]) -> None:
        stamp, created = self._now()
        data = orjson.dumps(entry | {"timestamp": stamp})
        text, packed = (data.decode(), None) if len(data) < 1024 else (None, self._compressor.compress(data))
        row = (self.id, self._seq, text, created, packed)
        self._database.execute("INSERT INTO transcript_events VALUES (?, ?, ?, ?, ?)", row)
        self._seq += 1

    def _marker(self, kind: str, **data: object) -> None:
        stamp, created = self._now()
        event = orjson.dumps({"type": kind, "ts": stamp, "sessionId": self.id, "runId": self._run_id, "data": data})
        row = (self.id, self._marker_seq, self._run_id, event.decode(), created)
        self._database.execute("INSERT INTO trajectory_runtime_events VALUES (?, ?, ?, ?, ?)", row)
        self._marker_seq += 1
