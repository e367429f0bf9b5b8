"""One receipt for the terminal: its summary and its node index."""

from collections.abc import Iterator

from canvasd.receipts.values import Node, Receipt, TaskMap
from canvasd.views.screen import STATE_COLOURS, Screen, full_time
from canvasd.views.summary import Summary, dotted, finding_text, is_spoken, project_name, summarise, tally
from canvasd.views.text import fit, pad, plain, width


def receipt_view(receipt: Receipt, task: TaskMap, screen: Screen, successor: str | None = None) -> str:
    summary = summarise(receipt, task)
    headline = dotted(
        [project_name(receipt.cwd, receipt.host), receipt.branch, receipt.boundary, tally(receipt.counts)]
    )
    lines = [screen.paint(fit(headline, screen.columns), "bold")]
    if successor:
        lines += screen.section("STALE", "yellow", [f"the run went on: {screen.hint('show', successor)}"])
    lines += screen.section("GOAL", "bold", [summary.goal])
    lines += attention(receipt, summary, screen)
    if summary.done:
        lines += screen.section("DONE", "green", [dotted(node.label for node in summary.done)])
    lines += ["", *_index(task, screen), "", *_whereabouts(receipt, screen)]
    if suggested := next(iter([*summary.failing, *summary.blocked, *summary.open]), summary.reply):
        lines.append(_fact("Evidence", screen.hint("show", receipt.id, suggested.id), screen))
    return "\n".join(lines)


def attention(receipt: Receipt, summary: Summary, screen: Screen, most: int = 200, indent: int = 0) -> Iterator[str]:
    """What needs the reader: up to `most` items of each kind, with a finding beside the check that it is about."""
    failing = {node.id for node in summary.failing[:most]}

    def items(nodes: list[Node]) -> list[str]:
        shown = []
        for node in nodes[:most]:
            notes = [
                finding_text(found) for found in receipt.findings if found.node_id == node.id and node.id in failing
            ]
            shown.append(f"{node.label} ({'; '.join(notes)})" if notes else node.label)
        return shown + [f"and {len(nodes) - most} more"] * (len(nodes) > most)

    yield from screen.section("FAILING", "red", items(summary.failing), indent=indent)
    yield from screen.section("OPEN", "yellow", items(summary.open), indent=indent)
    yield from screen.section("BLOCKED", "magenta", items(summary.blocked), indent=indent)
    yield from screen.section("RUNNING", "blue", items(summary.running), indent=indent)
    others = [finding_text(found) for found in receipt.findings if found.node_id not in failing]
    yield from screen.section("FINDING", "yellow", others, indent=indent)


def _index(task: TaskMap, screen: Screen) -> Iterator[str]:
    id_columns = min(max((width(plain(node.id)) for node in task.nodes), default=4), 40)
    yield screen.paint(f"{pad('NODE', id_columns)}  STATE    LABEL", "dim")
    for node in task.nodes:
        spoken = is_spoken(node)
        state = screen.paint(
            pad(plain(node.state), 7), "dim" if spoken and node.state == "done" else STATE_COLOURS.get(node.state)
        )
        label = fit(("" if spoken else "  ") + plain(node.label), screen.columns - id_columns - 11)
        yield f"{screen.paint(pad(plain(node.id), id_columns), 'cyan')}  {state}  {label}"


def _whereabouts(receipt: Receipt, screen: Screen) -> Iterator[str]:
    yield _fact("Receipt", dotted([receipt.id, receipt.host, full_time(receipt.ended_at)]), screen)
    if receipt.cwd:
        yield _fact("Folder", screen.path(receipt.cwd), screen)
    if receipt.resume:
        yield _fact("Resume", receipt.resume, screen)
    elif receipt.session_id:
        yield _fact("Session", receipt.session_id, screen)


def _fact(name: str, text: str, screen: Screen) -> str:
    """Never cut, because these get copied."""
    return f"{screen.paint(f'{name:<8}', 'dim')} {plain(text)}"
