"""Where one host keeps its data."""

from pathlib import Path

from msgspec import Struct


class Source(Struct, frozen=True):
    host: str
    path: Path  # the host's own folder: absolute, and it may not exist yet
