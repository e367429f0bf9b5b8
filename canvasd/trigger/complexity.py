"""Mode `complex`: was the work since the last receipt involved enough to deserve a map?"""

from collections import Counter

from canvasd.model.project import is_scratch
from canvasd.prose.cues import cue, folded
from canvasd.session.state import Session
from canvasd.shell.places import is_within


class Tally:
    def __init__(self, session: Session) -> None:
        assert session.task
        self.runs = [run for run in session.task.runs if run.number > session.receipted]
        self.steps = [step for step in session.task.steps if step.run > session.receipted and step.kind != "read"]
        self.calls = sum(run.calls - run.reads for run in self.runs)
        self.failures = Counter(step.key for step in self.steps if step.check and step.state == "failed")
        self.kinds = {step.kind for step in self.steps}

    def decisive(self) -> str | None:
        apart = {step.key for step in self.steps if step.kind == "subagent"}
        jobs = {step.key for step in self.steps if step.state == "running" and step.kind in ("command", "check")}
        checks = sum(bool(step.check) and step.state in ("done", "failed") for step in self.steps)
        finished = {step.key for step in self.steps if step.kind == "plan" and step.state == "done"}
        triggers = {
            "a compaction": "compaction" in self.kinds,
            "two or more subagents or background jobs": len(apart | jobs) >= 2,
            "a risky action with two or more checks": any(run.risky for run in self.runs) and checks >= 2,
            "three or more plan items finished": sum(not cue("routine_step").search(folded(one)) for one in finished)
            >= 3,
            "a check that failed three times": max(self.failures.values(), default=0) >= 3,
        }
        return next((name for name, holds in triggers.items() if holds), None)

    def is_simple(self) -> bool:
        return self.calls <= 3 and not any(
            step.state in ("failed", "skipped") for step in self.steps if step.kind != "plan"
        )

    def signals(self) -> list[str]:
        folders = {folder.rstrip("/") for run in self.runs for folder in run.folders if folder.startswith(("/", "~"))}
        folders = {folder for folder in folders - {"", "~"} if not is_scratch(f"{folder}/")}
        found = {
            "more than five tool calls": self.calls > 5,
            "more than one repository": not any(all(is_within(one, top) for one in folders) for top in folders or {""}),
            "a delegation": "subagent" in self.kinds,
            "three or more prompts": sum(bool(run.prompt) for run in self.runs) >= 3,
            "a failed check": bool(self.failures),
        }
        return [name for name, holds in found.items() if holds]
