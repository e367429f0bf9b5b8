"""Small invented transcripts in each host's format, and ways to read them."""

import json
import sqlite3
import time
from contextlib import closing
from itertools import count
from pathlib import Path

import zstandard

from canvasd.config import Config
from canvasd.index.file import Index
from canvasd.model.filter import Filter
from canvasd.model.policy import Policy
from canvasd.pipeline.backfill import backfill
from canvasd.pipeline.history import Troubles, explain
from canvasd.pipeline.sources import catalogue
from canvasd.pipeline.workers import Workers
from canvasd.receipts.output import OutputFolder
from tests.rig import HANDOFF, SMALL_TALK, lines, stamp

_numbers = count(1)


def explained(path, **policy):
    with closing(catalogue(paths=[Path(path)])) as found:
        return list(explain(found.since(None), Policy(**policy), Filter(), Troubles()))


def backfill_into(out, found, policy):
    settings = Config(out / "config.toml", True, out, out, policy)
    return backfill(found, OutputFolder(out), settings, None, Workers(), Index(None))


def write(path, records):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(records if isinstance(records, bytes) else lines(records))
    return path


def append(path, records):
    with path.open("ab") as file:
        file.write(records if isinstance(records, bytes) else lines(records))


class Claude:
    @staticmethod
    def record(kind, **fields):
        base = {"parentUuid": None, "type": kind, "uuid": f"u{next(_numbers)}", "timestamp": stamp()}
        return base | {"sessionId": "s1", "cwd": "/work/shop"} | fields

    @classmethod
    def user(cls, text, **fields):
        return cls.record("user", **{"message": {"role": "user", "content": text}, "turnOrigin": "human"} | fields)

    @classmethod
    def assistant(cls, *blocks, stop="end_turn", message_id=None, **fields):
        content = [{"type": "text", "text": block} if isinstance(block, str) else block for block in blocks]
        message = {"id": message_id or f"msg{next(_numbers)}", "content": content, "stop_reason": stop}
        return cls.record("assistant", message=message, **fields)

    @staticmethod
    def bash(call_id, command):
        return {"type": "tool_use", "id": call_id, "name": "Bash", "input": {"command": command}}

    @classmethod
    def result(cls, call_id, content, is_error=False, **fields):
        block = {"type": "tool_result", "tool_use_id": call_id, "content": content, "is_error": is_error}
        return cls.record("user", message={"role": "user", "content": [block]}, **fields)

    @classmethod
    def run(cls, prompt, reply):
        return [cls.user(prompt), cls.assistant(reply), cls.record("system", subtype="turn_duration")]

    @classmethod
    def handoff(cls):
        return cls.run(*SMALL_TALK) + cls.run(*HANDOFF)


class Codex:
    @staticmethod
    def record(kind, **payload):
        return {"timestamp": stamp(), "type": kind, "payload": payload}

    @classmethod
    def meta(cls, thread, **fields):
        return cls.record("session_meta", id=thread, cwd="/work/shop", **fields)

    @classmethod
    def turn(cls, prompt, reply, *work, layout=("items",), turn_id=None):
        turn_id = turn_id or f"turn{next(_numbers)}"

        def message(role, item, text):
            content = [{"type": "text", "text": text}]
            event = cls.record(
                "event_msg", type="item_completed", turn_id=turn_id, item={"type": item, "content": content}
            )
            response = cls.record("response_item", type="message", role=role, content=content)
            return [response] * ("responses" in layout) + [event] * ("items" in layout)

        context = [{"type": "input_text", "text": "<environment_context>\n<cwd>/work</cwd>\n</environment_context>"}]
        return [
            cls.record("event_msg", type="task_started", turn_id=turn_id),
            cls.record("response_item", type="message", role="user", content=context),
            *message("user", "UserMessage", prompt),
            *work,
            *message("assistant", "AgentMessage", reply),
            cls.record("event_msg", type="task_complete", turn_id=turn_id, last_agent_message=reply),
        ]

    @classmethod
    def handoff(cls, **options):
        return cls.turn(*SMALL_TALK, **options) + cls.turn(*HANDOFF, **options)


class OpenClaw:
    @staticmethod
    def header(session="s1"):
        return {"type": "session", "version": 3, "id": session, "timestamp": stamp(), "cwd": "/work/shop"}

    @staticmethod
    def message(role, content, **fields):
        message = {"role": role, "content": content, **fields}
        return {"type": "message", "id": f"e{next(_numbers)}", "timestamp": stamp(), "message": message}

    @classmethod
    def run(cls, prompt, reply):
        return [
            cls.message("user", prompt),
            cls.message("assistant", [{"type": "text", "text": reply}], stopReason="stop"),
        ]

    @classmethod
    def handoff(cls):
        return cls.run(*SMALL_TALK) + cls.run(*HANDOFF)

    @staticmethod
    def marker(kind, run_id, **data):
        return {
            "type": f"session.{kind}",
            "ts": stamp(),
            "sessionKey": "agent:main:main",
            "runId": run_id,
            "data": data,
        }

    @staticmethod
    def database(home, entries, session="s1"):
        """Entries may be records, or bytes that stand as a compressed row."""
        path = home / "agents/main/agent/openclaw-agent.sqlite"
        path.parent.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(path)) as db, db:
            db.executescript(
                """PRAGMA journal_mode = WAL;
                CREATE TABLE session_windows (session_id TEXT PRIMARY KEY, session_key TEXT);
                CREATE TABLE transcript_events (
                    session_id, seq, event_json, event_zstd, created_at, PRIMARY KEY (session_id, seq));"""
            )
            db.execute("INSERT INTO session_windows VALUES (?, 'agent:main:main')", [session])
            for seq, entry in enumerate(entries):
                text = None if isinstance(entry, bytes) else json.dumps(entry)
                packed = entry if text is None else zstandard.compress(text.encode()) if seq % 2 else None
                row = (session, seq, None if packed else text, packed, int(time.time() * 1000))
                db.execute("INSERT INTO transcript_events VALUES (?, ?, ?, ?, ?)", row)
        return path


def hermes_database(home, rows):
    """Rows are (role, content, tool_calls, tool_call_id, finish_reason), with an optional timestamp."""
    home.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(home / "state.db")) as db, db:
        db.executescript(
            """CREATE TABLE sessions (id TEXT PRIMARY KEY); INSERT INTO sessions VALUES ('s1');
            CREATE TABLE messages (id INTEGER PRIMARY KEY AUTOINCREMENT, session_id DEFAULT 's1',
                role, content, tool_calls, tool_call_id, finish_reason, timestamp);"""
        )
        columns = "role, content, tool_calls, tool_call_id, finish_reason, timestamp"
        dated = [(*row, time.time() + index / 100)[:6] for index, row in enumerate(rows)]
        db.executemany(f"INSERT INTO messages ({columns}) VALUES (?, ?, ?, ?, ?, ?)", dated)
    return home / "state.db"
