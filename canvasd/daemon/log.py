"""The daemon's log: fixed event names with ids, paths and counts. Transcript text never goes here."""

import logging
import os
import sys

import structlog
from structlog.typing import EventDict, FilteringBoundLogger, Processor, WrappedLogger

log: FilteringBoundLogger = structlog.get_logger()


def configure_log() -> None:
    """Readable on a terminal, and one JSON object per line anywhere else."""
    terminal = sys.stderr.isatty()
    renderer: Processor = structlog.processors.JSONRenderer()
    if terminal:
        renderer = structlog.dev.ConsoleRenderer(colors=not os.environ.get("NO_COLOR"), sort_keys=False)
    stderr = logging.Logger("canvasd")
    stderr.addHandler(logging.StreamHandler())  # unlike print, it lets no full disk or closed pipe stop the receipts
    structlog.configure(
        processors=[
            structlog.processors.add_log_level,
            structlog.processors.TimeStamper(fmt="%H:%M:%S" if terminal else "iso", utc=not terminal),
            _printable,
            renderer,
        ],
        wrapper_class=structlog.make_filtering_bound_logger("info"),
        logger_factory=lambda *_: stderr,
    )


def _printable(_: WrappedLogger, __: str, event: EventDict) -> EventDict:
    """A file's name can hold escape codes."""
    return {
        key: ascii(value)[1:-1] if isinstance(value, str) and not value.isprintable() else value
        for key, value in event.items()
    }
