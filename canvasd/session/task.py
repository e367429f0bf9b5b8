"""The runs and steps of one task, in bounded space."""

from collections import Counter
from dataclasses import dataclass, field, replace

from canvasd.model.cut import CLOSING_BYTES, EXCERPT_BYTES, cut_middle
from canvasd.session.facts import Kind, Message, Run, Step

MAX_RUNS, FIRST_RUNS, WHOLE_RUNS = 200, 10, 24
RECENT_STEPS = 32  # of each kind, which stay whole
TRIM_EVERY = 128

_OLD_BYTES = 512
# Of older steps, the last of each key and state is kept, so that a check or a file is known when it comes up again.
_REMEMBERED: dict[Kind, int] = {"check": 2000, "edit": 2000, "plan": 400, "commit": 100, "shipment": 100, "action": 100}


@dataclass(slots=True)
class Task:
    runs: list[Run] = field(default_factory=list)  # the first few, and the latest
    steps: list[Step] = field(default_factory=list)
    host_title: str | None = None
    rules: list[str] = field(default_factory=list)  # that outlived the session's earlier tasks
    before: list[str] = field(default_factory=list)  # those tasks, a line or two each
    forgotten: int = 0  # requests between those
    added: int = 0  # steps, in all

    def add(self, run: Run, host_title: str | None) -> None:
        self.host_title = host_title
        reply = run.reply and _cut(run.reply, CLOSING_BYTES)
        steers = [_cut(steer, EXCERPT_BYTES) for steer in run.steers]
        remarks = [cut_middle(text, _OLD_BYTES) for text in run.remarks[-12:]]
        prompt = run.prompt and cut_middle(run.prompt, CLOSING_BYTES)
        self.runs.append(
            replace(run, prompt=prompt, reply=reply, steers=steers, remarks=remarks, steps=[], sent=None, tools=None)
        )
        if len(self.runs) > 3:
            _shorten(self.runs[-4], EXCERPT_BYTES)
        if len(self.runs) > WHOLE_RUNS + FIRST_RUNS:
            _shorten(self.runs[-WHOLE_RUNS - 1], _OLD_BYTES)
        if len(self.runs) > MAX_RUNS:
            self.forgotten += bool(self.runs.pop(FIRST_RUNS).prompt)
        for step in run.steps:
            self.add_step(step)

    def add_step(self, step: Step) -> None:
        self.steps.append(step)
        step.order = self.added = self.added + 1
        if self.added % TRIM_EVERY == 0:
            self.steps = trimmed(self.steps)


def trimmed(steps: list[Step]) -> list[Step]:
    kept, seen, counts = [], set(), Counter[Kind]()
    for step in reversed(steps):
        is_new = (step.kind, step.key, step.state) not in seen
        seen.add((step.kind, step.key, step.state))
        if counts[step.kind] >= RECENT_STEPS:
            if not is_new or counts[step.kind] >= _REMEMBERED.get(step.kind, 0):
                continue
            step.excerpt = cut_middle(step.excerpt, _OLD_BYTES)
        counts[step.kind] += 1
        kept.append(step)
    return kept[::-1]


def _shorten(run: Run, limit: int) -> None:
    run.reply, run.remarks = run.reply and _cut(run.reply, limit), run.remarks[: 12 * (limit > _OLD_BYTES)]
    if limit == _OLD_BYTES:
        run.prompt, run.steers = run.prompt and cut_middle(run.prompt, limit), [_cut(one, limit) for one in run.steers]


def _cut(message: Message, limit: int) -> Message:
    return replace(message, text=cut_middle(message.text, limit - 1))
