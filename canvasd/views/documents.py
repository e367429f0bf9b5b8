"""An account as a document to keep. Neither the clock nor the time zone changes a byte of these."""

from collections.abc import Iterator
from itertools import groupby

from msgspec import to_builtins

from canvasd import canvas
from canvasd.canvas.index import TraceError
from canvasd.model.account import Account
from canvasd.model.errors import UserError
from canvasd.model.receipt import Trace
from canvasd.views.screen import utc_time
from canvasd.views.text import code, dotted, plain
from canvasd.views.words import STATE_WORDS, Fact, facts, title_of


def summary_text(account: Account) -> str:
    """`summary.txt`, for someone who only opens a receipt's folder."""
    where = dotted([account.project.name, account.branch, account.host, utc_time(account.ended)])
    about = [Fact("Task", title_of(account)), Fact("State", STATE_WORDS[account.state]), Fact("Where", where)]
    whereabouts = {"Folder": account.cwd, "Resume": account.how_to_resume, "Receipt": account.id}
    blocks = (about, facts(account), [Fact(name, text) for name, text in whereabouts.items() if text])
    return "\n".join("".join(_text_lines(block)) for block in blocks if block)


def _text_lines(block: list[Fact]) -> Iterator[str]:
    for name, alike in groupby(block, lambda fact: fact.name):
        for at, fact in enumerate(alike):
            yield f"{'' if at else name:<8} {plain(' '.join([fact.text, fact.url or '']))}\n"


def markdown(account: Account, trace: Trace) -> str:
    """To paste into a pull request or a note.

    Transcript text goes in code spans. Backslashes would not do: GitHub finds mentions, links and emoji after them.
    """
    where = " · ".join(code(part) for part in (account.project.name, account.branch, account.host) if part)
    lines = [f"### {code(title_of(account))}", "", f"**{STATE_WORDS[account.state].capitalize()}** · {where}"]
    lines[-1] += f" · {utc_time(account.ended)}\n"
    for fact in facts(account):
        lines.append(f"- **{fact.name}:** {code(fact.text)}" + (f" <{fact.url}>" if fact.url else ""))
    try:
        # Drawn afresh, since canvas.mmd may come from an outside builder and could close the fence.
        diagram = canvas.build(to_builtins(trace), exists=lambda _: True)["mermaid"]
    except TraceError as error:
        raise UserError(f"the map of {plain(account.id)} cannot be drawn: {error}") from error
    return "\n".join([*lines, "", f"```mermaid\n{diagram}```"])
