"""Turn a trace into a canvas: a node index and its Mermaid projection, in openclaw-mem's format."""

from canvasd.canvas.document import build, canvas_json, canvas_mermaid
from canvasd.canvas.index import TraceError

__all__ = ["TraceError", "build", "canvas_json", "canvas_mermaid"]
