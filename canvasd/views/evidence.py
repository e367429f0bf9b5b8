"""One node's evidence, with where it came from."""

from rich.cells import cell_len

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


def evidence_view(node: Node, proof: Proof, screen: Screen, most_lines: int | None = None) -> str:
    state = screen.paint(plain(node.state), STATE_COLOURS.get(node.state))
    start = f"{screen.paint(plain(node.id), 'cyan')}  {state}  "
    label = fit(plain(node.label), screen.columns - cell_len(plain(node.id) + plain(node.state)) - 4)
    sound = proof.status not in ("changed", "gone")
    head = [start + screen.paint(label, "bold"), screen.paint(f"From {origin(proof)}", "dim" if sound else "yellow")]
    if proof.store:
        head.append(screen.paint(screen.path(proof.store), "dim"))
    lines = plain_lines(proof.text).split("\n")
    return "\n".join([*head, "", *(_ends(lines, most_lines - 6, screen) if most_lines else lines)])


def _ends(lines: list[str], rows: int, screen: Screen) -> list[str]:
    """The start and, at more length, the end, where a check gives its verdict. A long line takes several rows."""

    def within(candidates: list[str], room: int) -> list[str]:
        taken = []
        for line in candidates:
            if room <= 0:
                break
            taken.append(fit(line, room * screen.columns))
            room -= max(-(-cell_len(taken[-1].expandtabs()) // screen.columns), 1)
        return taken

    rows = max(rows, 12)
    if within(lines, rows + 2) == lines:
        return lines
    start = within(lines, rows // 3 if len(lines) > 1 else rows)
    end = within(lines[len(start) :][::-1], rows - rows // 3)[::-1]
    left = len(lines) - len(start) - len(end)
    # Without these, the end of an old failure would seem to follow from the start of the run that passed.
    marks = [line for line in lines[len(start) : len(start) + left] if line in _MARKS][-1:]
    gap = f"[… {counted(left, 'line') if left else 'some text'} left out; --all shows all]"
    return [*start, screen.paint(gap, "dim"), *marks, *end]
