"""What `canvasd status` reports. The field names are those of its JSON."""

from dataclasses import dataclass, field


@dataclass(slots=True)
class SourceStatus:
    host: str
    path: str
    found: bool
    sessions: int = 0
    last_activity: str | None = None
    behind: int = 0  # sessions with records that the daemon has not read
    lag_seconds: int = 0
    unreadable: int = 0
    unknown: int = 0
    unread_calls: int = 0  # tool calls that may hold work which canvasd could not follow
    problems: list[str] = field(default_factory=list)


@dataclass(slots=True)
class Status:
    config: str
    configured: bool
    running: bool
    pid: int | None
    enabled: bool = False
    enabled_since: str | None = None
    paused: bool = False
    output_dir: str | None = None
    sources: list[SourceStatus] = field(default_factory=list)
    skips: dict[str, int] = field(default_factory=dict)
    receipts: int = 0
    last_receipt: str | None = None  # its folder's name
    problems: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
