"""Project nodes and edges as a Mermaid flowchart in which every label stays text."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import accumulate

from canvasd.canvas.index import Edge, Entry
from canvasd.model.cut import cut_line

# Viewers refuse more than 500 edges or 50,000 UTF-16 units, and take seconds to draw well before that.
MAX_DRAWN_NODES = 200
MAX_DRAWN_EDGES = 400
MAX_LABEL_CHARS = 300
ROOM = 48_000
_ROOM_FOR_NODES = 36_000

# A pale fill with its own dark text reads the same on a light page and on a dark one.
STYLES = {
    "done": "fill:#dcfce7,stroke:#16a34a",
    "running": "fill:#dbeafe,stroke:#2563eb",
    "pending": "fill:#fef9c3,stroke:#ca8a04",
    "blocked": "fill:#fdba74,stroke:#c2410c,stroke-width:3px",
    "failed": "fill:#fca5a5,stroke:#dc2626,stroke-width:3px",
    "skipped": "fill:#d4d4d8,stroke:#71717a",
    "unknown": "fill:#fafafa,stroke:#a1a1aa",
}
_URGENCY = {"failed": 0, "blocked": 1, "pending": 2, "running": 3}

_INVISIBLE = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ufeff\ufffe\uffff]")
# Mermaid finds these pairs even after entities are decoded: math, a line break, an icon and its own placeholders.
_LIVE_PAIRS = (("$$", "$\u200b$"), ("\\n", "\\\u200bn"), (":fa-", ":\u200bfa-"), ("ﬂ°", "ﬂ\u200b°"), ("¶ß", "¶\u200bß"))
_SYNTAX = re.compile(
    r"""["#$%&*<>@\[\\`~]
      | :(?![ ])                    # a style, an icon or a link
      | (?<![^\W_])_ | _(?![^\W_])  # emphasis, unless inside a word
      | (?<==)= | \^                # Obsidian's highlight and block id
      | ^[-+=]                      # a list or a rule
      | (?<=\d)[.)](?![^ ])         # a numbered list
      | (?<=www)\.                  # a link
      | (?<=direction)[ ]           # `direction LR` is obeyed even inside quotes
    """,
    re.VERBOSE | re.IGNORECASE,
)


def draw(nodes: Sequence[Entry], edges: Sequence[Edge], caption: str = "") -> str:
    """The diagram. If not everything fits, what needs attention is kept and a last node counts the rest."""
    wanted = {at: _node_line(nodes[at]) for at in _by_importance(nodes)}
    totals = accumulate(size(line) + 1 for line in wanted.values())
    chosen = {at: wanted[at] for at, total in zip(wanted, totals, strict=True) if total <= _ROOM_FOR_NODES}
    drawn = {nodes[at]["node_id"] for at in chosen}
    left_out = [node for node in nodes if node["node_id"] not in drawn]
    hidden = {node["node_id"] for node in left_out}
    lines = [chosen[at] for at in sorted(chosen)]

    if caption:  # a node of its own: inside a subgraph, viewers lay a diagram out differently
        lines.insert(0, f'caption["{literal(caption)}"]\nstyle caption fill:none,stroke:none')

    room = ROOM - size("\n".join(lines))
    starts: list[str] = []  # of the arrows drawn
    for edge in edges:
        if edge["from"] in hidden or edge["to"] in hidden:
            continue
        strangers = [end for end in dict.fromkeys((edge["from"], edge["to"])) if end not in drawn]
        line = "".join(f'n_{end}["{literal(end)}\n[not in the trace]"]\n' for end in strangers) + _edge_line(edge)
        room -= size(line) + 1
        if room < 0 or len(starts) == MAX_DRAWN_EDGES:
            break
        drawn.update(strangers)
        lines.append(line)
        starts.append(edge["from"])

    if left_out or len(starts) < len(edges):
        lines.append(_omission_line(left_out, len(edges) - len(starts)))
    if not lines:
        lines.append('empty["This trace has no nodes"]')
    states = {nodes[at]["state"] for at in chosen}
    lines += [f"classDef {state} {style},color:#111" for state, style in STYLES.items() if state in states]
    # Viewers shrink a diagram to the page's width, so whichever is longer, the spine or its widest fan, runs down.
    fan_out = Counter(starts)
    direction = "TD" if len(fan_out) > max([0 if caption else 6, *fan_out.values()]) else "LR"
    return f"graph {direction}\n" + "\n".join(lines) + "\n"


def _by_importance(nodes: Sequence[Entry]) -> list[int]:
    """Positions: the most urgent states first, and within a state, from both ends of the trace inwards."""
    last = len(nodes) - 1
    ranks = [(_URGENCY.get(node["state"], len(_URGENCY)), min(at, last - at)) for at, node in enumerate(nodes)]
    return sorted(range(len(nodes)), key=ranks.__getitem__)[:MAX_DRAWN_NODES]


def _node_line(node: Entry) -> str:
    # The prefix keeps ids such as `end` from being keywords. The break is a real one: <br/> would undo the escaping.
    return f'n_{node["node_id"]}["{literal(node["label"])}\n[{node["state"]}]"]:::{node["state"]}'


def _edge_line(edge: Edge) -> str:
    label = f'|"{literal(edge["label"])}"|' if edge["label"] else ""
    return f"n_{edge['from']} -->{label} n_{edge['to']}"


def _omission_line(nodes: Sequence[Entry], edges: int) -> str:
    states = [node["state"] for node in nodes]
    urgent = ", ".join(f"{states.count(state)} {state}" for state in _URGENCY if state in states)
    counts = [f"{count} {noun}{'s' * (count > 1)}" for count, noun in ((len(nodes), "node"), (edges, "edge")) if count]
    if urgent:
        counts[0] += f" ({urgent})"
    return f'omitted(["Not drawn: {" and ".join(counts)}\nThe JSON has them all"])'


def one_line(label: str) -> str:
    return cut_line(" ".join(_INVISIBLE.sub(" ", label).split()), MAX_LABEL_CHARS)


def literal(label: str) -> str:
    """One line of text, written so that Mermaid shows it as it is. It is cut first, so no entity is ever split."""
    label = one_line(label)
    for pair, parted in _LIVE_PAIRS:
        while pair in label:
            label = label.replace(pair, parted)
    return _SYNTAX.sub(lambda match: f"#{ord(match[0])};", label) or "#160;"


def size(text: str) -> int:
    return len(text.encode("utf-16-le")) // 2
