"""What was said in a task, in bounded space. All of its text is redacted."""

from dataclasses import dataclass


@dataclass(slots=True)
class Talk:
    pass
