"""A JSON file that its owner writes anew at each change: an object that holds a list of records."""

import os
import time
from collections.abc import Iterator
from itertools import islice

import orjson

from canvasd.model.errors import StoreError
from canvasd.model.record import Record
from canvasd.stores.jsonl import JsonlFile, opened
from canvasd.stores.parse import MAX_RECORD_BYTES, parse_object
from canvasd.stores.paths import printable
from canvasd.stores.text import decode

WRITING_SECONDS = 2.0  # a document that does not parse, and is younger than this, is still being written


class Document(JsonlFile, frozen=True):
    list_key: str

    def records(self, session: str) -> Iterator[Record]:
        """The object without its list, at position 0, and then each item. Nothing while the file is being written."""
        with opened(self.path) as (stream, _):
            raw = stream.read(MAX_RECORD_BYTES + 1)
        if len(raw) > MAX_RECORD_BYTES:
            raise StoreError("it is one JSON document of over 64 MiB; resume it with a current release of its agent")
        document = parse_object(decode(raw, "replace")) or {}
        items = document.pop(self.list_key, None)
        if isinstance(items, list):
            for position, item in enumerate([document, *items]):
                data = item if isinstance(item, dict) else {}
                yield Record(printable(self.path), None, position, orjson.dumps(data), data)
        elif abs(time.time() - os.stat(self.path).st_mtime) > WRITING_SECONDS:
            raise StoreError(f"it is not a whole JSON object with a list of {self.list_key}; mend or remove it")

    def records_at(self, session: str, position: int) -> list[Record]:
        return list(islice(self.records(session), position, position + 1))
