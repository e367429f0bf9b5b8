"""What would keep the daemon from its job, as far as another process can see without writing anything."""

import os
from contextlib import suppress
from pathlib import Path


def why_unwritable(folder: Path) -> str | None:
    """The cause and the fix. A folder that does not exist yet is judged by the nearest one that does."""
    nearest = next(place for place in (folder, *folder.parents) if os.path.lexists(place))
    if not os.path.isdir(nearest):
        return f"{nearest} is not a folder; move it away, or mend the link"
    if not os.access(nearest, os.W_OK | os.X_OK):
        return f"{nearest} is read-only; make it writable"
    disk = os.statvfs(nearest)
    free_blocks = disk.f_bfree if os.geteuid() == 0 else disk.f_bavail
    if (disk.f_blocks and not free_blocks) or (disk.f_files and not disk.f_ffree):
        return "its disk is full; free some space"
    return None


def is_suspended(pid: int) -> bool:
    with suppress(OSError):
        return b"\nState:\tT" in Path(f"/proc/{pid}/status").read_bytes()
    return False
