"""The digest as text and as JSON."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from itertools import islice
from typing import Any

from canvasd.receipts.values import Node
from canvasd.views.entries import Entry, Project, ranked, total
from canvasd.views.receipt import attention, fact, troubles
from canvasd.views.screen import Screen, full_time
from canvasd.views.summary import done_line, dotted, summarise, tally
from canvasd.views.text import counted, fit, plain, width

_MARKS = (("✗", "red"), ("!", "yellow"), ("✓", "green"))


def headline(found: Sequence[Project]) -> str:
    entries = ranked(found)
    died = sum(entry.died for entry in entries)
    return dotted(
        [
            f"{counted(len(entries), 'task')} in {counted(len(found), 'project')}",
            tally(total(entries)),
            f"{died} cut short" if died else None,
        ]
    )


def digest_view(found: Sequence[Project], since: float, screen: Screen, most_lines: int | None = None) -> str:
    blocks = {entry: list(_whole(entry, screen)) for entry in ranked(found)}
    shortened = most_lines is not None and _height(found, blocks) > most_lines
    if most_lines and shortened:
        _shrink(found, blocks, screen, most_lines - 2)

    lines = [
        screen.paint(fit(headline(found), screen.columns), "bold"),
        screen.paint(f"since {full_time(since)}", "dim"),
    ]
    for project in found:
        if body := [line for entry in project.entries for line in blocks[entry]]:
            name = fit(project.name, screen.columns // 2)
            path = fit(screen.path(project.cwd), screen.columns - width(name) - 2)
            lines += ["", f"{screen.paint(name, 'bold')}  {screen.paint(path, 'dim')}".rstrip(), *body]
    if shortened:
        gone = [entry for entry, block in blocks.items() if not block]
        needy = sum(entry.urgency < 2 for entry in gone)
        left = f"{len(gone)} more ({needy or 'none'} for you)" if gone else "Shortened to fit"
        lines += ["", screen.paint(fit(f"{left}. Add --all, --project NAME or --html FILE.", screen.columns), "dim")]
    return "\n".join(lines)


def _height(found: Sequence[Project], blocks: dict[Entry, list[str]]) -> int:
    headed = sum(any(blocks[entry] for entry in project.entries) for project in found)
    return 2 + 2 * headed + sum(map(len, blocks.values()))


def _shrink(found: Sequence[Project], blocks: dict[Entry, list[str]], screen: Screen, most_lines: int) -> None:
    """Each step cuts a group's entries to so many lines, the least urgent first, until the digest fits."""
    for entry in list(blocks)[most_lines:]:  # these could not have even a line each
        blocks[entry] = []
    calm = [entry for entry, block in blocks.items() if block and entry.urgency == 2]
    urgent = [entry for entry, block in blocks.items() if block and entry.urgency < 2]
    steps = ((calm, 2), (calm, 1), (urgent, 7), (calm, 0), (urgent[3:], 3), (urgent, 4), (urgent, 3), (urgent[1:], 0))
    for group, keep in steps:
        for entry in reversed(group):
            if _height(found, blocks) <= most_lines:
                return
            blocks[entry] = list(islice(_compact(entry, screen), min(keep, len(blocks[entry]))))


def _heading(entry: Entry, screen: Screen) -> str:
    mark, style = _MARKS[entry.urgency] if entry.at_boundary or entry.urgency < 2 else ("·", "dim")
    return f"{screen.paint(mark, style)} {fit(plain(entry.receipt.title) or '(no prompt)', screen.columns - 2)}"


def _facts(entry: Entry, screen: Screen, *more: str) -> str:
    receipt = entry.receipt
    facts = dotted([entry.ending, *more, screen.when(receipt.ended_at), receipt.host, receipt.branch])
    return "  " + screen.paint(fit(facts, screen.columns - 2), "red" if entry.died else "dim")


def _asked(entry: Entry, screen: Screen, lines_each: int) -> list[str]:
    return screen.section("ASKED", None, [fit(entry.asked, 400)], lines_each, indent=2) if entry.asked else []


def _compact(entry: Entry, screen: Screen) -> Iterator[str]:
    """One line for each kind of trouble, so that it still makes sense when it is cut short."""
    receipt, summary = entry.receipt, summarise(entry.receipt, entry.mapped.task)
    yield _heading(entry, screen)
    yield _facts(entry, screen, tally(receipt.counts), receipt.id[:8] if entry.mapped.published else "")
    yield from _asked(entry, screen, 1) if entry.died else ()
    for name, style, nodes in troubles(summary)[:3]:
        yield from screen.section(
            name, style, [node.label for node in nodes[: 2 if nodes is summary.failing else 1]], 1, 2
        )


def _whole(entry: Entry, screen: Screen) -> Iterator[str]:
    receipt, summary = entry.receipt, summarise(entry.receipt, entry.mapped.task)
    yield _heading(entry, screen)
    yield _facts(entry, screen)
    yield from _asked(entry, screen, 2)
    yield from attention(receipt, summary, screen, indent=2)
    if summary.done:
        yield from screen.section("DONE", "green", [done_line(summary)], most=1, indent=2)
    if published := next((mapped for mapped in entry.receipts if mapped.published), None):
        name = "Receipt" if published is entry.mapped else "Earlier"
        yield "  " + fact(name, screen.hint("show", published.receipt.id[:8]), screen)
    if not entry.mapped.published:
        resume = ("Resume", receipt.resume) if receipt.resume else ("Session", receipt.session_id)
        yield "  " + fact(*resume, screen)


def entry_document(project: Project, entry: Entry) -> dict[str, Any]:
    receipt, summary = entry.receipt, summarise(entry.receipt, entry.mapped.task)

    def listed(nodes: list[Node]) -> list[dict[str, str]]:
        return [{"node_id": node.id, "label": node.label} for node in nodes]

    return {
        "project": project.name,
        "cwd": receipt.cwd or None,
        "branch": receipt.branch or None,
        "host": receipt.host,
        "session_id": receipt.session_id,
        "title": receipt.title,
        "ended_at": iso(receipt.ended_at),
        "outcome": entry.outcome,
        "ending": entry.ending,
        "at_boundary": entry.at_boundary,
        "needs_attention": entry.urgency < 2,
        "last_prompt": entry.last_prompt or None,
        "resume": receipt.resume or None,
        "counts": receipt.counts._asdict(),
        **{name: listed(getattr(summary, name)) for name in ("failing", "open", "blocked", "running", "done")},
        "findings": [finding._asdict() for finding in receipt.findings],
        "receipts": [{"id": mapped.receipt.id, "published": mapped.published} for mapped in entry.receipts],
    }


def iso(moment: float) -> str:
    return f"{datetime.fromtimestamp(moment, UTC):%Y-%m-%dT%H:%M:%SZ}"
