"""`traceMode = "task"`: a row for each request that led to work, as many of the latest as fit a screen."""

import re
from itertools import pairwise, product

from canvasd.account.ending import last_word
from canvasd.account.failures import rulings_of
from canvasd.account.title import goal_of
from canvasd.account.work import Item, is_edit, items_of
from canvasd.model.account import Account
from canvasd.model.cut import cut_words
from canvasd.model.policy import Policy
from canvasd.model.receipt import Edge, Node
from canvasd.prose.prompts import request_in
from canvasd.session.task import Task
from canvasd.trace import nodes
from canvasd.trace.nodes import Drawn, Sheet
from canvasd.trace.rows import ASIDES, BY_RANK, COLUMNS, ESSENTIAL, MAX_COLUMNS, Columns, Row, work_columns

# In pixels, about: the screen that the default `maxNodes` is to fit, a row's frame, and a node.
_SCREEN, _FRAME, _NODE = 880, 80, 108
_USUAL_NODES = Policy().max_nodes
# Folders, and the file before a test's name, would crowd out the error.
_FOLDERS = re.compile(r"(?<![^\s'\"(@])/?(?:[\w.@~-]+/)+[\w.@~-]+(?=/[\w.-]+\.\w)|^FAILED \S+(?=::)")
_WARNINGS = {
    "unsupported_claim": "last failed",
    "unchecked_claim": "no such check was seen",
    "unbacked_action": "no such call was seen",
}


def storyboard(task: Task, account: Account, policy: Policy) -> Sheet:
    board = _Board(task, account, policy.max_nodes)
    every, screens = board.rows, max(policy.max_nodes / _USUAL_NODES, 1)
    worked = any(row.has_work for row in every) and screens < 4
    told = [row for row in every[1:-1] if row.has_work or (not worked and request_in(row.runs[0].prompt or "").weight)]
    told = [every[0], *told, every[-1]][: len(every)]
    for count in range(min(len(told), int(4 * screens)), 0, -1):
        rows = board.drawn(told[-count:], most=int(5 * screens))
        height = sum(_FRAME + _NODE * max(map(len, row)) for row in rows)
        if height <= _SCREEN * screens and sum(len(column) for row in rows for column in row) <= policy.max_nodes:
            break
    return _sheet(rows, account, policy.max_label_chars)


def heading(account: Account) -> str:
    branch, state = cut_words(account.branch or "", 30), account.state.replace("_", " ")
    about = " · ".join(filter(None, [account.project.name, branch, account.ended_at[:10], state]))
    return f"{cut_words(account.title, max(120 - len(about), 40))} · {about}"


def _rows(task: Task, items: list[Item]) -> list[Row]:
    """From the goal to the last word. Work from before or after those goes to the nearest row."""
    goal, last = goal_of(task), last_word(task)
    rows: list[Row] = []
    for before, run in pairwise([None, *task.runs]):
        if run and min(goal.number, last.number) <= run.number <= last.number:
            if run.prompt or not rows:
                rows.append(Row([], before.reply.text if before and before.reply else ""))
            rows[-1].runs.append(run)
    places = {run.number: row for row in rows for run in row.runs}

    def row_at(number: int) -> Row:
        return places.get(number) or (rows[-1] if number > last.number else rows[0])

    for item in items:
        row_at(item.step.run).items.append(item)
    for step in filter(is_edit, task.steps):
        row_at(step.run).edits.append(step)
    return rows


class _Board:
    def __init__(self, task: Task, account: Account, max_nodes: int) -> None:
        self.task, self.account, self.max_nodes = task, account, max_nodes
        self.items = items_of(task)
        self.rows, self.rulings = _rows(task, self.items), rulings_of(task, self.items, last_word(task))

    def drawn(self, shown: list[Row], most: int) -> list[list[list[Drawn]]]:
        """These rows, below the goal and one node for all the others."""
        hidden = [] if shown[0] is self.rows[0] else [row for row in self.rows if row not in shown]
        first = [self._older(hidden)[: max(self.max_nodes - 2, 1)]] if hidden else []
        middle = [_in_order(self._columns(row, row.items, most * 2 // 5), self.max_nodes) for row in shown[:-1]]
        # What is still red is never folded away with its row.
        on_show = {item.id for row in shown for item in row.items}
        red = {point.node_id for point in (*self.account.failing, *self.account.left_red)} - on_show
        items = [*(item for item in self.items if item.id in red), *shown[-1].items]
        room = self.max_nodes - sum(map(len, first))
        for fewer in range(most, 0, -1):
            columns = self._columns(shown[-1], items, fewer) | {"left": nodes.at_most(fewer, self._left())}
            if sum(len(columns.get(name, ())) for name in ESSENTIAL) <= room:
                break
        if hidden and room < 3:
            del columns["asked"]
        return [row for row in (*first, *middle, _in_order(columns, room)) if row]

    def _columns(self, row: Row, items: list[Item], most: int) -> Columns:
        steers = [nodes.asked("request", steer) for run in row.runs for steer in run.steers]
        asked = [row.asked("goal" if row is self.rows[0] else "request"), *nodes.at_most(1, steers)][:most]
        closing = next((run.closing for run in reversed(row.runs) if run.closing and run.outcome == "success"), None)
        reply = [nodes.reply(closing, closing=row is self.rows[-1])] if closing else []
        return {"asked": asked, **work_columns(row, items, self.rulings, most), "reply": reply}

    def _older(self, rows: list[Row]) -> list[list[Drawn]]:
        later = [row.asked("request") for row in rows[1:]]
        edited = [step for row in rows for step in row.edits]
        counts = {"more request": len(later) + self.task.forgotten, "edited file": len({step.key for step in edited})}
        told = ", ".join(f"{count} {noun}{'s' * (count > 1)}" for noun, count in counts.items() if count)
        edits = [nodes.edits([], edited)] if edited else []
        folded = [nodes.together([*later, *edits], told, "rows")] if told else []
        done = work_columns(Row([]), [item for row in rows for item in row.items if item.id not in self.rulings], {}, 1)
        return list(filter(None, ([rows[0].asked("goal")], folded, done["commit"], done["shipment"], done["action"])))

    def _left(self) -> list[Drawn]:
        run, plan = last_word(self.task), {item.id: item for item in self.items}
        left = []
        for state, points in (("pending", self.account.open), ("blocked", self.account.blocked)):
            for point in points:
                node, at = Node(point.node_id, "open", point.label, state), run.reply.at if run.reply else [run.started]
                said = Drawn(node, f"From the closing message:\n{point.label}\n", at)
                left.append(nodes.work(plan[point.node_id]) if point.node_id in plan else said)
        return left


def _in_order(columns: Columns, room: int) -> list[list[Drawn]]:
    """The columns that matter most, within `room` nodes."""
    kept: Columns = {}
    for name in sorted(columns, key=BY_RANK.index):
        if columns[name] and len(kept) < MAX_COLUMNS - 2 * (name in ASIDES) and len(columns[name]) <= room:
            kept[name], room = columns[name], room - len(columns[name])
    return [kept[name] for name in COLUMNS if name in kept]


def _sheet(rows: list[list[list[Drawn]]], account: Account, limit: int) -> Sheet:
    def short(text: str) -> str:
        return cut_words(_FOLDERS.sub("…", text), limit)

    sheet = Sheet([each for row in rows for column in row for each in column])
    sheet.storyboard = [[[each.node.id for each in column] for column in row] for row in rows]
    for before, after in pairwise(column for row in sheet.storyboard for column in row):
        # Two stacks are joined side by side: an arrow from each to each would be a thicket.
        abreast = zip(before + before[-1:] * len(after), after, strict=False)
        sheet.edges += [Edge(*pair) for pair in (abreast if len(before) > 1 < len(after) else product(before, after))]
    for row in rows:
        edit = next((each.node.id for column in row for each in column if each.node.kind == "edit"), None)
        looped = [each for column in row for each in column if each.loop is not None and each.node.kind == "check"]
        sheet.edges += [Edge(each.node.id, edit, short(each.loop or "")) for each in looped if edit]
    closing = next((each.node for column in rows[-1] for each in column if each.node.kind == "reply"), None)
    if closing:
        sheet.closing, red = closing.id, {failure.node_id: failure.label for failure in account.failing}
        closing.state = "failed" if closing.id in red else closing.state  # it says so, though no tool did
        if found := next((each for each in account.findings if each.code in _WARNINGS), None):
            check = re.sub(r" \S*/.*", "", red.get(found.node_id, ""))  # its name, without its files
            closing.detail = " ".join(filter(None, ["⚠", check, _WARNINGS[found.code]]))
        elif account.state == "waiting" and account.asks:
            closing.detail = f"? {account.asks}"
    for each in sheet.drawn:
        each.node.label = short(each.node.label or "(no text)")
        each.node.detail = each.node.detail and short(each.node.detail)
        each.node.summary = each.node.summary or each.node.detail  # the node index has no place for a detail
    sheet.drawn[0].node.state = "done" if account.state == "done" else "running"
    return sheet
