"""The settings, as the core sees them. These defaults are the only copy: the config schema takes them from here."""

from pathlib import Path
from typing import Literal, get_args

from msgspec import Struct

TriggerMode = Literal["qualified", "complex", "always"]
TraceMode = Literal["task", "messages"]
EvidenceMode = Literal["excerpt", "pointer"]
Why = Literal["waiting", "failing", "cut_short", "stalled", "overdue"]


class OutsideBuilder(Struct, frozen=True):
    command: str
    args: tuple[str, ...] = ()
    timeout_ms: int = 2500
    max_buffer_bytes: int = 524_288


class Policy(Struct, frozen=True):
    min_messages: int = 4
    trigger_mode: TriggerMode = "qualified"
    trigger_patterns: tuple[str, ...] | None = None  # when set, even empty, these replace the detector
    extra_trigger_patterns: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    redact_patterns: tuple[str, ...] = ()
    trace_mode: TraceMode = "task"
    max_nodes: int = 24
    max_label_chars: int = 120
    evidence: EvidenceMode = "excerpt"
    settle_ms: int = 2000
    builder: OutsideBuilder | None = None
    machines: tuple[tuple[str, str | None], ...] = ()  # each source's folder and `machine`, the innermost first

    def machine_of(self, transcript: str) -> str | None:
        return next((machine for folder, machine in self.machines if transcript.startswith(f"{folder}/")), None)


class Source(Struct, frozen=True):
    host: str
    path: Path  # the host's own folder: absolute, and it may not exist yet


class Notify(Struct, frozen=True):
    command: tuple[str, ...] = ()
    on: tuple[Why, ...] = get_args(Why)
    after_seconds: int = 120
    stalled_seconds: int = 900


class Retention(Struct, frozen=True):
    keep_days: int | None = None
    keep_count: int | None = None
