"""Follow a JSONL file that its owner may append to, truncate, rewrite or replace.

A cursor is an offset plus checksums of the file's first bytes and of the bytes just before the offset. If they no
longer match, the file was rewritten and must be read from its start. Whatever the owner removed before we read it
is lost; nothing else is.
"""

import io
import os
import stat
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import BinaryIO
from zlib import crc32

from canvasd.model.errors import Rewritten, StoreError
from canvasd.model.record import Health, Record
from canvasd.stores.parse import MAX_RECORD_BYTES, parse_line
from canvasd.stores.paths import printable

CHUNK = 1024 * 1024
CHECKED_BYTES = 1024

_ZSTD = b"\x28\xb5\x2f\xfd"
_UTF16 = (b"\xff\xfe", b"\xfe\xff")


@dataclass(slots=True)
class Cursor:
    offset: int = 0
    inode: int = 0
    head_size: int = 0
    head_sum: int = 0
    tail_size: int = 0
    tail_sum: int = 0
    in_long_line: bool = False  # the offset lies inside a line that is being stepped over


def read_records(
    path: str,
    cursor: Cursor,
    health: Health,
    *,
    ignore: Callable[[bytes], bool] | None = None,
    any_inode: bool = False,
) -> Generator[list[Record], None, None]:
    """Yield each line's records, moving the cursor past the line first. The caller may stop after any line.

    `ignore` spares the parsing of lines that carry nothing. `any_inode` is for a file that is always replaced
    by a longer copy of itself.
    """
    store = printable(path)
    with _opened(path) as (stream, inode):
        if cursor.offset and inode != cursor.inode and not any_inode:
            raise Rewritten
        cursor.inode = inode
        tail = _resume(stream, cursor)
        try:
            while line := stream.readline(CHUNK):
                start = cursor.offset
                if cursor.in_long_line or line[-1] != 10:
                    line, size = _rest_of_line(stream, line, cursor, health)
                    if not size:
                        return
                    if size != len(line):
                        tail = b""
                    usable = size == len(line) and not cursor.in_long_line
                    cursor.in_long_line = not usable and line[-1] != 10
                else:
                    size, usable = len(line), True
                if start == 0 and usable:
                    cursor.head_size, cursor.head_sum = len(line[:CHECKED_BYTES]), crc32(line[:CHECKED_BYTES])
                cursor.offset = start + size
                tail = line if len(line) >= CHECKED_BYTES else tail[-CHECKED_BYTES:] + line
                records = []
                if usable and not (ignore and ignore(line)):
                    for raw, data in parse_line(line, health):
                        records.append(Record(store, None, start, raw, data))
                yield records
        finally:
            tail = tail[-CHECKED_BYTES:]
            cursor.tail_size, cursor.tail_sum = len(tail), crc32(tail)


def records_at(path: str, offset: int) -> list[Record]:
    with _opened(path) as (stream, _):
        _skip(stream, offset)
        line = stream.readline(MAX_RECORD_BYTES)
    return [Record(printable(path), None, offset, raw, data) for raw, data in parse_line(line, Health())]


def end_of(path: str) -> Cursor:
    """A cursor after the last whole line, without reading what lies before it."""
    with _opened(path) as (stream, inode):
        if not isinstance(stream, io.BufferedReader) or not stream.seekable():
            return Cursor()
        size = stream.seek(0, os.SEEK_END)
        start = stream.seek(max(0, size - CHECKED_BYTES))
        tail = stream.read(size - start)
    if b"\n" in tail and not tail.rstrip().endswith(b"}"):
        tail = tail[: tail.rindex(b"\n") + 1]
    return Cursor(start + len(tail), inode, tail_size=len(tail), tail_sum=crc32(tail))


def still_holds(path: str, cursor: Cursor) -> bool:
    with _opened(path) as (stream, _):
        try:
            _resume(stream, cursor)
        except Rewritten:
            return False
    return True


def _resume(stream: BinaryIO, cursor: Cursor) -> bytes:
    """Move to the cursor and return the bytes before it. Only moves forward, as a compressed stream must."""
    tail_start = cursor.offset - cursor.tail_size
    head = stream.read(cursor.head_size)
    _skip(stream, tail_start - len(head))
    tail = head[tail_start:]
    tail += stream.read(cursor.tail_size - len(tail))
    if (crc32(head), len(tail), crc32(tail)) != (cursor.head_sum, cursor.tail_size, cursor.tail_sum):
        raise Rewritten
    return tail


def _skip(stream: BinaryIO, count: int) -> None:
    if count > 0 and stream.seekable():
        stream.seek(count, os.SEEK_CUR)
        return
    while count > 0 and (chunk := stream.read(min(count, CHUNK))):
        count -= len(chunk)


def _rest_of_line(stream: BinaryIO, first: bytes, cursor: Cursor, health: Health) -> tuple[bytes, int]:
    """Finish a line that one read did not. Returns it and its size; size 0 means that it is still being written.

    Of a line over the limit, only the last piece is returned.
    """
    if cursor.in_long_line:
        return first, len(first)
    size, last = len(first), first
    pieces = [first]
    while last[-1] != 10 and size <= MAX_RECORD_BYTES and (piece := stream.readline(CHUNK)):
        size, last = size + len(piece), piece
        if not stream.seekable():
            pieces.append(piece)
    if size > MAX_RECORD_BYTES:
        health.count_unreadable()
        return last, size
    if last[-1] != 10 and not last.rstrip().endswith(b"}"):
        return b"", 0
    if size > len(first) and stream.seekable():
        stream.seek(cursor.offset)
        pieces = [stream.read(size)]
    line = b"".join(pieces)
    if len(line) != size or (line[-1] != 10 and not _is_whole(line)):
        return b"", 0
    return line, size


def _is_whole(line: bytes) -> bool:
    """Editors often leave out the final newline. A record that parses to its end cannot be half written."""
    probe = Health()
    return bool(parse_line(line, probe)) and not probe.unreadable


@contextmanager
def _opened(path: str) -> Iterator[tuple[BinaryIO, int]]:
    # Without O_NONBLOCK, a FIFO among the transcripts would hang the open.
    descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK | os.O_CLOEXEC)
    try:
        status = os.fstat(descriptor)
        if not stat.S_ISREG(status.st_mode):
            raise StoreError("it is not a regular file")
        magic = os.pread(descriptor, 4, 0)
        with open(descriptor, "rb", buffering=128 * 1024, closefd=False) as file:
            if magic == _ZSTD:
                with _unpacked(file) as stream:
                    yield stream, status.st_ino
            elif magic[:2] in _UTF16:
                if status.st_size > MAX_RECORD_BYTES:
                    raise StoreError("it is UTF-16 and over 64 MiB; save it as UTF-8")
                yield io.BytesIO(file.read().decode("utf-16", "ignore").encode()), status.st_ino
            else:
                yield file, status.st_ino
    finally:
        os.close(descriptor)


@contextmanager
def _unpacked(file: BinaryIO) -> Iterator[BinaryIO]:
    import zstandard

    try:
        with zstandard.ZstdDecompressor().stream_reader(file, read_across_frames=True, closefd=False) as reader:
            yield io.BufferedReader(reader)
    except zstandard.ZstdError as error:
        raise StoreError(f"its compression is damaged ({error})") from error
