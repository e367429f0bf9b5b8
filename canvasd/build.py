"""The canvas builder's contact with files: reading a trace, checking refs and writing the results."""

import json
import os
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

from canvasd.canvas import TraceError, build
from canvasd.stores.text import decode

MAX_TRACE_BYTES = 32 * 2**20
MAX_DEPTH = 200


def build_with_files(trace: object, base_dir: str | os.PathLike[str] | None) -> dict[str, Any]:
    base = os.path.join(os.path.expanduser(base_dir or "."), "")

    def exists(ref: str) -> bool:
        try:
            path = os.path.expanduser(ref) if ref[0] == "~" else ref
            return os.access(path if path[0] == "/" else base + path, os.F_OK)
        except ValueError:  # a NUL, which no file name holds
            return False

    return build(trace, exists)


def read_trace(stream: BinaryIO) -> object:
    """Parse JSON in UTF-8, UTF-16 or UTF-32, with or without a byte order mark. Raises TraceError."""
    data = stream.read(MAX_TRACE_BYTES + 1)
    if len(data) > MAX_TRACE_BYTES:
        raise TraceError(f"the trace is over the limit of {MAX_TRACE_BYTES >> 20} MiB; split it")
    source = _decode(data)
    if not source.strip():
        raise TraceError('the trace is empty; it needs at least {"nodes": []}')
    too_deep = TraceError(f"the trace is nested over the limit of {MAX_DEPTH} levels; flatten it")
    try:
        # Not orjson: it refuses half an emoji, and rounds an id of more than 64 bits.
        trace = json.loads(source, strict=False)
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}"
        raise TraceError(f"not valid JSON at {place} ({error.msg.removesuffix(' at')}); correct it there") from None
    except ValueError:
        raise TraceError("a number has too many digits; put it in quotes") from None
    except RecursionError:
        raise too_deep from None
    if _is_too_deep(trace):
        raise too_deep
    return trace


def _decode(data: bytes) -> str:
    try:
        return decode(data, "surrogatepass")
    except UnicodeDecodeError as error:
        # A legacy code page cannot be told from its bytes, and a wrong guess would garble labels silently.
        line = error.object[: error.start].count(b"\n") + 1
        raise TraceError(f"line {line} is not valid {error.encoding.upper()}; save the file as UTF-8") from None


def _is_too_deep(trace: object) -> bool:
    level = [trace]
    for _ in range(MAX_DEPTH + 1):
        containers = [value for value in level if isinstance(value, (dict, list))]
        level = [inner for value in containers for inner in (value.values() if isinstance(value, dict) else value)]
    return bool(containers)


def write_files(contents: Mapping[Path, bytes], new_mode: int = 0o666) -> None:
    """Replace each file whole, and none before all are safely on disk. An OSError names the file that was asked for."""
    path = None
    try:
        with ExitStack() as cleanup:
            staged = {}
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
                with suppress(OSError):  # some file systems cannot sync a folder
                    folder = os.open(staged[path][1].parent, os.O_RDONLY)
                    cleanup.callback(os.close, folder)
                    os.fsync(folder)
    except OSError as error:
        cause = "a file stands where its folder should be" if isinstance(error, FileExistsError) else error.strerror
        raise OSError(error.errno, cause, str(path)) from None
