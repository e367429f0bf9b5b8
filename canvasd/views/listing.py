"""Receipts or tasks as a table, one to a line."""

from collections.abc import Iterator, Sequence

from rich.cells import cell_len

from canvasd.model.account import Account
from canvasd.model.filter import Hit
from canvasd.views.screen import TASK_MARKS, Screen
from canvasd.views.text import fit, pad, plain
from canvasd.views.words import STATE_WORDS, title_of

_WIDE = 120


def table(hits: Sequence[Hit], screen: Screen) -> str:
    """A narrow screen gives the title the room: ids are shortened, and the host is left out."""
    wide = screen.columns >= _WIDE
    receipts = [hit.account for hit in hits]
    columns = {
        "ID": [(plain(hit.show_id)[: 12 if wide else 8], "cyan") for hit in hits],
        "ENDED": [(screen.when(each.ended), "dim") for each in receipts],
        "PROJECT": [(fit(plain(each.project.name), 24 if wide else 14), "") for each in receipts],
        "HOST": [(fit(plain(each.host), 14), "dim") for each in receipts],
        "STATE": list(_states(receipts)),
    }
    if not wide:
        del columns["HOST"]
    widths = [max(cell_len(text) for text, _ in [(name, ""), *cells]) for name, cells in columns.items()]
    room = max(screen.columns - sum(widths) - 2 * len(widths), 12)

    lines = [screen.paint("  ".join([*map(pad, columns, widths), "TITLE"]), "dim")]
    for hit, cells in zip(hits, zip(*columns.values(), strict=True), strict=True):
        painted = [screen.paint(pad(text, size), style) for (text, style), size in zip(cells, widths, strict=True)]
        lines.append("  ".join([*painted, fit(title_of(hit.account), room)]))
        for match in (match for match in hit.matches if match.field != "title"):
            node_id = fit(plain(match.node_id or match.field), 30)
            line = fit(plain(match.text), screen.columns - widths[0] - cell_len(node_id) - 4)
            lines.append(f"{' ' * widths[0]}  {screen.paint(node_id, 'dim')}  {line}")
    return "\n".join(lines)


def _states(receipts: Sequence[Account]) -> Iterator[tuple[str, str]]:
    """Where a later receipt of the task is listed, an earlier one's trouble is in the past."""
    later = set()
    for receipt in receipts:
        task, word = (receipt.host, receipt.session_id, receipt.task_id), STATE_WORDS[receipt.state]
        yield (f"({word})", "dim") if task in later else (word, TASK_MARKS[receipt.state][1])
        later.add(task)
