"""What a task amounts to: its state, title, result and the user's decisions."""

import time

import pytest

from tests.drafts import drafts, threads_in
from tests.rig import HANDOFF, assistant, edit, run, sh, tool, user
from tests.samples import write

GOAL = "Move the blog comments to Postgres"
DAY = 86_400


def failure_in(file):
    return sh("pytest", 1, f"FAILED {file}::test_order - assert 1 == 2\n1 failed")


@pytest.fixture
def tasks(tmp_path):
    """A session's accounts, oldest first."""

    def read(*runs):
        write(tmp_path / "s.jsonl", [record for records in runs for record in records])
        found = [task for thread in threads_in(chat=tmp_path) for task in thread.tasks]
        return sorted(found, key=lambda task: task.ended)

    return read


@pytest.mark.parametrize(
    ("reply", "work", "state"),
    [
        ("The comments are in Postgres.", [edit("db.py"), sh("pytest")], "done"),
        ("They are moved. Want me to also move the likes?", [edit("db.py")], "done"),
        ("They are moved. Should I commit this?", [edit("db.py")], "done"),
        ("Why was it slow? The index was missing, and now exists.", [edit("db.py")], "done"),
        ("都迁移好了。需要我顺便更新文档吗？", [edit("db.py")], "done"),
        ("They are moved.\n\nNext steps:\n- Drop the old table", [edit("db.py")], "open"),
        ("They are moved.", [edit("db.py"), sh("pytest", 1, "1 failed")], "failing"),
        ("Keep the old ids, or renumber?", [sh("pytest", 1, "1 failed")], "waiting"),
        ("I would add a table and copy the rows. Want me to implement that?", [], "waiting"),
        ("The script is written. Put the password in .env, then I'll go on.", [edit("db.py")], "waiting"),
        ("The notice to readers is drafted. OK to send?", [edit("notice.txt")], "waiting"),
        ("脚本写好了。请确认后我再继续。", [edit("db.py")], "waiting"),
        ("Here is the notice. Say the word and it goes out.", [], "waiting"),
        ("Hay dos tablas. Dime cuál prefieres antes de que siga.", [sh("ls")], "waiting"),
        ("移行しました。テストも追加しましょうか？", [edit("db.py")], "done"),
        ("テーブルが二つあります。どちらを使いますか？", [sh("ls")], "waiting"),
        ("옮겼습니다. 커밋할까요?", [edit("db.py")], "done"),
        ("The rows fit. I will now write the script.", [sh("ls")], "cut_short"),
        ('<tool_call>\n{"name": "bash"}\n</tool_call>', [edit("db.py")], "cut_short"),
        ("", [edit("db.py")], "cut_short"),
        ("The database is unreachable, so nothing moved.", [sh("mover --all", 1, "timeout")], "failing"),
        ("They are all moved.", [edit("db.py"), sh("mover --stats", 1, "no such flag")], "done"),
        ("This drops the old table. Reply YES to continue.", [], "waiting"),
        ("They are moved, but for the spam. Delete that too?", [edit("db.py")], "done"),
        ("脚本写好了，但还连不上数据库。", [edit("db.py"), sh("python db.py", 1, "OSError: refused")], "failing"),
        ("Moved.", [edit("db.js"), sh("npm test", 1, "Error: no test specified")], "done"),
        ("Moved.", [edit("db.js"), sh("pnpm tsc", 1, "\u2009ERR_PNPM_NO_SCRIPT\u2009 Missing script: tsc")], "done"),
        ("I can only read here. Switch to build mode and I'll apply it.", [], "waiting"),
        ("They are moved. Anything you'd like to add?", [edit("db.py")], "done"),
        ("Moved. I couldn't run the tests.", [edit("db.py"), sh("cargo test", 127, "cargo: not found")], "done"),
        ("It is set for tonight. Want me to add a backup?", [tool("cron", "ok", action="add")], "done"),
        ("都迁移好了。需要加上索引吗？", [edit("db.py")], "done"),
        ("Moved. One failure is pre-existing.", [edit("db.py"), failure_in("test_feed.py")], "done"),
        ("Moved. One failure is pre-existing.", [sh("pytest"), edit("db.py"), failure_in("test_feed.py")], "failing"),
        ("Moved.", [edit("db.py"), failure_in("test_feed.py")], "failing"),
    ],
)
def test_state(tasks, reply, work, state):
    (task,) = tasks(run(GOAL, reply, *work))
    assert task.state == state


def test_small_talk_that_ends_in_a_question_waits_for_nothing(tasks):
    (task,) = tasks(run("back from the coast", "Lovely! Was the water warm?"))
    assert task.state == "done"


def test_a_waiting_task_leads_with_its_question_and_options(tasks):
    reply = "The ids clash.\n\n1. **Keep them** — old links work\n2. **Renumber** — simpler\n\nWhich do you want?"
    (task,) = tasks(run(GOAL, reply))
    assert task.result.startswith("Which do you want?") and all(
        each in task.result for each in ("Keep them", "Renumber")
    )


def test_a_run_is_running_until_it_has_been_quiet_for_long(tasks):
    (fresh,) = tasks(run(GOAL, "", sh("ls"))[:-1])
    (stale,) = tasks(run(GOAL, "", sh("ls"), at=time.time() - 7200)[:-1])
    assert (fresh.state, stale.state, stale.result) == ("running", "cut_short", "Stopped mid-run.")


def test_a_failed_run_says_why(tasks):
    (task,) = tasks([user(GOAL), assistant("", error="quota exceeded")])
    assert task.state == "cut_short" and "quota exceeded" in task.result


def test_a_reply_that_gives_up_is_not_done(tasks):
    (tried,) = tasks(run(GOAL, "I couldn't move them.", sh("./copy-rows", 1, "error: connection refused")))
    (untried,) = tasks(run(GOAL, "I can't reach the database from here."))
    assert (tried.state, [failure.label for failure in tried.failing]) == ("failing", ["./copy-rows"])
    assert (untried.state, untried.failing[0].reason) == ("failing", "the agent says so")


def test_the_result_skips_filler_and_keeps_the_caveat(tasks):
    details = "".join(f"- Moved the rows of [table {n}](https://example.org/a/long/address/{n})\n" for n in range(20))
    reply = f"Perfect! Here's what:\n\n**All 412** comments moved.\n\n{details}\nI did not run the tests."
    (task,) = tasks(run(GOAL, reply))
    assert task.result.startswith("All 412 comments moved. Moved the rows of table 0")
    assert task.result.endswith("I did not run the tests.") and len(task.result) <= 300


@pytest.mark.parametrize("thanks", ["thanks!", "looks good", "可以了"])
def test_thanks_does_not_wipe_out_what_was_left(tasks, thanks):
    (task,) = tasks(run(GOAL, "Moved.\n\nNext steps:\n- Drop the old table"), run(thanks, "Any time."))
    assert [point.label for point in task.open] == ["Drop the old table"] and task.result.startswith("Moved.")


@pytest.mark.parametrize(
    ("prompts", "title"),
    [
        ([GOAL, "3", "push", "Add a test for it"], GOAL),
        ([GOAL, "what does an upsert cost?"], f"{GOAL} · what does an upsert cost?"),
        ([GOAL, "ok, can you please add dark mode to the archive page"], "Add dark mode to the archive page"),
        (["hi", "请帮我把登录页面的验证码改成短信"], "把登录页面的验证码改成短信"),
        (["$ make\nerror: no rule for docs\n\nRestore the docs target"], "Restore the docs target"),
        (["Implement this plan:\n\n# Cache the tide tables\n\nThey change yearly."], "Cache the tide tables"),
        (["[Image #1] can you widen the sidebar"], "Widen the sidebar"),
        ([f"{'You are a strict reviewer. ' * 9}\n\nPlease review the feed for leaks"], "Review the feed for leaks"),
        (["Traceback (most recent call last):\nKeyError: 'author_id'"], "KeyError: 'author_id'"),
        (["给上传接口加重试", "不要用第三方库"], "给上传接口加重试"),
        ([GOAL, "the avatars look blurry"], "the avatars look blurry"),
        (["/srv/feeds/atom.xml is stale, so rebuild the feed"], "/srv/feeds/atom.xml is stale, so rebuild the feed"),
    ],
)
def test_the_title_follows_the_work(tasks, prompts, title):
    assert tasks(*(run(prompt, "Noted.", edit("a.py")) for prompt in prompts))[-1].title == title


def test_a_commit_names_work_that_no_prompt_does(tasks):
    commit = sh("git commit -m 'Escape titles in the feed'", 0, "[main 1a2b3c4] Escape titles in the feed")
    (task,) = tasks(run("https://example.org/blog/issues/7", "Fixed.", edit("feed.py"), commit))
    assert (task.title, task.unpushed) == ("Escape titles in the feed", 1)


@pytest.mark.parametrize(
    "opening",
    [
        sh("gh pr create --title 'Escape titles in the feed'", 0, "https://github.com/acme/blog/pull/8"),
        tool("create_pull_request", "https://github.com/acme/blog/pull/8", title="Escape titles in the feed"),
    ],
)
def test_a_pull_request_names_the_work(tasks, opening):
    (task,) = tasks(run("something is off with ampersands, have a look", "Opened.", edit("feed.py"), opening))
    assert task.title == "Escape titles in the feed"


def test_a_number_picks_its_item_from_the_agents_list(tasks):
    menu = "Open chores:\n\n1. **Rotate the backups** — overdue\n2. **Compress the gallery images** — slow pages"
    (task,) = tasks(run("what chores are waiting on the blog?", menu), run("2", "Done.", edit("gallery.py")))
    assert task.title == "Compress the gallery images"


def test_what_a_report_lists_is_not_work_that_the_agent_left(tasks):
    (task,) = tasks(run("anything urgent on my agenda?", "Pending:\n- Renew the passport\n- Call the plumber"))
    assert (task.state, task.open) == ("done", [])


def test_an_offers_list_is_no_part_of_the_result(tasks):
    (task,) = tasks(run(GOAL, "They are moved.\n\nIf you want, I can:\n1. Move the likes", edit("db.py")))
    assert task.result == "They are moved."


def test_a_probe_that_answers_the_question_is_no_failure(tasks):
    (task,) = tasks(run("check if the NAS is up", "It is not: no answer.", sh("ping -c1 nas", 1, "100% packet loss")))
    assert task.state == "done"


def test_a_reviews_open_questions_hold_up_nothing(tasks):
    reply = "**Findings**\n\n1. The counter is never reset.\n\nOpen questions\n- Is the timeout intended?"
    assert tasks(run("Review the feed branch", reply, sh("git diff")))[0].state != "waiting"


def test_a_review_ends_in_its_verdict(tasks):
    notes = "".join(f"The handler for case {case} reads its input twice and logs both.\n\n" for case in range(9))
    (task,) = tasks(run("Review the feed branch", f"{notes}Verdict: request changes."))
    assert task.result.endswith("Verdict: request changes.")


def test_a_session_used_daily_has_a_task_for_each_subject(tmp_path):
    goals = [GOAL, "Resize the gallery thumbnails", "Translate the newsletter into German"]
    records = []
    for day, goal in enumerate(goals):
        at = time.time() - (3 - day) * DAY
        records += run(goal, "On it.", edit(f"{day}.py"), at=at) + run(*HANDOFF, at=at + 60)
    assert [draft.receipt.title for draft in drafts(write(tmp_path / "s.jsonl", records))] == goals


def test_work_that_goes_on_after_a_handoff_is_the_same_task(tasks):
    found = tasks(run(GOAL, "On it."), run(*HANDOFF), run("Index the Postgres comments by blog post", "Indexed."))
    assert len(found) == 1


def test_decisions_are_the_users_own_words(tasks):
    (task,) = tasks(
        run(f"{GOAL}. Never drop a table.\n\n```\nwarning: never run this as root\n```", "Keep the ids, or renumber?"),
        run("renumber", "Renumbered. Never mind the gaps.", edit("db.py")),
        run("No, use a sequence instead of a counter. How long will it take?", "Done.", edit("db.py")),
    )
    assert task.decisions == [
        "Never drop a table",
        "renumber (asked: Keep the ids, or renumber?)",
        "No, use a sequence instead of a counter",
    ]


def test_only_a_standing_rule_outlives_its_task(tasks):
    first = run(f"{GOAL}. Do not touch the likes. Never force-push.", "Moved.", at=time.time() - 5 * DAY)
    assert tasks(first, run("Resize the gallery thumbnails", "Resized."))[-1].decisions == ["Never force-push"]
