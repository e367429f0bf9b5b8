"""The digest as a short report by project. Transcript text goes in code spans, so it makes no link or mention."""

from collections.abc import Iterator, Sequence

from canvasd.model.account import Account, Thread
from canvasd.model.cut import cut_words
from canvasd.views import words
from canvasd.views.digest import headline
from canvasd.views.screen import Screen, full_time
from canvasd.views.text import code, counted

MOST_CHARS = 140  # of a reason
MOST_DONE = 12  # lines for one project; what was shipped and what needs the user are never left out


def report(threads: Sequence[Thread], since: float, until: float) -> str:
    screen = Screen(until)
    lines = [f"# {full_time(since)} to {full_time(until)}", "", f"{headline(threads)}."]
    for project in sorted({thread.account.project for thread in threads}, key=lambda each: (each.name, each.root)):
        own = [thread for thread in threads if thread.account.project == project]
        lately = [task for thread in own for task in reversed(thread.tasks) if task.ended >= since]
        calm = [thread for thread in own if not thread.why]
        done = [thread for thread in calm if thread.account.state == "done"]
        done.sort(key=lambda thread: -len(thread.account.files))
        more = [f"and {len(done) - MOST_DONE} more"] * (len(done) > MOST_DONE)
        parts = {
            "Shipped": list(_shipped(lately)),
            "Done": [_line(each, screen) for each in done[:MOST_DONE]] + more,
            "In hand": [_line(each, screen) for each in calm if each.account.state != "done"],
            "Needs you": [_line(each, screen) for each in own if each.why],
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


def _line(thread: Thread, screen: Screen) -> str:
    account, (name, title) = thread.account, words.heading(thread, screen)
    line = code(f"{name}: {title}" if thread.record else title)
    line += f" on {code(account.machine)}" if account.machine else ""
    if (state := thread.why or account.state) != "done":
        line += f" ({words.STATE_WORDS[state]})"
    return f"{line}: {code(cut_words(words.reason(thread, screen.now), MOST_CHARS))}" if thread.why else line
