"""Tell from a run's prompt and final reply whether it is a task boundary."""

from canvasd.trigger.boundary.detector import detect, is_about_the_work

__all__ = ["detect", "is_about_the_work"]
