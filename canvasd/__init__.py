"""canvasd watches AI agents from outside and writes a receipt at each task boundary."""

from collections.abc import Mapping
from os import PathLike
from typing import Any

__version__ = "0.1.0"
__all__ = ["build_canvas"]


def build_canvas(trace: Mapping[str, Any], base_dir: str | PathLike[str] | None = None) -> dict[str, Any]:
    """Return the canvas of a trace: what `canvasd build --json` prints, with the diagram under "mermaid".

    Relative refs are looked for under `base_dir`, or else the working directory. Nothing is written.
    Raises `canvasd.canvas.TraceError`, a `ValueError`, if the trace is malformed.
    """
    from canvasd.build import build_with_files  # here, so that other commands do not pay for it

    return build_with_files(trace, base_dir)
