"""One row of a storyboard: what was asked, changed, checked, shipped, answered and left."""

from msgspec import Struct

from canvasd.account.failures import Ruling
from canvasd.account.work import Item, is_errand
from canvasd.prose.prompts import picked, request_in
from canvasd.prose.replies import closing_ask
from canvasd.session.facts import Message, Run, Step
from canvasd.trace import nodes
from canvasd.trace.nodes import Drawn, at_most

MAX_COLUMNS = 6
_TERSE = 24  # characters of a prompt that may need the question before it

ASIDES = ("compaction", "plan")  # worth a column only in a short row
WORK = ("subagent", "command", "edit", "check", "commit", "shipment", "action")
COLUMNS = ("asked", *ASIDES, *WORK, "reply", "left")  # from left to right
# When room runs out, the last goes first.
ESSENTIAL = ("asked", "check", "left", "reply")
BY_RANK = (*ESSENTIAL, "shipment", "action", "edit", "commit", "subagent", "plan", "command", "compaction")

Columns = dict[str, list[Drawn]]

_ENDINGS = {"failed": "the run failed", "aborted": "stopped", "incomplete": "not finished"}


class Row(Struct, eq=False):
    """One request, and the runs that served it."""

    runs: list[Run]
    answers: str = ""  # the reply before it
    items: list[Item] = []  # that were last touched here
    edits: list[Step] = []

    @property
    def has_work(self) -> bool:
        return any(run.calls > run.reads for run in self.runs)

    def asked(self, kind: str) -> Drawn:
        first, last = self.runs[0], self.runs[-1]
        prompt = first.prompt or "(started by the host)"
        drawn = nodes.asked(kind, Message("user", prompt, [first.started]), option := picked(prompt, self.answers))
        if first.undone or last.outcome in _ENDINGS:
            why = ["undone"] if first.undone else [_ENDINGS[last.outcome], last.cause or ""]
            drawn.node.state, drawn.node.detail = "skipped", " · ".join(filter(None, why))
        elif len(prompt) <= _TERSE and not (option or request_in(prompt).weight) and (ask := closing_ask(self.answers)):
            drawn.node.detail = f"(asked: {ask.text})" if request_in(ask.text).weight else None
        return drawn


def work_columns(row: Row, items: list[Item], rulings: dict[str, Ruling], most: int) -> Columns:
    """At most `most` nodes to a column, and fewer where none of them needs a reader."""
    few = max(most // 5, 1)
    kinds: dict[str, list[Item]] = {}
    red: list[Drawn] = []
    for item in items:
        ruling = rulings.get(item.id)
        if ruling and ruling.weight in ("failing", "left_red"):
            drawn = nodes.red(item, ruling.failure, ruling.reason if ruling.weight == "left_red" else None)
            red.insert(0 if ruling.weight == "failing" else len(items), drawn)
        elif not (ruling and item.step.check):
            kinds.setdefault(item.step.kind, []).append(item)

    def drawn_of(kind: str, *states: str) -> list[Drawn]:
        return [nodes.work(item) for item in kinds.get(kind, ()) if item.step.state in states]

    columns = {
        "compaction": at_most(few, drawn_of("compaction", "done")),
        "plan": at_most(few, drawn_of("plan", "done")),
        "subagent": at_most(min(most, few + 1), drawn_of("subagent", "done", "running", "failed", "unknown")),
        "command": at_most(few, drawn_of("command", "running")),
        "edit": [nodes.edits(kinds.get("edit", []), row.edits)] if row.edits else [],
        "check": _checks(items, kinds.get("check", []), rulings, red, most),
        "commit": at_most(few, drawn_of("commit", "done")),
        "shipment": at_most(min(most, few + 1), _shipments(kinds.get("shipment", []))),
        "action": at_most(min(most, few + 2), drawn_of("action", "done", "running", "unknown")),
    }
    sent = [item.step.shipment.kind for item in items if item.step.shipment and item.step.state == "done"]
    if columns["commit"] and sent[-1:] == ["push"] and set(sent) == {"commit", "push"}:
        columns["commit"][-1] = nodes.pushed(columns["commit"][-1], columns["shipment"].pop())
    if not any(columns[name] for name in WORK):
        # What was run or read is worth a node only where nothing else came of it.
        commands = [item for item in kinds.get("command", ()) if is_errand(item.step)] or kinds.get("command", [])
        columns["command"] = at_most(min(most, few + 1), [nodes.work(item) for item in commands[::-1]])[::-1]
        columns["command"] = columns["command"] or at_most(few, drawn_of("read", "done", "running"))
    return columns


def _checks(
    items: list[Item], checks: list[Item], rulings: dict[str, Ruling], red: list[Drawn], most: int
) -> list[Drawn]:
    """A failure that another spelling of the check made good is told on the last that passed."""
    few, passed = max(most // 5, 1), [item for item in checks if item.step.state == "done"]
    elsewhere = [ruling.failure for item in items if (ruling := rulings.get(item.id)) and ruling.weight == "mended"]
    drawn = [nodes.work(item) for item in passed]
    for at, item in reversed(list(enumerate(passed))):
        kind = item.step.check and item.step.check.kind
        alike = [step for step in elsewhere if step.check and step.check.kind == kind]
        if alike and not item.failures:
            drawn[at], elsewhere = nodes.mended(drawn[at], alike), [step for step in elsewhere if step not in alike]
    loops = [each for each in drawn if each.loop is not None][-few:] * (most > len(red) + 1 or len(drawn) == 1)
    plain = at_most(few, [each for each in drawn if each not in loops][::-1])
    unseen = [item for item in checks if item.step.state != "done" and (item.step.state != "skipped" or not drawn)]
    # A look at CI that showed nothing is no news.
    unseen = [item for item in unseen if not (item.step.state == "unknown" and (drawn or red))]
    calm = [*loops, *plain, *at_most(few, [nodes.work(item) for item in unseen])]
    red = at_most(max(most - bool(calm), 1), red)
    return [*calm[: max(most - len(red), not red)], *red]


def _shipments(items: list[Item]) -> list[Drawn]:
    """A push goes without saying beside what it led to."""
    shown = [item for item in items if item.step.state == "done"]
    public = [item for item in shown if item.step.shipment and item.step.shipment.kind != "push"]
    return list(map(nodes.work, public or shown[-1:] or [item for item in items if item.step.state == "unknown"]))
