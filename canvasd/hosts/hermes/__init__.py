"""Hermes Agent: one SQLite database per profile."""

import shlex
from pathlib import Path

from canvasd.hosts.base import Host, Reader, Store, children, existing
from canvasd.hosts.hermes.database import HermesDatabase


class Hermes(Host):
    name = "hermes"
    database_type = HermesDatabase
    usual_home = ".hermes"
    home_variables = ("HERMES_HOME",)
    resumes_anywhere = True

    def resume(self, session_id: str, key: str | None, path: str) -> str:
        home = Path(path).parent
        profile = f"-p {shlex.quote(home.name)} " if home.parent.name == "profiles" else ""
        return f"hermes {profile}--resume {session_id}"

    def databases(self, home: Path) -> list[Path]:
        return existing([profile / "state.db" for profile in (home, *children(home / "profiles"))])

    def reader(self, store: Store) -> Reader:
        from canvasd.hosts.hermes.reader import HermesReader

        return HermesReader()
