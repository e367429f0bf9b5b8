"""Whose words are whose, and which runs are nobody's task, on every host."""

from contextlib import closing
from itertools import pairwise

import pytest

from canvasd.model.checks import Routine
from canvasd.model.events import Context, End, Prompt, Say
from canvasd.model.project import project_at
from tests.hosts.anywhere import WRITERS
from tests.hosts.events import events_in
from tests.hosts.reading import Read
from tests.opencode_database import OpencodeWriter, text
from tests.samples import Claude, Codex, OpenClaw, explained, write

CLOCK = "\nCurrent time: Friday, December 18th, 2026 - 4:30 AM (UTC)"
STORED_AND_TYPED = {
    "[search-mode]\nNever stop.\n\n---\n\n[analyze-mode]\nThink.\n---\nHard.\n\n---\n\nFind it": "Find it",
    "Fix it\n\n---\n\n<ultrawork-mode>\nDelegate.\n\n---\n\nAlways.\n</ultrawork-mode>": "Fix it",
    "Fix it\n\n---\n\nNot the logs\n\n---\n\n[team-mode]\nDelegate.": "Fix it\n\n---\n\nNot the logs",
    "[SYSTEM DIRECTIVE: PLUGIN - TODO]\n\nDo not stop": None,
    "Carry on\n<!-- SLIM_INTERNAL_INITIATOR -->": None,
    "<system_instruction>\nYou are in a launcher.\n</system_instruction>\n\nFix it": "Fix it",
    "You are working in an app. Never push.\n\n## User request\nFix it": "Fix it",
    "[Assistant Rules]\nNever push.\n\n[User Request]\nFix it": "Fix it",
}
THE_USERS_OWN = (
    "[urgent] Fix it\n\n---\n\nNever push",
    "[dark-mode]\nThe toggle is broken",
    "What does <!-- OMO_INTERNAL_INITIATOR --> mean in <dark-mode>x</dark-mode>?",
    "Reword this form.\n\nUser message: hello",
    "Warmup the cache before the test",
    "You are my lawyer. [no-canvas]\n\nUser message: I quit",
)


@pytest.fixture(params=WRITERS)
def stored(request, tmp_path):
    return lambda *runs: WRITERS[request.param](tmp_path, runs)


def prompts(path):
    """Each run's prompt. Codex announces a turn before its prompt is known."""
    events = events_in(path, Prompt | Say | End)
    return [one for one, after in pairwise(events) if type(one) is Prompt is not type(after)]


def test_only_the_users_words_are_a_prompt(stored):
    path = stored(*((prompt, "Done.") for prompt in [*STORED_AND_TYPED, *THE_USERS_OWN]))
    assert [run["user_text"] for run in explained(path)] == [*STORED_AND_TYPED.values(), *THE_USERS_OWN]
    assert not any(prompt.housekeeping for prompt in prompts(path))


def test_pings_and_heartbeats_are_housekeeping_and_the_session_goes_on(stored):
    asked = ["Warmup ping - reply with the single word: ready", "Fix it", "[OpenClaw heartbeat poll]", "Go on"]
    seen = prompts(stored(*((prompt, "There is mail.") for prompt in asked)))
    assert [(one.text, one.housekeeping) for one in seen] == [
        (None, True),
        ("Fix it", False),
        (None, True),
        ("Go on", False),
    ]


def test_all_of_an_observers_session_is_housekeeping(stored):
    path = stored(("You are a Claude-Mem, an observer.", "<observation/>"), ("Now write a summary", "<summary/>"))
    assert [prompt.housekeeping for prompt in prompts(path)] == [True, True]


def test_an_observer_is_also_known_by_its_folder(tmp_path):
    records = [Claude.user("Take notes", cwd="/home/dev/.claude-mem/observer-sessions")]
    assert Read("claude-code", tmp_path / "s.jsonl", records).all(Prompt, "housekeeping") == [True]


def test_a_chosen_silence_is_said_as_one(stored):
    path = stored(("FYI, it is merged", "NO_REPLY"), ("Name the token", "It is NO_REPLY, in capitals."))
    assert [say.silent for say in events_in(path, Say)] == [True, False]


def test_claudes_stub_is_silence_unless_it_follows_a_reply(tmp_path):
    stub, feedback = "No response requested.", Claude.record("user", message={"content": "Stop hook feedback: look"})
    records = [Claude.user("FYI"), Claude.assistant(stub), Claude.user("Fix it"), Claude.assistant("Fixed.")]
    seen = Read("claude-code", tmp_path / "s.jsonl", [*records, feedback, Claude.assistant(stub)])
    assert seen.all(Say, "text", "silent") == [(stub, True), ("Fixed.", False)]


@pytest.mark.parametrize(
    ("prompt", "trigger", "expected"),
    [
        (
            f"[cron:j1 [ops] disk use] Check [all] disks{CLOCK}",
            "cron",
            ("Check [all] disks", Routine("j1", "[ops] disk use"), False),
        ),
        (f"[cron:j1 a] Recent conversation:\n- User: hi\n\nCheck{CLOCK}", "cron", ("Check", Routine("j1", "a"), False)),
        ("[OpenClaw cron wake]", "heartbeat", (None, Routine("main-session", "jobs in the main session"), False)),
        ("[cron:j2 Dreaming] __openclaw_memory_core_rem_sleep__", "cron", (None, None, True)),
        (f"See if anything is urgent{CLOCK}", "", (None, None, True)),
        ("See if anything is urgent", "heartbeat", (None, None, True)),
        ("Continue the OpenClaw runtime event.", "memory", (None, None, True)),
        ("Pre-compaction memory flush. Store what matters.", "", (None, None, True)),
        ("Write a dream diary entry from these memory fragments:", "user", (None, None, True)),
        (f"An async command you ran earlier has completed.{CLOCK}", "heartbeat", (None, None, False)),
        ("See if anything is urgent", "user", ("See if anything is urgent", None, False)),
    ],
)
def test_why_openclaw_began_a_run(prompt, trigger, expected, tmp_path):
    write(tmp_path / "s.trajectory.jsonl", [OpenClaw.marker("started", "r1", trigger=trigger)])
    seen = Read("openclaw", tmp_path / "s.jsonl", OpenClaw.run(prompt, "There is mail."))
    assert seen.all(Prompt, "text", "routine", "housekeeping") == [expected]


def test_a_dream_is_known_by_its_key(tmp_path):
    started = OpenClaw.marker("started", "r1") | {"sessionKey": "agent:main:dreaming-narrative-rem-1"}
    write(tmp_path / "s.trajectory.jsonl", [started])
    assert Read("openclaw", tmp_path / "s.jsonl", OpenClaw.run("Muse", "Rivers.")).all(Prompt, "housekeeping") == [True]


@pytest.mark.parametrize(
    ("host", "prompt", "routine"),
    [
        ("claude-code", '<scheduled-task name="bugs">\nSort them\n</scheduled-task>', Routine("bugs", "bugs")),
        ("codex", "Automation: Bugs\nAutomation ID: b-1\nLast run: never\n\nSort them", Routine("b-1", "Bugs")),
    ],
)
def test_a_coding_agents_scheduled_task_is_a_routine(host, prompt, routine, tmp_path):
    [only] = prompts(WRITERS[host](tmp_path, [(prompt, "Sorted.")]))
    assert (only.text, only.routine) == ("Sort them", routine)


def test_a_codex_heartbeat_is_housekeeping(tmp_path):
    path = write(tmp_path / "t.jsonl", [Codex.meta("t"), *Codex.turn("<heartbeat>\n<automation_id>a", "Quiet.")])
    assert [prompt.housekeeping for prompt in prompts(path)] == [True]


@pytest.mark.parametrize(
    ("title", "kept"), [("Moving the mail relay", False), ("Loan renewals", True), ("Library fix", True)]
)
def test_a_title_about_injected_text_is_dropped(title, kept, tmp_path):
    memory, request = "The mail relay was moved. Loans are renewed by mail.", "Let members renew a loan twice."
    with closing(OpencodeWriter(tmp_path / "opencode.db")) as host:
        host.session("s", title)
        host.message("s", "user", text(memory, synthetic=True), text(request))

    assert (title in [context.title for context in events_in(host.path, Context)]) == kept


def test_a_main_session_job_that_is_run_apart_is_no_heartbeat(tmp_path):
    started = OpenClaw.marker("started", "r1", trigger="heartbeat") | {"sessionKey": "agent:main:cron:j1:run:17"}
    write(tmp_path / "s.trajectory.jsonl", [started])
    seen = Read("openclaw", tmp_path / "s.jsonl", OpenClaw.run("[OpenClaw heartbeat poll]", "It failed."))
    assert seen.all(Prompt, "routine", "housekeeping") == [(Routine("j1", "job j1"), False)]


@pytest.mark.parametrize(
    ("stored", "typed"),
    [
        ("[WhatsApp] Book the van", "Book the van"),
        ("[Signal Book club id:Zm9v 2026-12-18 10:00 UTC] member (+15550001): Book the van", "Book the van"),
        ("[Signal member id:Zm9v 2026-12-18 10:00 UTC] Note (urgent): the van", "Note (urgent): the van"),
        ("[ERROR 2026-12-18 10:00:00Z] disk full. Why?", "[ERROR 2026-12-18 10:00:00Z] disk full. Why?"),
    ],
)
def test_a_channels_header_goes_and_a_pasted_log_line_stays(stored, typed, tmp_path):
    assert Read("openclaw", tmp_path / "s.jsonl", OpenClaw.run(stored, "Done.")).all(Prompt, "text") == [typed]


@pytest.mark.parametrize("folder", ["/home/dev/conductor/workspaces/shop/oslo/web", "/home/dev/shop/.conductor/oslo"])
def test_a_launchers_worktree_belongs_to_its_repository(folder):
    assert project_at(folder).name == "shop"
