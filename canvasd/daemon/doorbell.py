"""Sleep until something is written in one of a few places.

watchfiles knows what changed anywhere, but can only be polled, so it is either slow or costly. This ends the sleep
at once and for free, and says nothing about what happened. It needs Linux; elsewhere it never rings.
"""

import ctypes
import os
import select
from collections.abc import Mapping, Sequence
from contextlib import suppress

_MODIFY, _MOVED_TO, _CREATE = 0x2, 0x80, 0x100

Places = Sequence[Mapping[str, object]]  # paths, each with an identity that changes when it is replaced


class Doorbell:
    def __init__(self) -> None:
        self._libc = ctypes.CDLL(None)
        self._places: Places = ()
        self._watches: dict[tuple[str, object], int] = {}
        self._heard, self._pressed = os.pipe()
        for end in (self._heard, self._pressed):
            os.set_blocking(end, False)
        start = getattr(self._libc, "inotify_init1", None)
        self._inotify: int = start(os.O_NONBLOCK | os.O_CLOEXEC) if start else -1
        self._poll = select.poll()
        for descriptor in {self._heard, self._inotify} - {-1}:
            self._poll.register(descriptor, select.POLLIN)

    @property
    def working(self) -> bool:
        return self._inotify != -1

    def aim(self, places: Places) -> bool:
        """Returns whether any place is new."""
        if places == self._places or not self.working:
            return False
        self._places = places
        wanted = {place for group in places for place in group.items()}
        for place in self._watches.keys() - wanted:
            self._libc.inotify_rm_watch(self._inotify, self._watches.pop(place))
        new = wanted - self._watches.keys()
        for place in new:
            path = os.fsencode(place[0])
            self._watches[place] = self._libc.inotify_add_watch(self._inotify, path, _MODIFY | _MOVED_TO | _CREATE)
        return bool(new)

    def wait(self, timeout: float) -> bool:
        """Whether it rang."""
        ready = self._poll.poll(timeout * 1000)
        for descriptor, _ in ready:
            with suppress(BlockingIOError):
                os.read(descriptor, 65_536)
        return bool(ready)

    def press(self) -> None:
        """Safe in a signal handler."""
        with suppress(OSError):
            os.write(self._pressed, b"!")

    def close(self) -> None:
        descriptors, self._inotify, self._pressed = {self._heard, self._pressed, self._inotify} - {-1}, -1, -1
        self._heard = -1
        for descriptor in descriptors:
            os.close(descriptor)
