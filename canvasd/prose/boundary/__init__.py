"""Tell from a run's prompt and final reply whether it is a task boundary. docs/boundaries.md explains how."""

from canvasd.prose.boundary.detector import detect
from canvasd.prose.boundary.wrap_up import is_about_the_work

__all__ = ["detect", "is_about_the_work"]
