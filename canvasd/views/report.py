"""The digest as a short report by project. Transcript text goes in code spans, so it makes no link or mention."""

from collections.abc import Iterator, Sequence

from canvasd.model.account import Account, Thread
from canvasd.model.cut import cut_words
from canvasd.views import words
from canvasd.views.digest import headline
from canvasd.views.screen import full_time
from canvasd.views.text import code, counted

MOST_CHARS = 140  # of a reason
MOST_DONE = 12  # lines for one project; what was shipped and what needs the user are never left out


def report(threads: Sequence[Thread], since: float, until: float) -> str:
    lines = [f"# {full_time(since)} to {full_time(until)}", "", f"{headline(threads)}."]
    for project in sorted({thread.account.project for thread in threads}, key=lambda each: (each.name, each.root)):
        own = [thread for thread in threads if thread.account.project == project]
        accounts = [thread.account for thread in own]
        lately = [task for thread in own for task in reversed(thread.tasks) if task.ended >= since]
        done = sorted((each for each in accounts if each.state == "done"), key=lambda each: -len(each.files))
        parts = {
            "Shipped": list(_shipped(lately)),
            "Done": [*map(_line, done[:MOST_DONE]), *[f"and {len(done) - MOST_DONE} more"] * (len(done) > MOST_DONE)],
            "In hand": [_line(each) for each in accounts if each.state != "done" and not each.needs_you],
            "Needs you": [_line(each) for each in accounts if each.needs_you],
        }
        lines += ["", f"## {code(project.name)}"]
        for name, items in parts.items():
            lines += ["", f"**{name}**", "", *(f"- {item}" for item in items)] if items else []
    return "\n".join(lines)


def _shipped(tasks: Sequence[Account]) -> Iterator[str]:
    shipped = dict.fromkeys(each for task in tasks for each in task.shipped)
    for each in shipped:
        if each.kind not in ("commit", "push"):
            yield code(words.shipment_text(each)) + (f" <{url}>" if (url := words.link(each.url)) else "")
    counts = {kind: sum(each.kind == kind for each in shipped) for kind in ("commit", "push")}
    if any(counts.values()):
        pushes = f"{counts['push'] or 'no'} {'pushes' if counts['push'] > 1 else 'push'} seen"
        yield f"{counted(counts['commit'], 'commit')}, {pushes}"


def _line(account: Account) -> str:
    line = code(words.title_of(account)) + (f" on {code(account.machine)}" if account.machine else "")
    if account.state != "done":
        line += f" ({words.STATE_WORDS[account.state]})"
    reasons = words.outcome(account) if account.needs_you else []
    return line + "".join(f": {code(cut_words(fact.text, MOST_CHARS))}" for fact in reasons[:1])
