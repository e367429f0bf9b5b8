"""opencode: one SQLite database for all projects."""

import os
from fnmatch import fnmatch
from pathlib import Path

from canvasd.hosts.base import Host, children, existing, home_from
from canvasd.hosts.opencode.database import OpencodeDatabase
from canvasd.hosts.reader import Reader, Stream
from canvasd.stores.base import Store


class Opencode(Host):
    name = "opencode"
    home_variables = ("XDG_DATA_HOME",)
    other_variables = ("OPENCODE_DB",)
    resume_command = "opencode --session {}"
    unread_layout = "storage/session/*/ses_*.json"

    def usual_homes(self) -> list[Path]:
        return list(dict.fromkeys([_data_folder(), _chosen_database().parent]))

    def databases(self, home: Path) -> list[Path]:
        # Preview builds put their channel in the name.
        return existing(
            [path for path in children(home) if fnmatch(path.name, "opencode*.db") or path == _chosen_database()]
        )

    def facts_beside(self, stream: Stream) -> object:
        assert isinstance(stream.store, OpencodeDatabase)
        session = stream.store.describe(stream.session)
        return session, stream.store.origins(stream.session, session.created)

    def database(self, path: str) -> OpencodeDatabase:
        return OpencodeDatabase(path)

    def reader(self, store: Store) -> Reader:
        from canvasd.hosts.opencode.reader import OpencodeReader

        return OpencodeReader()


def _data_folder() -> Path:
    return home_from("XDG_DATA_HOME", Path.home() / ".local/share") / "opencode"


def _chosen_database() -> Path:
    return _data_folder() / (os.environ.get("OPENCODE_DB") or "opencode.db")
