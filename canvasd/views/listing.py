"""Receipts as a table, one to a line."""

from collections.abc import Sequence

from canvasd.receipts.search import Match
from canvasd.receipts.values import Receipt
from canvasd.views.screen import Screen
from canvasd.views.summary import project_name, tally
from canvasd.views.text import fit, pad, plain, width

Row = tuple[Receipt, Match | None]

_WIDE = 120


def table(rows: Sequence[Row], screen: Screen) -> str:
    """A narrow screen gives the title the room: ids are shortened, and only the worst state is named."""
    wide = screen.columns >= _WIDE
    receipts = [receipt for receipt, _ in rows]
    columns = {
        "ID": [(plain(receipt.id)[: 12 if wide else 8], "cyan") for receipt in receipts],
        "ENDED": [(screen.when(receipt.ended_at), "dim") for receipt in receipts],
        "PROJECT": [(fit(project_name(each.cwd, each.host), 24 if wide else 14), "") for each in receipts],
        "HOST": [(fit(plain(receipt.host), 14), "dim") for receipt in receipts],
        "STATE": [_state(receipt, wide) for receipt in receipts],
    }
    if not wide:
        del columns["HOST"]
    widths = [max(width(text) for text, _ in [(name, ""), *cells]) for name, cells in columns.items()]
    room = max(screen.columns - sum(widths) - 2 * len(widths), 12)

    lines = [screen.paint("  ".join([*map(pad, columns, widths), "TITLE"]), "dim")]
    for (receipt, match), cells in zip(rows, zip(*columns.values(), strict=True), strict=True):
        painted = [screen.paint(pad(text, size), style) for (text, style), size in zip(cells, widths, strict=True)]
        lines.append("  ".join([*painted, fit(plain(receipt.title), room)]))
        if match and match.node_id:
            node_id = fit(plain(match.node_id), 30)
            line = fit(plain(match.line), screen.columns - widths[0] - width(node_id) - 4)
            lines.append(f"{' ' * widths[0]}  {screen.paint(node_id, 'dim')}  {line}")
    return "\n".join(lines)


def _state(receipt: Receipt, wide: bool) -> tuple[str, str]:
    counts = receipt.counts
    for name, style in (("failing", "red"), ("blocked", "magenta"), ("open", "yellow")):
        if count := getattr(counts, name):
            return tally(counts) if wide else f"{count} {name}", style
    if receipt.findings:
        return "unverified", "yellow"
    return ("-", "dim") if receipt.imported else (fit(plain(receipt.boundary), 10) or "-", "green")
