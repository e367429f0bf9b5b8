"""OpenClaw, in both of its stores, and pi, whose files have the same records."""

import os
import re
from pathlib import Path
from typing import Any

from canvasd.hosts.base import Host, Store, Stream, children, existing, home_from
from canvasd.hosts.openclaw import files
from canvasd.hosts.openclaw.database import DATABASE, OpenClawDatabase, OpenClawRowReader
from canvasd.hosts.values import mapping
from canvasd.stores.paths import file_mark

_DATABASE = re.compile(r"(?!.*\.sqlite\.).+\.sqlite")  # its locks are NAME.sqlite.*.sqlite
_OWN_KEYS = {"stopReason", "toolCallId", "__openclaw"}


class OpenClaw(Host):
    name = "openclaw"
    database_type = OpenClawDatabase
    side_files = files.SIDE_FILE
    home_variables = ("OPENCLAW_STATE_DIR", "OPENCLAW_HOME")
    resume_command = "openclaw agent --session-id {} --message continue"
    resumes_anywhere = True

    def resume(self, session_id: str, key: str | None, path: str) -> str | None:
        return super().resume(session_id, key, path) if key else None  # pi's sessions have no key

    def usual_homes(self) -> list[Path]:
        home = home_from("OPENCLAW_HOME", Path.home())
        profiles = [path for path in children(home) if path.name.startswith(".openclaw-")]
        return [_main_home(), *(path for path in profiles if os.path.isdir(path / "agents"))]

    def state_dir(self) -> Path | None:
        home = _main_home()
        return home if os.path.isdir(home) else None

    def folders(self, home: Path) -> list[Path]:
        return [agent / "sessions" for agent in children(home / "agents")]

    def databases(self, home: Path) -> list[Path]:
        # `agentDir` and `session.store` can move a database anywhere; that folder can be a source of its own.
        folders = [home, *self.folders(home)]
        renamed = [path for folder in folders for path in children(folder) if _DATABASE.fullmatch(path.name)]
        return existing([*(agent / "agent" / DATABASE for agent in children(home / "agents")), *renamed])

    def transcript_of(self, path: str) -> str | None:
        if path.endswith(files.TRAJECTORY):
            return path.removesuffix(files.TRAJECTORY) + ".jsonl"
        return path if files.is_transcript(path) else None

    def growth_beside(self, stream: Stream) -> object:
        if isinstance(stream.store, OpenClawDatabase):
            return stream.store.last_marker_row(stream.session)
        return file_mark(files.trajectory_of(stream.path))

    def facts_beside(self, stream: Stream) -> object:
        return super().facts_beside(stream) or files.from_index(stream.path)

    def recognises(self, record: dict[str, Any]) -> bool:
        if record.get("type") == "session":
            return "id" in record and bool({"cwd", "version", "timestamp"} & record.keys())
        # Other agents wrap their messages the same way, but give them none of these keys.
        return record.get("type") == "message" and bool(_OWN_KEYS & mapping(record.get("message")).keys())

    def relatives(self, stream: Stream, session_id: str) -> list[Stream]:
        if not isinstance(stream.store, OpenClawDatabase):
            return super().relatives(stream, session_id)
        found = stream.store.find("session_id = ?", session_id)
        return [Stream(self, *found)] if found else []

    def files_of(self, session_id: str, near: Path) -> list[Path]:
        return [path for folder in files.folders_near(near) for path in folder.glob(f"*{session_id}*.jsonl*")]

    def reader(self, store: Store) -> OpenClawRowReader | files.OpenClawFileReader:
        return OpenClawRowReader() if isinstance(store, OpenClawDatabase) else files.OpenClawFileReader()


def _main_home() -> Path:
    home = home_from("OPENCLAW_HOME", Path.home())
    current, former = home / ".openclaw", home / ".clawdbot"
    return home_from("OPENCLAW_STATE_DIR", former if os.path.isdir(former) and not os.path.isdir(current) else current)
