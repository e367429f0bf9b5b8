"""The digest as one page that opens offline. Its policy lets only our own script and style run, and nothing load."""

from base64 import b64encode
from collections.abc import Callable, Sequence
from hashlib import sha256
from importlib.resources import files

from jinja2 import Environment, StrictUndefined
from markupsafe import Markup

from canvasd.model.account import Account, Thread
from canvasd.model.receipt import Draft
from canvasd.views import words
from canvasd.views.digest import headline, sections
from canvasd.views.receipt import in_story_order, is_spoken
from canvasd.views.screen import TASK_MARKS, Screen, full_time
from canvasd.views.text import dotted, plain, plain_lines

MOST_MAPS = 500  # a page with more takes seconds to open


def page(
    threads: Sequence[Thread],
    draft_of: Callable[[Account], Draft | None],
    id_of: Callable[[Account], str],
    since: float,
    screen: Screen,
    problems: Sequence[str] = (),
) -> str:
    template, style, script = (
        files(__name__).joinpath(f"page.{kind}").read_text("utf-8") for kind in ("html", "css", "js")
    )
    tasks = [thread.tasks[0] for thread in threads] + [task for thread in threads for task in thread.tasks[1:]]

    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    environment.filters |= {"plain": plain, "lines": plain_lines, "time": full_time, "dotted": dotted}
    environment.tests |= {"spoken": is_spoken}
    return environment.from_string(template).render(
        sections=sections(threads),
        headline=headline(threads) if threads else "Nothing happened",
        drafts={task.id: draft_of(task) for task in tasks[:MOST_MAPS]},
        id_of=id_of,
        since=since,
        screen=screen,
        problems=problems,
        in_story_order=in_story_order,
        words=words,
        marks=TASK_MARKS,
        style=Markup(style),
        script=Markup(script),
        policy=f"default-src 'none'; style-src {_digest(style)}; script-src {_digest(script)}; "
        "base-uri 'none'; form-action 'none'",
    )


def _digest(text: str) -> str:
    return f"'sha256-{b64encode(sha256(text.encode()).digest()).decode()}'"
