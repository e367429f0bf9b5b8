"""From a locator back to its record in the live transcript."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256

from canvasd.hosts import HOSTS
from canvasd.hosts.reader import Stream
from canvasd.model import events
from canvasd.model.errors import StoreError
from canvasd.model.record import Locator, Record
from canvasd.model.source import Source
from canvasd.pipeline.sources import Catalogue, catalogue
from canvasd.receipts.proof import Evidence
from canvasd.redact.scrub import Scrubber
from canvasd.stores.paths import actual, printable
from canvasd.stores.walk import files_under

MAX_TEXT = 256 * 1024
MAX_INDEXED = 1_000_000  # records, at some 200 bytes each


@dataclass(slots=True)
class _Index:
    positions: dict[bytes, int]  # by the start of each record's hash
    ids: set[str]
    nameless: set[int]  # the positions of records with no id of their own, which can be known only by their place


class Resolver:
    def __init__(self, sources: Iterable[Source], redact_patterns: tuple[str, ...] = ()) -> None:
        self._sources = list(sources)
        self._scrub = Scrubber(redact_patterns)
        self._opened = Catalogue()
        self._indexes: dict[Stream, _Index] = {}
        self._candidates: dict[tuple[str, str, str | None], list[Stream]] = {}

    def resolve(self, host: str, locator: Locator) -> Evidence:
        home = self._opened.stream(HOSTS[host], actual(locator.store), locator.session) if host in HOSTS else None
        if home and (record := _matching(home, locator.position, locator)):
            return Evidence("intact", self._text(home, record, locator), locator.store)
        changed = False
        for stream in self._places(host, home, locator):
            index = self._index(stream)
            position = index.positions.get(_start(locator.sha256))
            if position is not None and (record := _matching(stream, position, locator)):
                return Evidence("moved", self._text(stream, record, locator), printable(stream.path))
            changed |= locator.record_id in index.ids or (stream == home and locator.position in index.nameless)
        return Evidence("changed" if changed else "gone", None, locator.store)

    def close(self) -> None:
        self._opened.close()
        if "_everything" in self.__dict__:
            self._everything.close()

    @cached_property
    def _everything(self) -> Catalogue:
        return catalogue(self._sources)

    def _places(self, host: str, home: Stream | None, locator: Locator) -> Iterator[Stream]:
        """Hosts rename, archive, compress and import transcripts, but keep the session's id in the new name."""
        if home:
            yield home
        key = (host, locator.store, locator.session)
        if key not in self._candidates and host in HOSTS:
            path = actual(locator.store)
            name = locator.session or re.split(r"\.jsonl", os.path.basename(path))[0]
            nearby = os.path.dirname(os.path.dirname(path) if locator.session else path)
            streams = [
                HOSTS[host].stream(other)
                for other in (files_under(nearby) if nearby.count("/") > 1 else ())
                if os.path.basename(other).startswith(name) and HOSTS[host].transcript_of(other) == other
            ]
            streams += [
                stream
                for stream in (found.stream for found in self._everything.found)
                if stream.host.name == host and (stream.session or os.path.basename(stream.path)).startswith(name)
            ]
            self._candidates[key] = [stream for stream in dict.fromkeys(streams) if name and stream != home]
        yield from self._candidates.get(key, ())

    def _index(self, stream: Stream) -> _Index:
        if stream not in self._indexes:
            while sum(len(index.positions) for index in self._indexes.values()) > MAX_INDEXED:
                del self._indexes[next(iter(self._indexes))]
            index, reader = _Index({}, set(), set()), stream.reader()
            try:
                for record in stream.records():
                    index.positions.setdefault(sha256(record.raw).digest()[:8], record.position)
                    if "id" not in record.data and "uuid" not in record.data:
                        index.nameless.add(record.position)
                    if record.data:
                        reader.decode(record)  # gives it its id
                    index.ids.add(record.id)
            except (OSError, StoreError):
                pass
            self._indexes[stream] = index
        return self._indexes[stream]

    def _text(self, stream: Stream, record: Record, locator: Locator) -> str | None:
        texts = [
            text
            for event in _about_call(stream.reader().decode(record), locator.call_id)
            if (text := _event_text(event))
        ]
        return self._scrub.whole("\n\n".join(texts), MAX_TEXT) if texts else None


def _start(digest: str) -> bytes:
    try:
        return bytes.fromhex(digest[:16])
    except ValueError:
        return b""


def _matching(stream: Stream, position: int, locator: Locator) -> Record | None:
    try:
        records = stream.records_at(position) if 0 <= position < 2**62 else []
    except (OSError, StoreError, ValueError):
        return None
    return next((record for record in records if sha256(record.raw).hexdigest() == locator.sha256), None)


def _about_call(decoded: Sequence[events.Event], call_id: str | None) -> Sequence[events.Event]:
    """A record can hold a message and several calls or results. A locator with a call's id means only that one."""
    calls = [event for event in decoded if isinstance(event, events.Call | events.Result)]
    named = [event for event in calls if call_id == (event.id if isinstance(event, events.Call) else event.call_id)]
    if call_id is None:
        return [event for event in decoded if not isinstance(event, events.Call)]
    return named or [event for event in calls if isinstance(event, events.Result)]


def _event_text(event: events.Event) -> str:
    match event:
        case events.Prompt() | events.Steer() | events.Say():
            return event.text or ""
        case events.Call(action="command"):
            return f"$ {event.subject}"
        case events.Call():
            return " ".join([event.name, *(event.paths or [event.subject])])
        case events.Result() | events.JobEnded():
            return event.output if event.exit_code is None else f"[exit {event.exit_code}]\n{event.output}"
        case events.Plan():
            return "\n".join(f"[{step.state}] {step.text or step.key}" for step in event.steps)
    return ""
