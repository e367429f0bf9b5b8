"""Project a storyboard as a Mermaid flowchart, with its text wrapped and cut so that it fits a laptop's screen."""

import re
import textwrap
from collections.abc import Container, Mapping
from itertools import chain
from typing import Any, NamedTuple
from unicodedata import east_asian_width

import msgspec

from canvasd.canvas.index import Index, text
from canvasd.canvas.mermaid import MAX_DRAWN_EDGES, ROOM, STYLES, literal, one_line, size
from canvasd.model.cut import cut_words

Rows = list[list[list[str]]]

_SHAPES = {
    **dict.fromkeys(("goal", "request", "user"), "asked"),
    **dict.fromkeys(("reply", "assistant"), "reply"),
    **dict.fromkeys(("commit", "shipment", "action"), "shipped"),
    **{kind: kind for kind in ("edit", "check", "subagent", "folded", "open")},
}
_DONE = {"check": ("done", "✓"), "commit": ("shipped", "●"), "shipment": ("shipped", "↗"), "action": ("shipped", "↗")}
_MARKS = {"failed": "✗", "pending": "○", "blocked": "■", "running": "…", "skipped": "⊘"}

# Pixels, as Mermaid 11 draws by default. The diagram leaves the viewer's settings alone.
_WIDTH, _HEIGHT = 1384, 880
_LETTER, _LINE = 7, 16
_AROUND_COLUMN, _AROUND_NODE, _AROUND_ROW = 126, 72, 80
_LINE_WIDTHS = (28, 18, 13)  # letters. Mermaid 11 wraps by itself at the first, and Mermaid 13 at the second
_MOST_LINES, _TITLE_WIDTH = 7, 130

_BRACKETS = {"asked": "([ ])", "work": "[ ]", "edit": "[/ /]", "subagent": "[/ \\]", "folded": "[( )]"}
_BRACKETS |= {"check": "{{ }}", "shipped": "[[ ]]", "reply": "( )", "open": "> ]"}
_TONES = STYLES | {
    "asked": "fill:#e0e7ff,stroke:#6366f1",
    "work": "fill:#f4f4f5,stroke:#a1a1aa",
    "reply": "fill:#ffffff,stroke:#a1a1aa",
    "unsure": "fill:#fafafa,stroke:#71717a,stroke-dasharray:4 3",
    "shipped": "fill:#f3e8ff,stroke:#9333ea",
    "left_red": "fill:#fef2f2,stroke:#f87171",
}


class Look(NamedTuple):
    """How a node looks, in Mermaid and on a page alike."""

    shape: str
    tone: str
    mark: str = ""  # says what the tone says, without colour


def look_of(kind: str, state: str, summary: str | None) -> Look:
    shape = _SHAPES.get(kind, "work")
    if state == "failed" and summary == "left_red":
        return Look(shape, "left_red", "✗")
    if state == "done" or (kind, state) == ("goal", "running"):
        return Look(shape, *_DONE.get(kind, (shape if shape in ("asked", "reply") else "work", "")))
    return Look(shape, state if state in ("failed", "pending", "blocked") else "unsure", _MARKS.get(state, "?"))


def rows_of(storyboard: object, known: Container[str]) -> Rows:
    """Empty, unless it is rows of columns of known ids, with no id twice and no list empty."""
    try:
        rows = msgspec.convert(storyboard, Rows)
    except msgspec.ValidationError:
        return []
    ids = [name for row in rows for column in row for name in column if name in known]
    sound = all(row and all(row) for row in rows) and len(set(ids)) == sum(len(each) for row in rows for each in row)
    return rows if sound else []


def draw(index: Index, meta: Mapping[str, Any]) -> str | None:
    """None if the trace is no storyboard, or more than a viewer would draw."""
    named = rows_of(meta.get("storyboard"), index.by_source_id)
    rows = [[[index.by_source_id[name] for name in column] for column in row] for row in named]
    places = {name: (y, x) for y, row in enumerate(rows) for x, column in enumerate(row) for name in column}
    if not rows or len(places) + len(index.edges) > MAX_DRAWN_EDGES:
        return None
    looks, said = {}, {}
    for node, given in zip(index.nodes, index.given, strict=True):
        looks[node["node_id"]] = look = look_of(text(given.get("kind")), node["state"], node["summary"])
        said[node["node_id"]] = one_line(f"{look.mark} {node['label']}"), one_line(text(given.get("detail")))
    # An arrow that left its row would cost the row its direction, so rows are joined instead.
    ends = [(edge, places.get(edge["from"]), places.get(edge["to"])) for edge in index.edges]
    arrows = [(edge, a[0], a[1] > b[1]) for edge, a, b in ends if a and b and a[0] == b[0] and a[1] != b[1]]

    widths = []
    for y, row in enumerate(rows):
        longest = [max(_cells(part) for name in column for part in said[name]) for column in row]
        widths.append(_line_width(longest, [_cells(edge["label"]) for edge, at, _ in arrows if at == y]))
    wrapped = {name: [_wrap(part, widths[y]) for part in said[name]] for name, (y, _) in places.items()}
    for name in (name for name in places if looks[name].shape == "edit"):  # the taller it is, the wider it slants
        wrapped[name][0] = _cut(wrapped[name][0], 3)
    shown = _cut_to_height(rows, wrapped)

    lines, loops = [*_title(text(meta.get("heading"))), "graph TB"], []
    for y, row in enumerate(rows):
        lines += [f'subgraph step{y + 1} [" "]', "direction LR"]
        for name in (name for column in row for name in column):
            start, end = _BRACKETS[looks[name].shape].split()
            lines.append(f"n_{name}{start}{_quoted(shown[name], widths[y])}{end}:::{looks[name].tone}")
        lines.append("end")
    for number, (edge, y, back) in enumerate(arrows):
        label = f"|{_quoted([_cut(_wrap(edge['label'], widths[y]), 4)], widths[y])}|" if edge["label"] else ""
        lines.append(f"n_{edge['from']} {'-.->' if back else '-->'}{label} n_{edge['to']}")
        loops += [f"linkStyle {number} stroke:#dc2626,font-size:12px"] * back
    steps = [f"step{y + 1}" for y in range(len(rows))]
    lines += [" --> ".join(steps)] * (len(steps) > 1) + loops
    tones = dict.fromkeys(looks[name].tone for name in places)
    lines += [f"classDef {tone} {_TONES[tone]},color:#111,font-size:13px,line-height:1.2" for tone in tones]
    diagram = "\n".join([*lines, "classDef step fill:none,stroke:#d4d4d8", f"class {','.join(steps)} step", ""])
    return diagram if size(diagram) <= ROOM else None


def _line_width(columns: list[int], labels: list[int]) -> int:
    """The most letters to a line at which a row fits, given the longest text of each column and arrow."""
    room = (_WIDTH - len(columns) * _AROUND_COLUMN) // _LETTER
    return next((n for n in _LINE_WIDTHS if sum(min(n, each) for each in columns + labels) <= room), _LINE_WIDTHS[-1])


def _cut_to_height(rows: Rows, wrapped: dict[str, list[list[str]]]) -> dict[str, list[list[str]]]:
    """Each node's label and detail, in as many lines as fit. A lone node may be as tall as a stack in its row."""
    for allowed in range(_MOST_LINES, 1, -1):
        shown, height = {}, 0
        for row in rows:
            for column in row:
                most = min(_MOST_LINES, allowed * max(map(len, row)) // len(column))
                for name in column:
                    label, detail = wrapped[name]
                    detail = _cut(detail, max(2, most - min(len(label), most // 2)))
                    shown[name] = [_cut(label, max(1, most - len(detail))), detail]
            stacks = [sum(_AROUND_NODE + _LINE * sum(map(len, shown[name])) for name in column) for column in row]
            height += _AROUND_ROW + max(stacks)
        if height <= _HEIGHT:
            break
    return shown


def _cells(line: str) -> int:
    return len(line) if line.isascii() else len(line) + sum(east_asian_width(letter) in "WF" for letter in line)


def _wrap(label: str, width: int) -> list[str]:
    """A word that is too long, such as a file's name, is broken at a joint if it has one."""
    width = width * len(label) // _cells(label) if (label := one_line(label)) else width
    piece = rf"\S{{1,{width}}}"
    pieces = re.findall(rf"{piece}(?!\S)|{piece}(?<=\w/)|{piece}(?<=\w[_-])|{piece}(?<=\w)(?=[.A-Z])|{piece}", label)
    return textwrap.wrap(" ".join(pieces), width, break_on_hyphens=False)


def _cut(lines: list[str], most: int) -> list[str]:
    rest = " ".join(lines[most - 1 :])
    return lines if len(lines) <= most else [*lines[: most - 1], cut_words(rest, max(map(len, lines)))]


def _quoted(parts: list[list[str]], width: int) -> str:
    lines = [" ".join(part) for part in parts if part] if width == _LINE_WIDTHS[0] else chain(*parts)
    return '"' + ("\n".join(map(literal, lines)) or literal("")) + '"'


def _title(heading: str) -> list[str]:
    """Front matter is YAML, which has escapes of its own. A cut spares the end, where the date and the state are."""
    title = one_line(heading).replace("<", "‹").replace(">", "›")  # no escape stops a tag here
    while _cells(title) > _TITLE_WIDTH:
        title = title[: len(title) // 2 - 1] + "…" + title[len(title) // 2 + 1 :]
    title = re.sub(r'(?<=[&\\"ﬂ¶])', "\u200b", title)  # or an entity, a line break or Markdown could start
    escaped = re.sub(r"[^\w ,./·…-]", lambda match: f"\\U{ord(match[0]):08x}", title)
    return ["---", f'title: "{escaped}"', "---"] if title else []
