"""One task for the terminal: its account and its node index."""

from collections.abc import Iterator

from rich.cells import cell_len

from canvasd.model.account import Account
from canvasd.model.receipt import Node, Trace
from canvasd.views.screen import STATE_COLOURS, Screen, full_time
from canvasd.views.text import counted, dotted, fit, pad, plain
from canvasd.views.words import STATE_WORDS, grouped_facts, title_of

_SPOKEN = ("goal", "request", "reply", "user", "assistant")
_FEWEST_NODES = 3


def receipt_view(account: Account, trace: Trace, show_id: str, screen: Screen, successor: str | None = None) -> str:
    """To stay within the screen, routine facts and nodes are left out, so that the top does not scroll away."""
    place = [account.project.name, fit(account.branch or "", screen.columns // 3), STATE_WORDS[account.state]]
    top = [screen.paint(fit(dotted(place), screen.columns), "bold")]
    if successor:
        what = "run" if show_id == account.id else "work"
        top += screen.section("STALE", "yellow", [f"the {what} went on: {screen.hint('show', successor)}"])
    top += screen.section("TASK", "bold", [title_of(account)])
    for alike, early in grouped_facts(account):
        folded = early if screen.lines else []
        texts = [f"({len(folded)} earlier, with --all)"] if folded else []
        texts += [f"{fact.text} {fact.url or ''}" for fact in alike if fact not in folded]
        lines_each = 2 if screen.lines and len(texts) > 1 else 6
        top += screen.section(alike[0].name.upper(), STATE_COLOURS.get(alike[0].tone), texts, lines_each)

    end = _pointers(account, trace, show_id, screen)
    room = screen.lines - len(top) - len(end) - 3 if screen.lines else len(trace.nodes)
    return "\n".join([*top, "", *_index(trace, screen, room), "", *end])


def is_spoken(node: Node) -> bool:
    return node.kind in _SPOKEN or node.of == "messages"


def in_story_order(trace: Trace) -> list[Node]:
    """Each message, then the work that hangs from it. Older receipts list all their messages first."""
    parents = {edge.end: edge.start for edge in reversed(trace.edges)}
    places: dict[str | None, int] = {}
    for at, node in enumerate(trace.nodes):
        places[node.id] = at if is_spoken(node) else places.get(parents.get(node.id), at)
    return sorted(trace.nodes, key=lambda node: places[node.id])


def _index(trace: Trace, screen: Screen, room: int) -> Iterator[str]:
    nodes = in_story_order(trace)
    if len(nodes) > room:
        if room < _FEWEST_NODES:
            yield screen.paint(f"{counted(len(nodes), 'node')} with --all", "dim")
            return
        latest_unfinished_first = sorted(nodes[:0:-1], key=lambda node: node.state == "done")
        kept = [nodes[0], *latest_unfinished_first][: room - 1]
        nodes = [node for node in nodes if node in kept]

    id_columns = min(max((cell_len(plain(node.id)) for node in nodes), default=4), 40)
    yield screen.paint(f"{pad('NODE', id_columns)}  STATE    LABEL", "dim")
    for node in nodes:
        spoken = is_spoken(node)
        style = "dim" if spoken and node.state == "done" else STATE_COLOURS.get(node.state)
        cells = [screen.paint(pad(plain(node.id), id_columns), "cyan"), screen.paint(pad(plain(node.state), 7), style)]
        label = ("" if spoken else "  ") + dotted([node.label, node.detail])
        yield "  ".join([*cells, fit(label, screen.columns - id_columns - 11)])
    if left := len(trace.nodes) - len(nodes):
        yield screen.paint(f"… and {left} more with --all", "dim")


def _pointers(account: Account, trace: Trace, show_id: str, screen: Screen) -> list[str]:
    """They get copied, so none is cut or wrapped."""
    pressing = [point.node_id for point in (*account.failing, *account.blocked, *account.open)]
    suggested = next(filter(trace.node, [*pressing, trace.meta.closing]), None)
    texts = {
        "Receipt" if show_id == account.id else "Task": dotted([show_id, account.host, full_time(account.ended)]),
        "Folder": account.cwd and screen.path(account.cwd),
        "Resume" if account.how_to_resume else "Session": account.how_to_resume or account.session_id,
        "Evidence": suggested and screen.hint("show", show_id[:8], suggested),
    }
    return [f"{screen.paint(f'{name:<8}', 'dim')} {plain(text)}" for name, text in texts.items() if text]
