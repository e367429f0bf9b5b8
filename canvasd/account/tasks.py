"""Which runs are part of a task, and where a new task starts."""

from canvasd.account.decisions import decisions_of
from canvasd.account.ending import last_word
from canvasd.account.work import is_change
from canvasd.prose.asking import boundary_asked
from canvasd.prose.cues import cue, folded
from canvasd.prose.prompts import request_in
from canvasd.prose.replies import first_words
from canvasd.prose.subject import share_known
from canvasd.session.facts import Run
from canvasd.session.state import Session
from canvasd.session.task import Task

NEW_TASK_AFTER = 3 * 86_400  # seconds of quiet
MAX_BEFORE = 9

_ANOTHER_SUBJECT = 0.25  # the share of its words that had come up before


def is_news(run: Run) -> bool:
    """Housekeeping is not, nor is a run that nobody asked for and in which nothing happened."""
    happened = run.closing or run.pending or any(step.kind not in ("read", "compaction") for step in run.steps)
    return not run.housekeeping and bool(run.prompt or run.routine or run.steers or happened)


def new_task(run: Run, session: Session) -> Task | None:
    """The task that this run starts, with what it inherits."""
    if (task := session.task) is None:
        return Task()
    quiet = (run.time or 0) - (session.last_active or run.time or 0)
    if not _starts_task(task, run, quiet):
        return None
    rules, ending = decisions_of(task), last_word(task)
    told = [f"Asked: {request_in(each.prompt).gist}" for each in task.runs if each.prompt and not each.undone][:1]
    told += [f"Ruled: {rule}" for rule in rules[-2:]]
    told += [f"Replied: {first_words(ending.closing.text, 300)}"] if ending.closing else []
    lasting = [rule for rule in rules if cue("lasting").search(folded(rule))]
    return Task(rules=lasting, before=[*task.before, *told][-MAX_BEFORE:])


def _starts_task(task: Task, run: Run, quiet: float) -> bool:
    if run.routine or (run.prompt and task.runs[0].routine):
        return True
    working = next((at for at in reversed(range(len(task.runs))) if task.runs[at].calls > task.runs[at].reads), 0)
    boundaries = {each.boundary for each in task.runs[working:] if not each.undone}
    closed = "closure" in boundaries or quiet >= NEW_TASK_AFTER
    if not (run.prompt and (closed or boundaries & {"handoff", "checkpoint"})):
        return False
    request, kinds = request_in(run.prompt), {step.kind for step in run.steps if is_change(step)}
    if not request.stands_alone or ("edit" not in kinds and kinds & {"commit", "shipment"}):
        return False  # it leans on the work before, or only ships that
    if len({step.key for step in run.steps if step.kind in ("edit", "check")}) <= 2 and boundary_asked(run.prompt, ""):
        return False  # it only records that work
    if closed and (quiet >= NEW_TASK_AFTER or "edit" in kinds or not any(each.calls for each in task.runs)):
        return True
    # With nothing changed it may be a question about that work, which its answer shows better than it does itself.
    said = " ".join(
        f"{each.prompt} {each.reply.text if each.reply else ''}" for each in (task.runs[0], *task.runs[-3:])
    )
    return share_known(f"{request.gist} {run.reply.text[:600] if run.reply else ''}", said) < _ANOTHER_SUBJECT
