"""Where one host keeps its data."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True, slots=True)
class Source:
    host: str
    path: Path  # the host's own folder: absolute, and it may not exist yet
