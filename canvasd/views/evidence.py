"""One node's evidence, with where it came from."""

from rich.cells import cell_len, chop_cells

from canvasd.model.receipt import Node
from canvasd.receipts.proof import EARLIER, Proof
from canvasd.views.screen import STATE_COLOURS, Screen
from canvasd.views.text import counted, fit, plain, plain_lines

_MARKS = (EARLIER, "[the last failure]")
_RECORDS = {
    "intact": "the transcript still matches",
    "moved": "the transcript still matches, in a new place",
    "changed": "the transcript has changed since",
    "gone": "the transcript no longer has it",
}


def origin(proof: Proof) -> str:
    if proof.source == "transcript":
        return f"the live transcript, checked against its hash ({proof.status})"
    source = "the receipt's excerpt" if proof.source == "excerpt" else "the label alone, as there is no excerpt"
    return f"{source}; {_RECORDS[proof.status]} ({proof.status})" if proof.status else source


def evidence_view(node: Node, proof: Proof, screen: Screen) -> str:
    state = screen.paint(plain(node.state), STATE_COLOURS.get(node.state))
    start = f"{screen.paint(plain(node.id), 'cyan')}  {state}  "
    label = fit(plain(node.label), screen.columns - cell_len(plain(node.id) + plain(node.state)) - 4)
    sound = proof.status not in ("changed", "gone")
    head = [start + screen.paint(label, "bold"), screen.paint(f"From {origin(proof)}", "dim" if sound else "yellow")]
    if proof.store:
        head.append(screen.paint(screen.path(proof.store), "dim"))
    lines = plain_lines(proof.text).split("\n")
    return "\n".join([*head, "", *(_ends(lines, max(screen.lines - 6, 12), screen) if screen.lines else lines)])


def _ends(lines: list[str], room: int, screen: Screen) -> list[str]:
    """The start and, at more length, the end, where a check gives its verdict. A long line takes several rows."""
    rows = [row for line in lines for row in chop_cells(line.expandtabs(), screen.columns) or [""]]
    if len(rows) <= room + 2:
        return lines
    start, end = room // 3, len(rows) - room * 2 // 3
    # Without these, the end of an old failure would seem to follow from the start of the run that passed.
    marks = [row for row in rows[start:end] if row in _MARKS][-1:]
    gap = f"[… {counted(end - start, 'line')} left out; --all shows all]"
    return [*rows[:start], screen.paint(gap, "dim"), *marks, *rows[end:]]
