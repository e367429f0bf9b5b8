"""The canvas builder's contact with files: reading a trace, and checking its refs."""

import json
import os
from typing import Any, BinaryIO

from canvasd.canvas import build
from canvasd.canvas.index import TraceError
from canvasd.stores.parse import decode

MAX_TRACE_BYTES = 32 * 2**20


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
    try:
        # Not orjson: it refuses half an emoji, and rounds an id of more than 64 bits.
        return json.loads(decode(data, "surrogatepass"), strict=False)
    except UnicodeDecodeError as error:
        # A legacy code page cannot be told from its bytes, and a wrong guess would garble labels silently.
        line = error.object[: error.start].count(b"\n") + 1
        raise TraceError(f"line {line} is not valid {error.encoding.upper()}; save the file as UTF-8") from None
    except json.JSONDecodeError as error:
        if not error.doc.strip():
            raise TraceError('the trace is empty; it needs at least {"nodes": []}') from None
        place = f"line {error.lineno}, column {error.colno}"
        raise TraceError(f"not valid JSON at {place} ({error.msg.removesuffix(' at')}); correct it there") from None
    except ValueError:
        raise TraceError("a number has too many digits; put it in quotes") from None
    except RecursionError:
        raise TraceError("the trace is nested too deeply; flatten it") from None
