"""Tell from a run's prompt, deeds and final reply whether it is a task boundary. See docs/boundaries.md."""

from canvasd.prose.boundary.detector import read_boundary
from canvasd.prose.boundary.wrap_up import is_about_the_work

__all__ = ["is_about_the_work", "read_boundary"]
