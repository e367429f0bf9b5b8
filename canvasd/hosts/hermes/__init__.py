"""Hermes Agent: one SQLite database per profile."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from canvasd.hosts.base import Host, children, existing, home_from

if TYPE_CHECKING:
    from canvasd.hosts.database import SessionDatabase


class Hermes(Host):
    name = "hermes"
    home_variables = ("HERMES_HOME",)
    resume_command = "hermes --resume {}"

    def usual_homes(self) -> list[Path]:
        return [home_from("HERMES_HOME", Path.home() / ".hermes")]

    def databases(self, home: Path) -> list[Path]:
        return existing([profile / "state.db" for profile in (home, *children(home / "profiles"))])

    def database(self, path: str) -> SessionDatabase:
        from canvasd.hosts.hermes.database import HermesDatabase

        return HermesDatabase(path)
