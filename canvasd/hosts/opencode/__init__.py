"""opencode: one SQLite database for all projects."""

import os
from pathlib import Path

from canvasd.hosts.base import Host, Reader, Store, children, existing, home_from
from canvasd.hosts.opencode.database import OpencodeDatabase


class Opencode(Host):
    name = "opencode"
    database_type = OpencodeDatabase
    home_variables = ("XDG_DATA_HOME",)
    other_variables = ("OPENCODE_DB",)
    resume_command = "opencode --session {}"
    unread_layout = "storage/session/*/ses_*.json"

    def usual_homes(self) -> list[Path]:
        return list(dict.fromkeys([_data_folder(), _chosen_database().parent]))

    def databases(self, home: Path) -> list[Path]:
        # Preview builds put their channel in the name.
        chosen = _chosen_database()
        return existing([path for path in children(home) if path.match("opencode*.db") or path == chosen])

    def reader(self, store: Store) -> Reader:
        from canvasd.hosts.opencode.reader import OpencodeReader

        return OpencodeReader()


def _data_folder() -> Path:
    return home_from("XDG_DATA_HOME", Path.home() / ".local/share") / "opencode"


def _chosen_database() -> Path:
    return _data_folder() / (os.environ.get("OPENCODE_DB") or "opencode.db")
