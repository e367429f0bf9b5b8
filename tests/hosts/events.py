"""What a host's reader makes of the sessions at a path."""

from contextlib import closing

from canvasd.pipeline.sources import catalogue


def events_in(path, kind):
    with closing(catalogue(paths=[path])) as found:
        readings = [session.stream.reader().read(session.stream, to_end=True) for session in found.since(None)]
        return [event for reading in readings for events in reading for event in events if isinstance(event, kind)]
