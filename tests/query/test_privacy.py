"""Private stays private: in subagents and forks, in receipts that were written earlier, and in every cache."""

import json
import time
from contextlib import closing

import pytest

from canvasd.daemon.instance import state_path
from canvasd.pipeline.sources import catalogue
from tests.captures import CAPTURES, Capture
from tests.drafts import threads_in
from tests.hosts.test_relatives import last_told
from tests.index.test_index_file import aged, held
from tests.mcp.test_mcp import converse
from tests.morning import json_lines, night, scanned
from tests.opencode_database import OpencodeWriter
from tests.rig import EVERY_RUN, Rig, contents, stamp
from tests.samples import Claude, OpenClaw, append, explained, write
from tests.support import canvasd

SECRET = "quokka"
MARK = "keep this to yourself [no-canvas]"


@pytest.fixture
def index(home):
    return home / ".cache/canvasd/index.sqlite"


class ClaudeFamily:
    """A parent, a subagent that finished, and one that was interrupted."""

    host = "claude-code"

    def __init__(self, folder):
        self.project = folder / "projects/shop"

    def parent(self):
        write(self.project / "s1.jsonl", Claude.run("Look into the takeover", "I have asked a helper."))

    def children(self):
        for name, count in (("a", 2), ("b", 1)):
            records = Claude.run(f"Value the {SECRET} company, part {name}", f"The {SECRET} is cheap.")[:count]
            sidechain = [record | {"isSidechain": True, "agentId": name} for record in records]
            write(self.project / f"s1/subagents/agent-{name}.jsonl", sidechain)

    def mark(self):
        append(self.project / "s1.jsonl", Claude.run(MARK, "I will."))


class OpencodeFamily:
    """A parent, its subagent, and that one's own."""

    host = "opencode"

    def __init__(self, folder):
        self.path = folder / "opencode.db"

    def parent(self):
        with closing(OpencodeWriter(self.path)) as db:
            db.run("Look into the takeover", "I have asked a helper.", session="s1")

    def children(self):
        with closing(OpencodeWriter(self.path)) as db:
            db.session("grandchild", parent="child")
            db.prompt(f"Find the {SECRET} accounts", session="grandchild")
            db.session("child", parent="s1")
            db.run(f"Value the {SECRET} company", f"The {SECRET} is cheap.", session="child")

    def mark(self):
        with closing(OpencodeWriter(self.path)) as db:
            db.run(MARK, "I will.", session="s1")


class OpenClawForks:
    """A session, its fork, and a fork of that."""

    host = "openclaw"

    def __init__(self, folder):
        self.sessions = folder / "agents/main/sessions"

    def parent(self):
        write(self.sessions / "s1.jsonl", [OpenClaw.header(), *OpenClaw.run("Look into the takeover", "I will.")])

    def children(self):
        for name, origin in (("f1", "s1"), ("f2", "f1")):
            header = OpenClaw.header(name) | {"parentSession": f"{origin}.jsonl"}
            write(self.sessions / f"{name}.jsonl", [header, *OpenClaw.run(f"Value the {SECRET} in {name}", "Cheap.")])

    def mark(self):
        append(self.sessions / "s1.jsonl", OpenClaw.run(MARK, "I will."))


@pytest.fixture(params=[ClaudeFamily, OpencodeFamily, OpenClawForks])
def family(request, tmp_path):
    return request.param(tmp_path / "host")


@pytest.fixture
def rig(tmp_path, family):
    rig = Rig(tmp_path, [(family.host, tmp_path / "host")], **EVERY_RUN).enabled_long_ago()
    yield rig
    rig.stop()


def shown(rig, *commands):
    commands = commands or (["digest", "--json"], ["list", "--json"], ["search", "--json", SECRET])
    return "".join(canvasd("--config", rig.config, *command).stdout for command in commands)


def in_the_state(rig):
    return any(SECRET.encode() in path.read_bytes() for path in state_path(rig.config).parent.glob("*.sqlite*"))


@pytest.mark.parametrize("how", ["[no-canvas]", "exclude"])
def test_what_comes_from_a_private_session_is_never_kept(rig, family, index, how):
    family.children()
    family.parent()
    family.mark() if how == "[no-canvas]" else rig.configure(exclude=["s1"])
    rig.settle()
    assert json.loads(shown(rig, ["scan", "--json"]))["skipped"]["excluded"] >= 2
    runs = [json.loads(line) for line in shown(rig, ["explain", "--json"]).splitlines()]
    assert {run["reason"] for run in runs if SECRET in (run["user_text"] or "") and run["outcome"] == "success"} == {
        "excluded"
    }
    assert SECRET not in f"{contents(rig.out)} {shown(rig)} {held(index)}" and not in_the_state(rig)


@pytest.mark.parametrize("by", ["the daemon", "the next command"])
def test_a_parent_that_is_marked_later_takes_them_along(rig, family, index, by):
    family.parent()
    family.children()
    rig.settle()
    aged(*rig.root.glob("host/**/*.jsonl"))
    assert SECRET in shown(rig, ["list", "--json", "--grep", SECRET])
    assert SECRET in shown(rig, ["search", SECRET]) and SECRET in held(index) and in_the_state(rig)
    before = contents(rig.out)

    family.mark()
    if by == "the daemon":
        assert not in_the_state(rig.settle())
    else:
        shown(rig, ["digest", "--since", "2099-01-01"])
    assert SECRET not in held(index)
    assert SECRET not in shown(rig) + shown(rig, ["list", "--grep", SECRET]) + held(index)
    assert contents(rig.out) == before


@pytest.mark.parametrize(
    "name", [name for name in CAPTURES if name.endswith(("/subagent", "resume-fork", "/branch"))] or ["hosts"]
)
def test_on_each_hosts_recorded_output(name, tmp_path, monkeypatch):
    """No recorded prompt holds the mark, so the parent's last prompt stands in for it."""
    home = Capture(name).lay_out(tmp_path)
    with closing(catalogue(paths=[home])) as found:
        streams = [session.stream for session in found.found]
        [(child, parent)] = [
            (last_told(stream, "session_id"), origin)
            for stream in streams
            if (origin := last_told(stream, "parent") or last_told(stream, "continues"))
        ]
    prompts = [run["user_text"] for run in explained(home) if run["session_id"] == parent and run["user_text"]]

    def reasons(**policy):
        return {run["reason"] for run in explained(home, **policy) if run["session_id"] == child}

    assert "excluded" not in reasons() and reasons(exclude=(parent,)) == {"excluded"}
    monkeypatch.setattr("canvasd.model.privacy.MARK", prompts[-1].lower())
    assert reasons() == {"excluded"}


def test_a_reset_frees_only_what_comes_after_it(tmp_path):
    sessions, reset = tmp_path / "agents/main/sessions", {"type": "reset", "id": "r", "timestamp": stamp()}

    def fork(name):
        time.sleep(0.002)
        header = OpenClaw.header(name) | {"parentSession": "s1.jsonl"}
        write(sessions / f"{name}.jsonl", [header, *OpenClaw.run(f"Work on {name}", "Done.")])

    write(sessions / "s1.jsonl", [OpenClaw.header(), *OpenClaw.run(MARK, "I will.")])
    fork("before")
    time.sleep(0.002)
    append(sessions / "s1.jsonl", [reset, *OpenClaw.run("Work on something public", "Done.")])
    fork("after")
    assert {run["session_id"] for run in explained(tmp_path) if run["reason"] == "excluded"} == {"s1", "before"}
    assert {task.session_id for each in threads_in(openclaw=tmp_path) for task in each.tasks} == {"s1", "after"}


def test_a_parent_that_cannot_be_read_holds_its_child_back(tmp_path):
    family = ClaudeFamily(tmp_path / "host")
    rig = Rig(tmp_path, [(family.host, tmp_path / "host")], **EVERY_RUN).enabled_long_ago()
    family.children()
    write(family.project / "s1.jsonl", b"\x28\xb5\x2f\xfd and no more of zstd")
    assert rig.settle().receipts() == []
    done = canvasd("--config", rig.config, "digest", "--json")
    assert SECRET not in done.stdout and "may be private" in done.stderr
    family.parent()
    assert "agent-a" in [receipt["session_id"] for receipt in rig.settle().settle().receipts()]
    rig.stop()


def test_a_redacted_folder_is_still_excluded(tmp_path):
    path = write(tmp_path / "s1.jsonl", Claude.handoff())
    assert {run["reason"] for run in explained(path, exclude=("/work/shop",), redact_patterns=("shop",))} == {
        "excluded"
    }


def set_in_config(home, line):
    with (home / ".config/canvasd/config.toml").open("a") as config:
        config.write(f"\n{line}\n")


def every_view(*more):
    views = [["digest"], ["digest", "--html", "-"], ["list"], ["list", "--grep", "ORM"], ["search", "ORM"], ["verify"]]
    views += [
        ["show", "--project", "shop-api"],
        ["brief", "--project", "shop-api"],
        ["prune", "--keep-count", "1", "--dry-run"],
    ]
    printed = [canvasd(*view, expect=None).stdout for view in (*views, *more)]

    async def conversation(client, ask):
        for tool, arguments in (("recent", {}), ("search", {"file": "cart.py"}), ("brief", {"project": "shop-api"})):
            printed.append((await client.call_tool(tool, arguments)).content[0].text)

    converse(conversation)
    return printed


@pytest.mark.parametrize("how", ["its folder", "its id", "a mark", "a mark, and then the transcript is deleted"])
def test_a_receipt_that_is_now_private_opens_only_by_its_id(home, index, how):
    session = night(home)[0]
    receipts = scanned(home)
    [receipt] = json_lines("list", "--grep", "ORM to 2.0")
    before = contents(receipts)
    if how.startswith("a mark"):
        session.user(MARK).reply("I will.")
    else:
        set_in_config(home, f'exclude = ["{session.cwd if how == "its folder" else session.id}"]')
    if how != "a mark":
        canvasd("digest")
        session.path.unlink()
        index.unlink()

    printed = every_view(["list", "--dir", receipts], ["digest", "--dir", receipts])
    assert [text for text in printed if "ORM" in text or "shop-api" in text] == [] and "ORM to 2" not in held(
        index
    ).upper()
    assert receipt["id"] not in canvasd("verify", "--json").stdout and len(json_lines("list")) == 2
    assert "ORM" in canvasd("show", receipt["id"]).stdout and contents(receipts) == before
    [pruned] = json_lines("prune", "--private")
    assert [folder[-12:] for folder in pruned["removed"]] == [receipt["id"]] and len(json_lines("list")) == 2


def test_a_new_pattern_applies_to_older_receipts(home, index):
    session = night(home)[0]
    receipts = scanned(home)
    [receipt] = json_lines("list", "--grep", "ORM to 2.0")
    node, before = json_lines("show", receipt["id"])[0]["nodes"][0]["id"], contents(receipts)
    session.path.unlink()
    set_in_config(home, r"redactPatterns = ['\bORM\b', '\d+']")

    by_id = [["show"], ["show", "--json"], ["show", "--markdown"], ["brief"]]
    printed = every_view(*([*view, receipt["id"]] for view in by_id), ["show", receipt["id"], node])
    assert [text for text in printed if " ORM" in text] == [] and all("[redacted]" in text for text in printed[-8:])
    assert json_lines("list", "--grep", "the ORM") == [] and "the orm" not in held(index).lower()
    assert contents(receipts) == before
