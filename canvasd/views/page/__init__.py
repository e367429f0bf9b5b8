"""The digest as one page that opens offline. Its policy lets only our own script and style run, and nothing load."""

from base64 import b64encode
from collections.abc import Sequence
from hashlib import sha256
from importlib.resources import files

from jinja2 import Environment, StrictUndefined
from markupsafe import Markup

from canvasd.views.digest import headline
from canvasd.views.entries import Project, ranked
from canvasd.views.screen import Screen, full_time
from canvasd.views.summary import done_line, dotted, finding_text, rows, summarise, unsaid_findings
from canvasd.views.text import fit, plain, plain_lines

MOST_MAPS = 500  # a page with more takes seconds to open
_OPEN_MAPS = 3


def page(found: Sequence[Project], since: float, screen: Screen, problems: Sequence[str] = ()) -> str:
    template, style, script = (
        files(__name__).joinpath(f"page.{kind}").read_text("utf-8") for kind in ("html", "css", "js")
    )
    entries = ranked(found)
    maps = [entry.mapped for entry in entries] + [mapped for entry in entries for mapped in entry.earlier]

    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    environment.filters |= {"plain": plain, "lines": plain_lines, "fit": fit, "time": full_time, "dotted": dotted}
    return environment.from_string(template).render(
        projects=found,
        headline=headline(found) if found else "Nothing happened",
        since=since,
        screen=screen,
        problems=problems,
        drawn={id(mapped) for mapped in maps[:MOST_MAPS]},
        opened={id(mapped) for mapped in maps[: min(_OPEN_MAPS, len(entries))]},
        summarise=summarise,
        finding_text=finding_text,
        unsaid_findings=unsaid_findings,
        done_line=done_line,
        rows=rows,
        identity=id,
        style=Markup(style),
        script=Markup(script),
        policy=f"default-src 'none'; style-src {_digest(style)}; script-src {_digest(script)}; "
        "base-uri 'none'; form-action 'none'",
    )


def _digest(text: str) -> str:
    return f"'sha256-{b64encode(sha256(text.encode()).digest()).decode()}'"
