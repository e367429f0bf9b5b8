"""Pages that open offline. Their policy lets only our own script and style run, and nothing load."""

from base64 import b64encode
from collections.abc import Callable, Iterable, Sequence
from datetime import date, datetime
from functools import cache
from hashlib import sha256
from typing import TYPE_CHECKING

from canvasd.canvas.storyboard import Rows, look_of, rows_of
from canvasd.model.account import Account, Thread
from canvasd.model.receipt import Draft, Trace
from canvasd.views import words
from canvasd.views.digest import headline, older_note, sections
from canvasd.views.receipt import in_story_order
from canvasd.views.screen import TASK_MARKS, Screen, full_time
from canvasd.views.text import counted, dotted, plain, plain_lines

if TYPE_CHECKING:
    from jinja2 import Environment

MOST_MAPS = 500  # a page with more takes seconds to open


def page(
    threads: Sequence[Thread],
    draft_of: Callable[[Account], Draft | None],
    id_of: Callable[[Account], str],
    since: float,
    screen: Screen,
    problems: Sequence[str] = (),
    older: int = 0,
) -> str:
    tasks = [thread.tasks[0] for thread in threads]
    tasks += [task for each in threads for task in each.tasks[1:] if not each.record or task.id == each.account.id]
    return _render(
        "digest.html",
        sections=sections(threads),
        headline=headline(threads) if threads else "Nothing happened",
        drafts={task.id: draft_of(task) for task in tasks[:MOST_MAPS]},
        id_of=id_of,
        since=since,
        screen=screen,
        problems=problems,
        older=older and older_note(older, screen),
    )


def receipt_page(draft: Draft) -> str:
    """`receipt.html`. Neither the clock nor the time zone changes a byte of it."""
    return _render("receipt.html", draft=draft)


def list_entry(account: Account, link: str) -> tuple[date, str]:
    """A receipt's day, and its row in `index.html`."""
    ended = datetime.fromtimestamp(account.ended)
    return ended.date(), _render("entry.html", account=account, link=link, ended=ended)


def list_page(entries: Sequence[tuple[date, str]], *, is_cut: bool) -> str:
    return _render("list.html", entries=entries, is_cut=is_cut)


def warm_up() -> None:
    """Compile now what the first receipt would otherwise wait for."""
    for template in ("receipt.html", "frame.html", "task.html", "page.css", "task.css"):
        _environment().get_template(template)


def _render(template: str, **values: object) -> str:
    return _environment().get_template(template).render(values)


@cache
def _environment() -> "Environment":
    from jinja2 import Environment, PackageLoader, StrictUndefined  # slow to import, and many commands write no page

    environment = Environment(
        loader=PackageLoader(__name__, "."),
        auto_reload=False,
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"plain": plain, "time": full_time, "dotted": dotted, "counted": counted, "hash": _hash}
    environment.globals |= {"words": words, "marks": TASK_MARKS, "look_of": look_of}
    environment.globals |= {"rows_of": _rows, "around_error": _around_error}
    return environment


def _rows(trace: Trace) -> Rows:
    """A trace that is no storyboard gets a row for each thing that was asked."""
    if rows := rows_of(trace.meta.storyboard, {node.id for node in trace.nodes}):
        return rows
    for node in in_story_order(trace):
        if not rows or look_of(node.kind, node.state, None).shape == "asked":
            rows.append([])
        rows[-1].append([node.id])
    return rows


def _around_error(excerpt: str, errors: Iterable[str | None]) -> tuple[list[str], int | None]:
    """An excerpt's lines, and which of them holds one of these errors, which may have been cut."""
    lines = plain_lines(excerpt).splitlines()
    starts = [start for error in errors if (start := max(plain(error or "").split("…"), key=len))]
    return lines, next((at for start in starts for at, line in enumerate(lines) if start in plain(line)), None)


def _hash(text: str) -> str:
    return f"'sha256-{b64encode(sha256(text.encode()).digest()).decode()}'"
