"""One receipt for the terminal: its summary and its node index."""

from collections.abc import Iterator

from canvasd.receipts.values import Node, Receipt, TaskMap
from canvasd.views.screen import STATE_COLOURS, Screen, full_time
from canvasd.views.summary import (
    Summary,
    done_line,
    dotted,
    finding_text,
    is_spoken,
    project_name,
    rows,
    summarise,
    tally,
    unsaid_findings,
)
from canvasd.views.text import fit, pad, plain, width

_FEWEST_NODES = 6
_WIDE = 120


def receipt_view(
    receipt: Receipt, task: TaskMap, screen: Screen, successor: str | None = None, most_lines: int | None = None
) -> str:
    """To stay near `most_lines`, the index leaves out routine nodes, so that the summary does not scroll away."""
    summary = summarise(receipt, task)
    place = [project_name(receipt.cwd, receipt.host), fit(receipt.branch, screen.columns // 3)]
    top = [screen.paint(fit(dotted([*place, receipt.boundary, tally(receipt.counts)]), screen.columns), "bold")]
    if successor:
        top += screen.section("STALE", "yellow", [f"the run went on: {screen.hint('show', successor)}"])
    top += screen.section("GOAL", "bold", [summary.goal], most=1 if screen.columns >= _WIDE else 2)
    top += attention(receipt, summary, screen)
    if summary.done:
        top += screen.section("DONE", "green", [done_line(summary)])
    end = list(_whereabouts(receipt, screen))
    if suggested := next(iter([*summary.failing, *summary.blocked, *summary.open]), summary.reply):
        end.append(fact("Evidence", screen.hint("show", receipt.id[:8], suggested.id), screen))
    room = max(most_lines - len(top) - len(end) - 3, _FEWEST_NODES) if most_lines else len(task.nodes)
    return "\n".join([*top, "", *_index(task, summary, screen, room), "", *end])


def troubles(summary: Summary) -> list[tuple[str, str, list[Node]]]:
    """Each heading, with its colour and its nodes."""
    return [
        ("FAILING", "red", summary.failing),
        ("OPEN", "yellow", summary.open),
        ("BLOCKED", "magenta", summary.blocked),
        ("RUNNING", "blue", summary.running),
    ]


def attention(receipt: Receipt, summary: Summary, screen: Screen, indent: int = 0) -> Iterator[str]:
    for name, style, nodes in troubles(summary):
        yield from screen.section(name, style, [node.label for node in nodes], indent=indent)
    findings = map(finding_text, unsaid_findings(receipt, summary.failing))
    yield from screen.section("FINDING", "yellow", findings, indent=indent)


def _index(task: TaskMap, summary: Summary, screen: Screen, room: int) -> Iterator[str]:
    nodes = [node for head, hanging in rows(task) for node in (head, *hanging)]
    if len(nodes) > room:
        urgent = [*summary.failing, *summary.blocked, *summary.open, *summary.running]
        results = [node for node in summary.done if node.kind in ("check", "commit")]
        ranked = dict.fromkeys([nodes[0], *urgent, summary.reply, summary.asked, *results, *reversed(nodes)])
        kept = [node for node in ranked if node][: room - 1]
        nodes = [node for node in nodes if node in kept]

    id_columns = min(max((width(plain(node.id)) for node in nodes), default=4), 40)
    yield screen.paint(f"{pad('NODE', id_columns)}  STATE    LABEL", "dim")
    for node in nodes:
        spoken = is_spoken(node)
        style = "dim" if spoken and node.state == "done" else STATE_COLOURS.get(node.state)
        cells = [screen.paint(pad(plain(node.id), id_columns), "cyan"), screen.paint(pad(plain(node.state), 7), style)]
        yield "  ".join([*cells, fit(("" if spoken else "  ") + plain(node.label), screen.columns - id_columns - 11)])
    if left := len(task.nodes) - len(nodes):
        yield screen.paint(f"… and {left} more with --all", "dim")


def _whereabouts(receipt: Receipt, screen: Screen) -> Iterator[str]:
    yield fact("Receipt", dotted([receipt.id, receipt.host, full_time(receipt.ended_at)]), screen)
    if receipt.cwd:
        yield fact("Folder", screen.path(receipt.cwd), screen)
    if receipt.resume:
        yield fact("Resume", receipt.resume, screen)
    elif receipt.session_id:
        yield fact("Session", receipt.session_id, screen)


def fact(name: str, text: str, screen: Screen) -> str:
    """Never cut, because these get copied."""
    return f"{screen.paint(f'{name:<8}', 'dim')} {plain(text)}"
