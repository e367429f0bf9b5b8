"""What each turn of the conversation does to the task: where one begins, what the user rules, and how it stands."""

from canvasd.model.cut import CLOSING_BYTES, EXCERPT_BYTES, cut_middle, cut_words
from canvasd.model.events import Outcome
from canvasd.model.record import Locator
from canvasd.prose import prompts, subject
from canvasd.prose.boundary import is_about_the_work
from canvasd.prose.choice import picked
from canvasd.prose.question import Stage, question_of
from canvasd.prose.quoted_brief import quoted_ids, without_brief
from canvasd.prose.upshot import first_words, tells_of_a_discovery
from canvasd.session.checking import record_excuses
from canvasd.session.run import Run
from canvasd.session.scrub import MAX_LABEL, one_line
from canvasd.session.state import Session
from canvasd.session.talk import MAX_ASIDES, Ending, Talk
from canvasd.session.task import CHANGES, Item, Kind, Task, node_id

QUIET_SECONDS = 3 * 24 * 3600
PAUSE_SECONDS = 4 * 3600  # after this, even a question on another subject is no aside
MAX_ANSWER = 200  # a longer prompt is more than an answer
MAX_QUOTES = 8
UNDONE = " (undone)"

_NOTES = {"failed": " (the run failed)", "aborted": " (stopped)", "incomplete": " (not finished)"}


def take_prompt(session: Session, run: Run, room: int) -> Task:
    """Make the prompt the goal of a new task, or one more request in the current one."""
    task = session.task
    if task is None or (run.prompt and _starts_task(session, task, run.prompt, run.time)):
        return _new_task(session, run, room)
    if run.prompt:
        afresh = _quiet_for(session, run.time) >= PAUSE_SECONDS and _is_another_subject(task, run.prompt)
        answers = (task.talk.standing or task.talk.ending).question
        is_short = len(run.prompt) <= MAX_ANSWER
        take_request(session, task, run.prompt, run.started, answers if is_short and not afresh else None)
        task.talk.afresh = task.items[task.request].order if afresh else task.talk.afresh
    return task


def take_request(session: Session, task: Task, text: str, at: Locator, answers: str | None = None) -> None:
    """`answers` is the agent's question; empty if the user is ruling on something else, such as a call."""
    item = _prompt_item("request", text, at)
    task.request = item.id
    task.put(item.id, item)
    words = one_line(text)
    if len(text) <= MAX_ANSWER and (option := picked(item.subject, task.talk.ending.reply)):
        item.subject, words = one_line(option), one_line(f"{words} ({option})")
        task.talk.pick(item.id)
    if answers == "" or (answers and _is_an_answer(text, item.subject)):
        if not subject.is_order(item.subject) or len(subject.subject_words(item.subject)) < 4:
            task.talk.pass_over(item.id)
        # "Yes" means nothing without its question.
        bare = answers and len(subject.subject_words(words)) < 3
        task.talk.rule([words + f" (asked: {cut_words(answers, 160)})" * bool(bare)], item.id)
    _take_rules(session, task, text, item.id)


def take_ending(session: Session, task: Task, run: Run, outcome: Outcome) -> None:
    talk, closing = task.talk, run.closing if outcome == "success" and not run.silent else None
    work = [item for item in task.items.values() if item.order > run.clock and item.kind != "request"]
    if not closing and not (run.waiting_for or work or (outcome != "success" and (run.prompt or run.reply))):
        return  # a heartbeat, whether or not it went well
    thanked = closing and not run.calls and prompts.is_thanks(run.prompt or "") and talk.ending.reply_id
    talk.standing = (talk.standing or talk.ending) if thanked and not talk.ending.question else None
    last_words = run.reply.text if run.reply and not run.silent else run.remarks[-1] if run.remarks else ""
    ending = Ending(outcome, cut_middle(last_words + "\n", CLOSING_BYTES), "", run.cause, run.waiting_for, run.clock)
    talk.ending = ending
    asides = [text for text in run.remarks if tells_of_a_discovery(text) or (not closing and text in run.remarks[-3:])]
    talk.asides = [*talk.asides, *(one_line(text) for text in asides[-MAX_ASIDES:])][-MAX_ASIDES:]
    if closing:
        record_excuses(task, run.clock, [*run.remarks, ending.reply])
        ending.reply_id = node_id("reply", closing.at[0].record_id)
        label = one_line(first_words(closing.text, MAX_LABEL) or closing.text)
        excerpt = cut_middle(closing.text, EXCERPT_BYTES)
        task.put(ending.reply_id, Item(ending.reply_id, "reply", label, "done", excerpt, closing.at))
        asked = "Approve the plan?" if run.proposal else question_of(closing.text, _stage(task, run, work))
        ending.question = ending.question or (None if session.subagent else asked)
    elif outcome in _NOTES and run.prompt and (request := task.items.get(task.request)):
        request.state, request.note = "skipped", _NOTES[outcome]


def take_boundary(session: Session, task: Task, run: Run) -> None:
    kind = run.boundary.kind if run.boundary else None
    former, session.former_task = session.former_task, None
    # A handoff that does no work of its own is about the task before it, however it was asked for.
    if former and kind in ("handoff", "checkpoint") and _only_records(task, former):
        former.absorb(task)
        former.talk.ending, former.talk.standing = task.talk.ending, None
        former.talk.rule([rule.text for rule in task.talk.rules], former.request)
        session.task = task = former
    task.closed |= kind == "closure"
    asked = task.items.get(task.request)
    if (
        asked
        and kind in ("handoff", "checkpoint", "map")
        and not any(item.request == asked.id and item.check for item in task.items.values())
    ):
        task.talk.pass_over(asked.id)
    if kind in ("handoff", "checkpoint") or (run.prompt and run.calls):
        task.talk.handed_off = kind in ("handoff", "checkpoint")


def undo(session: Session, record_id: str, inclusive: bool) -> None:
    """Undone messages stay on the map, marked, since what their tools did is not undone. Their rules go."""
    if (task := session.task) is None:
        return
    spine = [task.goal, *(item for item in task.items.values() if item.kind in ("request", "reply"))]
    ids = [item.locators[0].record_id for item in spine]
    undone = spine[ids.index(record_id) + (not inclusive) :] if record_id in ids else []
    for item in undone:
        item.state, item.note = "skipped", UNDONE
    task.talk.rules = [rule for rule in task.talk.rules if rule.request not in {item.id for item in undone}]
    if undone:
        kept = next((item for item in reversed(spine) if item.kind == "reply" and item.note != UNDONE), None)
        task.talk.ending = Ending(reply=kept.excerpt, reply_id=kept.id, began=task.clock) if kept else Ending()
        task.talk.standing, task.talk.asides = None, []


def _is_an_answer(prompt: str, gist: str) -> bool:
    asks_back = subject.is_inquiry(gist) or ("?" in prompt and not subject.is_order(gist))
    return not (asks_back or prompts.is_thanks(prompt) or prompt.startswith("/"))


def _stage(task: Task, run: Run, work: list[Item]) -> Stage:
    if any((item.kind in CHANGES or item.is_outward) and item.state == "done" for item in work):
        return "changed"
    if subject.asks_for_change(task.items.get(task.request, task.goal).subject):
        return "owes"
    return "looked" if run.calls or task.has_work else "talked"


def _starts_task(session: Session, task: Task, prompt: str, time: float | None) -> bool:
    if _quiet_for(session, time) >= QUIET_SECONDS:
        task.closed = True
    if task.goal.note == UNDONE:
        return True
    if not prompts.is_substantive(prompt):
        return False
    if task.placeholder and not task.has_work:
        return not is_about_the_work(prompt)
    if not (task.closed or task.talk.handed_off):
        return False
    asked = subject.gist(without_brief(prompt))
    if not subject.stands_alone(asked) or is_about_the_work(prompt):
        return False
    # A question about the work just done, or an answer to one, belongs to that work.
    belongs = not task.closed or subject.is_inquiry(asked) or task.talk.ending.question is not None
    return not belongs or _share_known(task, asked) < 0.5


def _quiet_for(session: Session, time: float | None) -> float:
    return 0 if time is None or session.last_active is None else time - session.last_active


def _is_another_subject(task: Task, prompt: str) -> bool:
    asked = subject.gist(without_brief(prompt))
    return subject.stands_alone(asked) and not is_about_the_work(prompt) and _share_known(task, asked) < 0.25


def _share_known(task: Task, asked: str) -> float:
    spoken = (item.subject for item in task.items.values() if item.kind in ("request", "edit", "plan"))
    return subject.share_known(asked, " ".join([task.goal.excerpt, task.talk.ending.reply, *spoken]))


def _only_records(task: Task, former: Task) -> bool:
    """After a handoff, a task was begun only because its subject is new, and so it stands."""
    return task.is_slight() and not former.talk.handed_off


def _new_task(session: Session, run: Run, room: int) -> Task:
    goal = _prompt_item("goal", run.prompt or "(started by the host)", run.started)
    placeholder = not (run.prompt and prompts.is_substantive(run.prompt))
    former, task = session.task, Task(goal, room, request=goal.id, placeholder=placeholder, talk=Talk(run.time))
    if former and (former.has_work or not former.placeholder) and former.goal.note != UNDONE:
        _inherit(task.talk, former)
        session.title = None  # the host named the session after its first task
    task.talk.host_title = session.title
    session.former_task = former if former and former.closed else None
    session.task, session.task_root = task, session.cwd
    session.jobs.clear()
    _take_rules(session, task, run.prompt or "", goal.id)
    return task


def _inherit(talk: Talk, former: Task) -> None:
    reply = former.items.get(former.talk.ending.reply_id)
    told = [f"Asked: {former.goal.subject}", *(f"Ruled: {rule.text}" for rule in former.talk.rules[-3:])]
    talk.before = [*former.talk.before, *told, *([f"Replied: {reply.subject}"] if reply else [])][-MAX_ASIDES:]
    talk.rules = [rule for rule in former.talk.rules if prompts.outlives_its_task(rule.text)]
    may_have_checked = any(item.check or item.kind == "subagent" for item in former.items.values())
    talk.earlier_checks = former.talk.earlier_checks or may_have_checked or former.unread_calls > 0


def _take_rules(session: Session, task: Task, prompt: str, request: str) -> None:
    if not session.subagent:  # its prompts are another agent's words
        words = without_brief(prompt)
        corrected = prompts.corrections(words) if request != task.goal.id else []
        task.talk.rule([*corrected, *prompts.constraints(words)], request)
        task.talk.quotes = [*task.talk.quotes, *quoted_ids(prompt)][-MAX_QUOTES:]


def _prompt_item(kind: Kind, text: str, at: Locator) -> Item:
    words = without_brief(text) or "(a brief)"
    label = one_line(subject.gist(words) or words)
    return Item(node_id(kind, at.record_id), kind, label, "done", cut_middle(words, EXCERPT_BYTES), [at])
