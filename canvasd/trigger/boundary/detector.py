"""Decide whether a run is a task boundary."""

import re

from canvasd.model.decision import Boundary, BoundaryKind

_CUES: dict[BoundaryKind, re.Pattern[str]] = {
    "handoff": re.compile(r"\bhand-?(?:off|over)\b|交接"),
    "checkpoint": re.compile(r"\bcheckpoint\b|檢查點|检查点"),
    "map": re.compile(r"\b(?:task|work) map\b|任務地圖|任务地图"),
    "verifier": re.compile(r"\bverdict\b|驗收|验收"),
    "subagent": re.compile(r"\bsub-?agent (?:reported|finished|returned)\b"),
    "closure": re.compile(r"\b(?:all done|wrap (?:it )?up|commit and push)\b|收尾|全部完成"),
}


def detect(prompt: str, reply: str) -> Boundary | None:
    """The boundary that this run is, if any. `prompt` is empty when the host started the run."""
    text = f"{prompt[:400]}\n{reply[:400]}".lower()
    return next((Boundary(kind, kind) for kind, cue in _CUES.items() if cue.search(text)), None)


def is_about_the_work(prompt: str) -> bool:
    """Whether a prompt only asks to wrap up, ship, verify or record the work already done."""
    return len(prompt) < 200 and detect(prompt, "") is not None
