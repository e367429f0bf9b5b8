"""What `canvasd status` reports. The field names are those of its JSON."""

from msgspec import Struct


class SourceStatus(Struct):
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
    problems: list[str] = []


class Status(Struct):
    config: str
    configured: bool
    running: bool
    pid: int | None
    enabled: bool = False
    enabled_since: str | None = None
    paused: bool = False
    output_dir: str | None = None
    sources: list[SourceStatus] = []
    skips: dict[str, int] = {}
    receipts: int = 0
    last_receipt: str | None = None  # its folder's name
    problems: list[str] = []
    warnings: list[str] = []
