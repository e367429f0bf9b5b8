"""Claude Code: one JSONL file per session and per subagent."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from canvasd.hosts.base import Host, Reader, Store, existing

CONVERSATION = ("user", "assistant", "system", "attachment")


class ClaudeCode(Host):
    name = "claude-code"
    usual_home = ".claude"
    transcript_folders = ("projects",)
    side_files = re.compile(r"(^|/)workflows/[^/]+/journal\.jsonl\Z")
    home_variables = ("CLAUDE_CONFIG_DIR",)
    resume_command = "claude --resume {}"

    def recognises(self, record: dict[str, Any]) -> bool:
        kind = record.get("type")
        if kind in CONVERSATION:
            return "uuid" in record
        return (kind == "summary" and "leafUuid" in record) or kind in ("queue-operation", "file-history-snapshot")

    def files_of(self, session_id: str, near: Path) -> Iterable[Path]:
        """A subagent's file may lie in SESSION/subagents/workflows/NAME. A fork may be in another project."""
        name = f"{session_id}.jsonl"
        above = near.parents[:6]
        elsewhere = (file for folder in above if folder.name == "projects" for file in folder.glob(f"*/{name}"))
        return existing([folder / name for folder in above[:5]]) or elsewhere

    def reader(self, store: Store) -> Reader:
        from canvasd.hosts.claude_code.reader import ClaudeCodeReader

        return ClaudeCodeReader()
