"""How a storyboard's node looks, in Mermaid and on a page alike."""

from typing import NamedTuple

_SHAPES = {
    **dict.fromkeys(("goal", "request", "user"), "asked"),
    **dict.fromkeys(("reply", "assistant"), "reply"),
    **dict.fromkeys(("commit", "shipment", "action"), "shipped"),
    **{kind: kind for kind in ("edit", "check", "subagent", "folded", "open")},
}
_DONE = {"check": ("done", "✓"), "commit": ("shipped", "●"), "shipment": ("shipped", "↗"), "action": ("shipped", "↗")}
_NOT_DONE = {
    "failed": ("failed", "✗"),
    "pending": ("pending", "○"),
    "blocked": ("blocked", "■"),
    "running": ("unsure", "…"),
    "skipped": ("unsure", "⊘"),
}


class Look(NamedTuple):
    shape: str
    tone: str
    mark: str = ""  # says what the tone says, without colour


def look_of(kind: str, state: str, summary: str | None) -> Look:
    shape = _SHAPES.get(kind, "work")
    if state == "failed" and summary == "left_red":
        return Look(shape, "left_red", "✗")
    if state == "done" or (kind, state) == ("goal", "running"):
        return Look(shape, *_DONE.get(kind, (shape if shape in ("asked", "reply") else "work", "")))
    return Look(shape, *_NOT_DONE.get(state, ("unsure", "?")))
