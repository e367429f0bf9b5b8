"""Claude Code: one JSONL file per session and per subagent."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

from canvasd.hosts.base import Host, home_from

if TYPE_CHECKING:
    from canvasd.hosts.reader import FileReader


class ClaudeCode(Host):
    name = "claude-code"
    home_variables = ("CLAUDE_CONFIG_DIR",)
    resume_command = "claude --resume {}"

    def usual_homes(self) -> list[Path]:
        return [home_from("CLAUDE_CONFIG_DIR", Path.home() / ".claude")]

    def folders(self, home: Path) -> list[Path]:
        return [home / "projects"]

    def recognises(self, record: dict[str, Any]) -> bool:
        kind = record.get("type")
        if kind in ("user", "assistant", "system", "attachment"):
            return "uuid" in record
        return (kind == "summary" and "leafUuid" in record) or kind in ("queue-operation", "file-history-snapshot")

    def file_reader(self) -> FileReader:
        from canvasd.hosts.claude_code.reader import ClaudeCodeReader

        return ClaudeCodeReader()
