"""Writing our own files so that neither a crash nor another process can spoil them."""

import errno
import fcntl
import os
import time
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path


def write_files(contents: Mapping[Path, bytes], new_mode: int = 0o666) -> None:
    """Replace each file whole, and none before all are safely on disk. An OSError names the file that was asked for."""
    path, staged = None, {}
    try:
        with ExitStack() as cleanup:
            for path, content in contents.items():
                if path.exists() and not path.is_file():  # such as /dev/stdout, which must not be replaced
                    path.write_bytes(content)
                    continue
                target = Path(os.path.realpath(path))  # a link stays a link
                target.parent.mkdir(parents=True, exist_ok=True)
                draft = target.with_name(f".canvasd-tmp-{os.urandom(6).hex()}")
                with open(draft, "xb", opener=partial(os.open, mode=new_mode)) as file:
                    cleanup.callback(draft.unlink, missing_ok=True)
                    if target.exists():
                        old = target.stat()
                        with suppress(PermissionError):
                            os.chown(draft, old.st_uid, old.st_gid)
                        draft.chmod(old.st_mode & 0o777)
                    file.write(content)
                    file.flush()
                    os.fsync(file.fileno())
                staged[path] = draft, target
            for path in staged:
                os.replace(*staged[path])  # a crash before this line leaves the old file whole; after it, the new one
                with suppress(OSError):
                    sync(staged[path][1].parent)
    except OSError as error:
        cause = "a file stands where its folder should be" if isinstance(error, FileExistsError) else error.strerror
        raise OSError(error.errno, cause, str(path)) from None


def sync(*paths: Path | str) -> None:
    for path in paths:
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        except OSError as error:
            if error.errno not in (errno.EINVAL, errno.ENOTSUP):  # some shared folders cannot be synced at all
                raise
        finally:
            os.close(descriptor)


def lock(descriptor: int, patience: float) -> bool:
    """Whether the lock could be taken within so many seconds. The kernel drops it when its holder dies."""
    deadline = time.monotonic() + patience
    while True:
        with suppress(BlockingIOError):
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return True
        if time.monotonic() >= deadline:
            return False
        time.sleep(0.005)
