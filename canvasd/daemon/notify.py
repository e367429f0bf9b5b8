"""systemd's notification protocol: one datagram on a Unix socket."""

import math
import os
import socket
import time
from contextlib import suppress


class Notifier:
    def __init__(self) -> None:
        self._address = os.environ.pop("NOTIFY_SOCKET", "")  # an outside builder must not inherit it
        period = os.environ.get("WATCHDOG_USEC", "")
        self.ping_every = int(period) / 4e6 if period.isdecimal() and int(period) else math.inf
        self._pinged = 0.0
        self._status = ""

    def send(self, message: str) -> None:
        if self._address:
            address = "\0" + self._address[1:] if self._address.startswith("@") else self._address
            with suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as channel:
                channel.sendto(message.encode(), socket.MSG_DONTWAIT, address)

    def alive(self, status: str) -> None:
        if status != self._status:
            self._status = status
            self.send(f"STATUS={status}")
        if time.monotonic() - self._pinged >= self.ping_every:
            self._pinged = time.monotonic()
            self.send("WATCHDOG=1")
