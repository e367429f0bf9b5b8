"""From a locator back to its record in the live transcript."""

import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cache, lru_cache
from hashlib import sha256
from typing import NamedTuple

from canvasd.hosts import HOSTS
from canvasd.hosts.base import Host, Stream
from canvasd.model import events
from canvasd.model.errors import StoreError
from canvasd.model.policy import Source
from canvasd.model.record import Locator, Record
from canvasd.pipeline.sources import Catalogue
from canvasd.receipts.proof import Evidence
from canvasd.redact.scrub import Scrubber
from canvasd.stores.paths import actual, files_under, printable

MAX_TEXT = 256 * 1024
MAX_INDEXED = 32  # sessions


class _Index(NamedTuple):
    positions: dict[str, int]  # by the start of each record's hash
    ids: set[str]
    nameless: set[int]  # the positions of records with no id of their own, which can be known only by their place


class Resolver:
    def __init__(self, sources: Iterable[Source], redact_patterns: tuple[str, ...] = ()) -> None:
        self._unlisted, self._opened, self._scrub = list(sources), Catalogue(), Scrubber(redact_patterns)
        self._index, self._elsewhere = lru_cache(MAX_INDEXED)(_index_of), cache(self._look_elsewhere)

    def resolve(self, host: str, locator: Locator) -> Evidence:
        if host not in HOSTS:
            return Evidence("gone", None, locator.store)
        home = self._opened.stream(HOSTS[host], actual(locator.store), locator.session)
        if home and (record := _matching(home, locator.position, locator)):
            return Evidence("intact", self._text(home, record, locator), locator.store)
        changed = False
        for stream in filter(None, [home, *self._elsewhere(HOSTS[host], actual(locator.store), locator.session)]):
            index = self._index(stream)
            if record := _matching(stream, index.positions.get(locator.sha256[:16], -1), locator):
                return Evidence("moved", self._text(stream, record, locator), printable(stream.path))
            changed |= locator.record_id in index.ids or (stream == home and locator.position in index.nameless)
        return Evidence("changed" if changed else "gone", None, locator.store)

    def close(self) -> None:
        self._opened.close()

    def _look_elsewhere(self, host: Host, path: str, session: str | None) -> list[Stream]:
        """Hosts rename, archive, compress and import transcripts, but keep the session's id in the new name."""
        while self._unlisted:
            self._opened.add_source(self._unlisted.pop(0))
        name = session or os.path.basename(path).partition(".jsonl")[0]
        nearby = os.path.dirname(os.path.dirname(path) if session else path)
        files = files_under(nearby) if nearby.count("/") > 1 else ()
        streams = [host.stream(file) for file in files if host.transcript_of(file) == file]
        streams += [found.stream for found in self._opened.found if found.stream.host is host]
        return [one for one in streams if name and (one.session or os.path.basename(one.path)).startswith(name)]

    def _text(self, stream: Stream, record: Record, locator: Locator) -> str | None:
        texts = map(_event_text, _about_call(stream.reader().decode(record), locator.call_id))
        return self._scrub.whole("\n\n".join(filter(None, texts)), MAX_TEXT) or None


def _index_of(stream: Stream) -> _Index:
    index, reader = _Index({}, set(), set()), stream.reader()
    with suppress(OSError, StoreError):
        for record in stream.store.records(stream.session):
            index.positions.setdefault(sha256(record.raw).hexdigest()[:16], record.position)
            if "id" not in record.data and "uuid" not in record.data:
                index.nameless.add(record.position)
            if record.data:
                reader.decode(record)  # gives it its id
            index.ids.add(record.id)
    return index


def _matching(stream: Stream, position: int, locator: Locator) -> Record | None:
    try:
        records = stream.store.records_at(stream.session, position) if 0 <= position < 2**62 else []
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
