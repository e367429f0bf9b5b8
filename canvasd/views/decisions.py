"""`explain` as text: one line for each run, under its session."""

from collections.abc import Iterable, Iterator
from typing import Any

from canvasd.model.account import seconds
from canvasd.views.screen import Screen
from canvasd.views.text import counted, dotted, fit, pad, plain

_LEAD = 2 + 11 + 2 + 5 + 1 + 20 + 1


def decision_lines(runs: Iterable[dict[str, Any]], screen: Screen) -> Iterator[str]:
    session = None
    total = written = 0
    for run in runs:
        if (run["host"], run["session_id"]) != session:
            if session:
                yield ""
            session = (run["host"], run["session_id"])
            heading = dotted([run["host"], run["session_id"], screen.path(run["cwd"] or "")])
            yield screen.paint(fit(heading, screen.columns), "bold")
        writes = run["decision"] == "write"
        total, written = total + 1, written + writes
        when = screen.when(seconds(run["ended_at"]))
        reason = run["outcome"] if run["reason"] == "agent_not_successful" else run["reason"]
        verdict = screen.paint(f"{run['decision']:<5} {reason:<20}", "green" if writes else "dim")
        room = min(max(screen.columns - _LEAD, 10), 120)
        yield f"  {pad(when, 11)}  {verdict} {fit(plain((run['user_text'] or '(started by the host)')[:500]), room)}"
        if run["matched"]:
            why = f"{run['boundary']}: {run['matched']}" if run["reason"] == "task_boundary" else run["matched"]
            yield screen.paint(fit(f"{' ' * 21}{plain(why)}", screen.columns), "dim")
    if total:
        yield ""
        yield f"{counted(total, 'run')}, of which {written:,} would get a receipt"
