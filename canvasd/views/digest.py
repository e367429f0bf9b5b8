"""The digest and the inbox, as text and as JSON."""

from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, datetime
from typing import Any

from msgspec import to_builtins
from msgspec.structs import replace
from rich.cells import cell_len

from canvasd.model.account import Account, Thread
from canvasd.model.project import TRUNKS
from canvasd.views import words
from canvasd.views.screen import STATE_COLOURS, TASK_MARKS, UNLIMITED, Screen, full_time
from canvasd.views.text import counted, dotted, fit, pad, plain, wrap
from canvasd.views.words import Fact

NEEDS_YOU = "Needs you"
_ID_COLUMNS = 8
_FEW_FAILURES = 3
_ESSENTIAL = None  # in place of a number of lines: as many as give the reason
_SECTIONS = {"running": "Running", "open": "Work left", "done": "Done"}
_ENDINGS = {  # values of the JSON field `ending`
    "failed": "run failed",
    "aborted": "interrupted",
    "incomplete": "stopped mid-run",
    "running": "still running",
    "success": "no handoff",
}


def sections(threads: Sequence[Thread]) -> dict[str, list[Thread]]:
    found = {name: [each for each in threads if _section_of(each) == name] for name in (NEEDS_YOU, *_SECTIONS.values())}
    return {name: members for name, members in found.items() if members}


def _section_of(thread: Thread) -> str:
    return NEEDS_YOU if thread.why else _SECTIONS.get(thread.account.state, _SECTIONS["open"])


def headline(threads: Sequence[Thread]) -> str:
    projects = {thread.account.project for thread in threads}
    needy = sum(bool(thread.why) for thread in threads)
    need = f"{needy:,} need you" if needy > 1 else f"{needy or 'none'} needs you"
    unread = sum(bool(thread.account.unread_calls) for thread in threads)
    blind = f", {unread:,} not fully read" if unread else ""
    return f"{counted(len(threads), 'task')} in {counted(len(projects), 'project')}, {need}{blind}"


def older_note(older: int, screen: Screen) -> str:
    return f"{counted(older, 'older task')} still need{'s' * (older == 1)} you: {screen.hint('inbox')}"


def inbox_view(threads: Sequence[Thread], id_of: Callable[[Account], str], screen: Screen) -> str:
    """No row is shortened: each has its id, its reason and a way to act."""
    entries = _entries(threads, id_of, screen)
    lines = [line for entry in entries for line in entry.lines[: entry.essential]]
    dismiss = screen.hint("dismiss", entries[0].show_id)
    end = f"{len(entries):,} need{'s' * (len(entries) == 1)} you. Clear one: {dismiss}"
    return "\n".join([*lines, "", screen.paint(end, "dim")])


def _entries(threads: Sequence[Thread], id_of: Callable[[Account], str], screen: Screen) -> list["_Entry"]:
    longest = max(cell_len(words.heading(thread, screen)[0]) for thread in threads)
    name_columns = max(min(longest, screen.columns // 7, 20), _ID_COLUMNS)
    return [_Entry(thread, id_of(thread.account), screen, name_columns) for thread in threads]


def digest_view(
    threads: Sequence[Thread], id_of: Callable[[Account], str], since: float, screen: Screen, most_lines: int | None
) -> str:
    """`id_of` gives what `show` opens a task by."""
    grouped = sections(threads)
    entries = _entries([thread for members in grouped.values() for thread in members], id_of, screen)
    shortened = most_lines is not None and _shrink(entries, most_lines - 3)

    gone = [entry for entry in entries if not entry.lines]
    needy = sum(entry.section == NEEDS_YOU for entry in gone)
    more = f"{len(gone)} more ({needy or 'none'} for you)" if gone else "More"
    end = f"{more} with --all. " * shortened + f"Open one: {screen.hint('show', entries[0].show_id)}"

    lines = [screen.paint(fit(f"{headline(threads)} · since {full_time(since)}", screen.columns), "dim")]
    for name in grouped:
        if body := [line for entry in entries if entry.section == name for line in entry.lines]:
            lines += ["", screen.paint(name, "bold"), *body]
    return "\n".join([*lines, "", screen.paint(end, "dim")])


class _Entry:
    """A thread's lines. The most useful come first, so that any number of them makes sense."""

    def __init__(self, thread: Thread, show_id: str, screen: Screen, name_columns: int) -> None:
        self.section = _section_of(thread)
        self.show_id = plain(show_id)[:_ID_COLUMNS]
        self._thread, self._account = thread, thread.account
        self._screen, self._indent = screen, name_columns + 4
        self._room = screen.columns - self._indent
        self.lines, self.essential = self._laid_out(first_sentence=3 if thread.why else 2)
        if len(self.lines) > 3 and not thread.why:
            self.lines, self.essential = self._laid_out(first_sentence=1)

    def keep(self, count: int) -> None:
        if 1 < count < self.essential:
            self.lines, self.essential = self._laid_out(first_sentence=1)
        self.lines = self.lines[:count]

    def _laid_out(self, first_sentence: int) -> tuple[list[str], int]:
        """The lines, and how many of them say why it is here and what to do. Only the first sentence may wrap."""
        account, screen, why = self._account, self._screen, self._thread.why
        few = replace(self._thread, account=replace(account, failing=account.failing[:_FEW_FAILURES]))
        outcome = words.reasons(few, screen.now, self._room // 2)
        if (more := len(account.failing) - _FEW_FAILURES) > 0:
            outcome.append(Fact("Failing", f"and {more} more", "failed"))
        aside = [fact for fact in outcome if fact.name == "Result" and why]
        reasons, cautions = [fact for fact in outcome if fact not in aside], words.cautions(account)
        told = reasons + cautions if why else cautions + reasons
        body = [line for at, fact in enumerate(told) for line in self._sentence(fact, 1 if at else first_sentence)]
        if why:
            body.append(screen.paint(plain(account.how_to_resume or screen.hint("show", self.show_id)), "dim"))
        essential = 1 + len(body)

        if left := words.leftovers(account):
            aside.append(left[0]._replace(name=left[0].name + f" (1 of {len(left)})" * (len(left) > 1), tone=""))
        remarks = words.remarks(replace(account, left_red=account.left_red[:_FEW_FAILURES]), self._room // 3)
        body += [line for fact in (*aside, *remarks) for line in self._sentence(fact, 1)]
        body += self._packed([*words.shipped_in_short(account), *words.sessions_in_short(self._thread)])
        first, *rest = body or [""]
        gutter = screen.paint(pad(self.show_id, self._indent - 2), "dim")
        lines = [self._heading(), f"  {gutter}{first}".rstrip(), *(" " * self._indent + line for line in rest)]
        return lines, essential

    def _heading(self) -> str:
        account, screen = self._account, self._screen
        source = dotted([fit(account.host, 14), screen.when(account.ended).removeprefix("today ")])
        (name, title), branch = words.heading(self._thread, screen), plain(account.branch or "")
        # A routine has no title, so its name is not cut to fit the column.
        name = pad(name, max(self._indent - 4, min(cell_len(name), screen.columns // 3) * bool(account.routine)))
        room = max(screen.columns - cell_len(name) - cell_len(source) - 6, 8)
        if branch not in ("", *TRUNKS) and cell_len(title) + 3 + min(cell_len(branch), 12) <= room:
            title = f"{title} · {branch}"
        title = pad(title, room) if screen.columns < UNLIMITED else title
        mark = screen.paint(*TASK_MARKS[self._thread.why or account.state])
        return f"{mark} {screen.paint(name, 'cyan')}  {screen.paint(title, 'bold')}  {screen.paint(source, 'dim')}"

    def _sentence(self, fact: Fact, most: int) -> list[str]:
        """What the state's mark already announces needs no name."""
        announced = fact.name in ("Result", "Silent", words.REASONS.get(self._account.state))
        lines = wrap(plain(fact.text if announced else f"{fact.name}: {fact.text}"), self._room, most)
        return [self._screen.paint(line, STATE_COLOURS.get(fact.tone)) for line in lines]

    def _packed(self, parts: Sequence[str]) -> list[str]:
        """Several to a line, but none is broken: links get copied."""
        lines: list[str] = []
        for part in filter(None, map(plain, parts)):
            if lines and cell_len(joined := f"{lines[-1]} · {part}") <= self._room:
                lines[-1] = joined
            else:
                lines.append(part)
        return lines


def _shrink(entries: Sequence[_Entry], room: int) -> bool:
    """Cut entries to fewer and fewer lines, from the last up, until they fit. Says whether any was cut."""

    def height() -> int:
        headings = 2 * len({entry.section for entry in entries if entry.lines})
        return headings + sum(len(entry.lines) for entry in entries)

    if height() <= room:
        return False
    for entry in entries[room:]:  # these could not have even a line each
        entry.keep(0)
    entries = entries[:room]
    needy = [entry for entry in entries if entry.section == NEEDS_YOU]
    calm = entries[len(needy) :]
    steps = [(calm, 3), (needy, _ESSENTIAL), (calm, 2), (calm, 1), (calm, 0)]
    for group, count in (*steps, (needy, 3), (needy, 2), (needy[1:], 0)):
        for entry in reversed(group):
            if height() <= room:
                return True
            entry.keep(entry.essential if count is _ESSENTIAL else count)
    return True


def entry_document(task: Account, thread: Thread, show_id: str, receipts: Mapping[str, bool]) -> dict[str, Any]:
    at_boundary = task.id in receipts
    return {name: to_builtins(getattr(task, name)) for name in Account.__struct_fields__} | {
        "project": task.project.name,
        "thread": thread.id,
        "why": thread.why if task.key == thread.account.key else None,
        "record": to_builtins(thread.record),
        "show_id": show_id,
        "ended_at": iso(task.ended),
        "ending": (task.boundary or "receipt") if at_boundary else _ENDINGS[task.outcome],
        "at_boundary": at_boundary and not task.late_notice,
        "needs_attention": task.needs_you or bool(task.open or task.blocked),
        "counts": task.counted(),
        "receipts": [{"id": run_id, "published": published} for run_id, published in receipts.items()],
    }


def iso(moment: float) -> str:
    return f"{datetime.fromtimestamp(moment, UTC):%Y-%m-%dT%H:%M:%SZ}"
