"""From a subagent or a fork to the session that it came from, on the real hosts' recorded output."""

import json
import shutil
import sqlite3
from contextlib import closing

import pytest

from canvasd.hosts import HOSTS
from canvasd.model.events import Context
from canvasd.pipeline.sources import catalogue
from tests.captures import CAPTURES, Capture
from tests.hosts.reading import Read

OPENCLAW = "hosts/openclaw/captures/{}/subagent"


def last_told(stream, fact):
    with closing(stream.store):
        events = [event for events in stream.reader().read(stream, to_end=True) for event in events]
    told = [getattr(event, fact) for event in events if isinstance(event, Context)]
    return next(filter(None, reversed(told)), None)


def ties(home, fact):
    """Each id that a session names, with the ids of the streams that it leads to."""
    with closing(catalogue(paths=[home])) as found:
        streams = [session.stream for session in found.found]
        return [
            (named, {last_told(other, "session_id") for other in stream.host.relatives(stream, named)})
            for stream in streams
            if (named := last_told(stream, fact))
        ]


@pytest.mark.parametrize("name", [name for name in CAPTURES if name.endswith("/subagent")] or ["hosts"])
def test_a_subagent_leads_to_its_parent(name, tmp_path):
    [(parent, reached)] = ties(Capture(name).lay_out(tmp_path), "parent")
    assert reached == {parent}


@pytest.mark.parametrize(
    "name", [name for name in CAPTURES if name.endswith(("-fork", "/branch", "/rewind"))] or ["hosts"]
)
def test_a_fork_leads_to_its_origin(name, tmp_path):
    home = Capture(name).lay_out(tmp_path)
    [(origin, reached)] = ties(home, "continues")
    assert reached == {origin}
    assert ties(home, "parent") == []


@pytest.mark.parametrize("since", ["the parent was reset", "the child was archived"])
def test_openclaws_index_need_not_remember_the_parent(since, tmp_path):
    home = Capture(OPENCLAW.format("2026.7.35")).lay_out(tmp_path)
    before = ties(home, "parent")
    index = home / "agents/main/sessions/sessions.json"
    (key, parent), (child_key, child) = json.loads(index.read_text()).items()
    if since == "the parent was reset":
        old = index.with_name(f"{parent['sessionId']}.jsonl")
        old.rename(f"{old}.reset.2026-12-26T04-00-00.000Z")
        index.write_text(json.dumps({key: {"sessionId": "new", "sessionStartedAt": 2e12}, child_key: child}))
    else:
        index.write_text(json.dumps({key: parent}))

    assert ties(home, "parent") == before != []


def test_openclaws_parent_may_be_another_agents_and_may_since_have_rolled_over(tmp_path):
    home = Capture(OPENCLAW.format("2026.9.6")).lay_out(tmp_path)
    before = ties(home, "parent")
    shutil.copytree(home / "agents/main", home / "agents/helper")
    for agent, others in (("main", "NOT NULL"), ("helper", "NULL")):
        with closing(sqlite3.connect(home / f"agents/{agent}/agent/openclaw-agent.sqlite")) as db, db:
            db.execute(f"DELETE FROM session_windows WHERE spawned_by IS {others}")
            db.execute(
                "INSERT INTO session_windows (session_id, session_key, created_at, updated_at) "
                "SELECT 'later', session_key, 2e12, 2e12 FROM session_windows WHERE spawned_by IS NULL"
            )

    assert ties(home, "parent") == before != []


@pytest.mark.parametrize(
    "origin", ["sqlite:main:ab-12:/srv/my_agents/sessions.json", "/s/ab-12-topic-7.jsonl", "ab-12"]
)
def test_openclaw_names_a_forks_origin_in_several_ways(origin, tmp_path):
    header = {"type": "session", "id": "s", "parentSession": origin}
    assert Read("openclaw", tmp_path / "s.jsonl", [header]).all(Context, "continues")[1] == "ab-12"


def test_an_id_cannot_lead_out_of_the_hosts_folder(tmp_path):
    (tmp_path / "a/b").mkdir(parents=True)
    (tmp_path / "a/b/other.jsonl").touch()
    stream = HOSTS["claude-code"].stream(str(tmp_path / "s.jsonl"))
    assert stream.host.relatives(stream, "a/b/other") == []
