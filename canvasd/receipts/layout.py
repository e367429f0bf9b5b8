"""What a receipt's folder is called, and what it holds."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

FORMAT = 1
SCRATCH_PREFIX = ".canvasd-tmp-"
FOLDER_NAME = re.compile(r"\d{4}-\d\d-\d\dT\d\d-\d\d-\d\dZ-[a-z][a-z0-9-]*-(?P<id>[0-9a-f]{12})")


@dataclass(frozen=True, slots=True)
class Draft:
    """A receipt that is not yet on disk. The canvas files are built from `trace` when it is."""

    receipt: dict[str, Any]
    trace: dict[str, Any]
    excerpts: dict[str, str]  # by node id

    @property
    def folder_name(self) -> str:
        """Nothing in it comes from a transcript's text, so no transcript can steer a path."""
        moment = self.receipt["ended_at"][:19].replace(":", "-")
        return f"{moment}Z-{self.receipt['host']}-{self.receipt['id']}"


def timestamp(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def ref_of(node_id: str) -> str:
    return f"refs/{node_id}.txt"
