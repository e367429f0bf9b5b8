"""Inbox entries as a short, plain message. It opens with our own words, so no tool takes it for an option or a file."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from msgspec import to_builtins

from canvasd.model.account import Account, Thread
from canvasd.views import words
from canvasd.views.digest import iso
from canvasd.views.screen import Screen
from canvasd.views.text import dotted, json_line, plain

MOST_TOLD, MOST_LISTED = 6, 20  # chat services take about 4,000 characters, and Linux 128 kB in a variable
MOST_CHARS = 300
_FIELDS = ("id", "host", "machine", "session_id", "state", "title", "result")


class Alert(NamedTuple):
    title: str
    body: str
    json: str


def alert_of(threads: Sequence[Thread], id_of: Callable[[Account], str], screen: Screen) -> Alert:
    title = f"{len(threads)} tasks need you" if threads else "nothing needs you"
    if len(threads) == 1:
        title = f"{words.heading(threads[0], screen)[0][:60]} needs you"
    parts = [_told(thread, id_of(thread.account), screen) for thread in threads[:MOST_TOLD]]
    if len(threads) > MOST_TOLD:
        parts.append(f"And {len(threads) - MOST_TOLD} more: canvasd inbox")
    entries = [short_entry(thread, id_of(thread.account), screen) for thread in threads[:MOST_LISTED]]
    while len(json_line(entries).encode()) > 32_000:
        entries.pop()
    return Alert(f"canvasd: {title}", "\n\n".join(parts) or "Nothing needs you.", json_line(entries))


def short_entry(thread: Thread, show_id: str, screen: Screen) -> dict[str, Any]:
    """Some of the fields of `inbox --json`, and the reason in words."""
    account = thread.account
    texts = {name: getattr(account, name) for name in _FIELDS}
    texts |= {"show_id": show_id, "why": thread.why, "project": account.project.name, "ended_at": iso(account.ended)}
    texts |= {"reason": words.reason(thread, screen.now)}
    schedule = {"routine": to_builtins(account.routine), "record": to_builtins(thread.record)}
    return {name: text and plain(text)[:MOST_CHARS] for name, text in texts.items()} | schedule


def _told(thread: Thread, show_id: str, screen: Screen) -> str:
    account, (name, title) = thread.account, words.heading(thread, screen)
    state, resume = words.STATE_WORDS[thread.why or account.state], plain(account.how_to_resume or "")
    head = f"{state.capitalize()}: {dotted([name[:60], title[:120], account.host, account.machine])}"
    lines = [head, words.reason(thread, screen.now)[:200], f"canvasd show {plain(show_id)[:8]}"]
    return "\n".join([*lines, resume] if 0 < len(resume) <= 160 else lines)
