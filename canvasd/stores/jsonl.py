"""Follow a JSONL file that its owner may append to, truncate, rewrite or replace.

A cursor is an offset plus checksums of the file's first bytes and of the bytes just before the offset. If they no
longer match, the file was rewritten and must be read from its start. Whatever the owner removed before we read it
is lost; nothing else is.
"""

import io
import os
import stat
from collections.abc import Generator, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import BinaryIO
from zlib import crc32

import zstandard
from msgspec import Struct

from canvasd.model.errors import Rewritten, StoreError
from canvasd.model.record import Health, Record
from canvasd.stores.parse import MAX_RECORD_BYTES, decode, is_wide, parse_line
from canvasd.stores.paths import Stamp, printable

CHUNK = 1024 * 1024
CHECKED_BYTES = 1024


@dataclass(slots=True)
class Cursor:
    offset: int = 0
    inode: int = 0
    head_size: int = 0
    head_sum: int = 0
    tail_size: int = 0
    tail_sum: int = 0
    in_long_line: bool = False  # the offset lies inside a line that is being stepped over


class JsonlFile(Struct, frozen=True, gc=False):
    """A store of one session, which is named ""."""

    path: str

    def probe(self) -> bool:
        return True

    def sessions(self) -> dict[str, Stamp]:
        return {"": Stamp("", os.stat(self.path).st_mtime)}

    def records(self, session: str = "") -> Iterator[Record]:
        return (record for line in read_records(self.path, Cursor(), Health()) for record in line)

    def records_at(self, session: str, position: int) -> list[Record]:
        with opened(self.path) as (stream, _):
            _skip(stream, position)
            line = stream.readline(MAX_RECORD_BYTES)
        return [Record(printable(self.path), None, position, raw, data) for raw, data in parse_line(line, Health())]

    def close(self) -> None:
        pass


def read_records(
    path: str, cursor: Cursor, health: Health, *, any_inode: bool = False
) -> Generator[list[Record], None, None]:
    """Yield each line's records, moving the cursor past the line first. The caller may stop after any line.

    `any_inode` is for a file that is always replaced by a longer copy of itself.
    """
    store = printable(path)
    with opened(path) as (stream, inode):
        if cursor.offset and inode != cursor.inode and not any_inode:
            raise Rewritten
        cursor.inode = inode
        tail = _resume(stream, cursor)
        try:
            while line := stream.readline(CHUNK):
                too_long = cursor.in_long_line
                if not (too_long or line.endswith(b"\n")):
                    line, too_long = _whole_line(stream, line)
                start, ended = cursor.offset, line.endswith(b"\n")
                if not (ended or too_long or _is_whole(line)):
                    return  # it is still being written
                if too_long and not cursor.in_long_line:
                    health.count_unreadable()
                if start == 0:
                    cursor.head_size, cursor.head_sum = len(line[:CHECKED_BYTES]), crc32(line[:CHECKED_BYTES])
                cursor.offset, cursor.in_long_line = start + len(line), too_long and not ended
                tail = (tail + line[-CHECKED_BYTES:])[-CHECKED_BYTES:]
                parsed = [] if too_long else parse_line(line, health)
                yield [Record(store, None, start, raw, data) for raw, data in parsed]
        finally:
            cursor.tail_size, cursor.tail_sum = len(tail), crc32(tail)


def end_of(path: str) -> Cursor:
    """A cursor after the last whole line, without reading what lies before it."""
    with opened(path) as (stream, inode):
        if not isinstance(stream, io.BufferedReader) or not stream.seekable():
            return Cursor()
        size = stream.seek(0, os.SEEK_END)
        start = stream.seek(max(0, size - CHECKED_BYTES))
        tail = stream.read(size - start)
    if b"\n" in tail and not tail.rstrip().endswith(b"}"):
        tail = tail[: tail.rindex(b"\n") + 1]
    return Cursor(start + len(tail), inode, tail_size=len(tail), tail_sum=crc32(tail))


def still_holds(path: str, cursor: Cursor) -> bool:
    with opened(path) as (stream, _), suppress(Rewritten):
        _resume(stream, cursor)
        return True
    return False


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
    if stream.seekable():
        stream.seek(max(count, 0), os.SEEK_CUR)
        return
    while count > 0 and (chunk := stream.read(min(count, CHUNK))):
        count -= len(chunk)


def _whole_line(stream: BinaryIO, start: bytes) -> tuple[bytes, bool]:
    """Read on to a line's end, and say whether it is over the limit. If so, only some of it may have been read."""
    if not stream.seekable():
        line = start + stream.readline(MAX_RECORD_BYTES + 1 - len(start))
        return line, len(line) > MAX_RECORD_BYTES
    here, size, piece = stream.tell(), len(start), start
    while piece and not piece.endswith(b"\n") and size <= MAX_RECORD_BYTES:  # measured first, so that it is never held
        size += len(piece := stream.readline(CHUNK))
    stream.seek(here)
    return (start, True) if size > MAX_RECORD_BYTES else (start + stream.read(size - len(start)), False)


def _is_whole(line: bytes) -> bool:
    """Editors often leave out the final newline. A record that parses to its end cannot be half written."""
    probe = Health()
    return line.rstrip().endswith(b"}") and bool(parse_line(line, probe)) and not probe.unreadable


@contextmanager
def opened(path: str) -> Iterator[tuple[BinaryIO, int]]:
    """The file's content as UTF-8, however it is stored, and its inode."""
    # Without O_NONBLOCK, a FIFO among the transcripts would hang the open.
    with open(path, "rb", 128 * 1024, opener=lambda name, flags: os.open(name, flags | os.O_NONBLOCK)) as file:
        status = os.fstat(file.fileno())
        if not stat.S_ISREG(status.st_mode):
            raise StoreError("it is not a regular file")
        start = os.pread(file.fileno(), 4, 0)
        if start.startswith(zstandard.FRAME_HEADER):
            try:
                unpacked = zstandard.ZstdDecompressor().stream_reader(file, read_across_frames=True)
                yield io.BufferedReader(unpacked), status.st_ino
            except zstandard.ZstdError as error:
                raise StoreError(f"its compression is damaged ({error})") from error
        elif not is_wide(start):
            yield file, status.st_ino
        elif status.st_size > MAX_RECORD_BYTES:
            raise StoreError("it is not UTF-8, and over 64 MiB; save it as UTF-8")
        else:
            yield io.BytesIO(decode(file.read(), "ignore").encode()), status.st_ino
