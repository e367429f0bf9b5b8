"""The index as its user meets it: where it is, what it saves, what it forgets, and that it is never in the way."""

import json
import os
import shutil
import sqlite3
import subprocess
import time
import zlib
from contextlib import closing

import pytest

from tests.morning import HANDOFF, Session, night, scanned
from tests.rig import EVERY_RUN, Rig, run
from tests.support import CANVASD, canvasd, require

ASKS = (
    ["digest", "--json"],
    ["list", "--json", "--grep", "duplicate key"],
    ["list", "--json", "--file", "cart.py"],
    ["search", "--json", "backfill.py"],
)
PRIVATE = "the quokka acquisition"


@pytest.fixture
def index(home):
    return home / ".cache/canvasd/index.sqlite"


def aged(*paths):
    """A session that changed a moment ago is always read again."""
    for path in paths:
        os.utime(path, (time.time() - 60, time.time() - 60))


def held(index):
    """Every byte in its folder, and every value unpacked."""
    with closing(sqlite3.connect(index)) as db:
        values = db.execute("SELECT value FROM sessions UNION ALL SELECT value FROM parts").fetchall()
    files = [path.read_bytes() for path in index.parent.iterdir()]
    return b"".join([*files, *(zlib.decompress(value) for (value,) in values)]).decode(errors="replace")


def answers():
    return [(done.stdout, done.stderr) for done in (canvasd(*ask) for ask in ASKS)]


def test_it_is_private_and_never_in_the_way(home, index):
    night(home)
    scanned(home)
    expected = answers()
    assert all(stdout for stdout, _ in expected)
    assert (index.parent.stat().st_mode & 0o777, index.stat().st_mode & 0o777) == (0o700, 0o600)

    with closing(sqlite3.connect(index, isolation_level=None)) as other:
        other.execute("BEGIN EXCLUSIVE")
        assert answers() == expected
        other.execute("PRAGMA user_version = 7")  # as another release leaves it
        other.execute("UPDATE texts SET text = ''")
        other.execute("COMMIT")
    assert answers() == expected
    index.write_bytes(b"not a database" * 1000)
    assert answers() == expected and index.read_bytes().startswith(b"SQLite")
    shutil.rmtree(index.parent)
    index.parent.write_text("in the way")
    assert answers() == expected


def test_several_commands_can_make_it_at_once(home, index):
    night(home)
    scanned(home)
    expected = [stdout for stdout, _ in answers()]
    index.unlink()
    started = [subprocess.Popen([*CANVASD, *ask], stdout=subprocess.PIPE, encoding="utf-8") for ask in ASKS * 2]
    assert [process.communicate()[0] for process in started] == expected * 2


@pytest.mark.parametrize("command", [["digest"], ["scan", "--out", "out"]])
def test_a_second_call_opens_only_the_session_that_changed(home, command):
    require(shutil.which("strace"), "strace")
    quiet, busy = (Session(home, name).user("Fix the totals").reply("Fixed.") for name in ("shop", "blog"))
    aged(quiet.path, busy.path)
    canvasd(*command, cwd=home)
    aged(busy.user(HANDOFF).reply("Handoff\n\nDone: the totals.\nNext: the PR.").path)
    trace = ["strace", "-f", "-e", "trace=openat", *CANVASD, *command]
    opened = subprocess.run(trace, capture_output=True, text=True, check=True, cwd=home).stderr
    assert busy.path.name in opened and quiet.path.name not in opened


def test_explain_does_not_make_it(home):
    night(home)
    assert canvasd("explain").stdout and not (home / ".cache").exists()


def test_it_holds_no_secret(home, index):
    Session(home, "shop").user("Deploy with DB_PASSWORD=hT4rq9Zx2Lm please").reply("Deployed.")
    canvasd("digest")
    assert "Deploy with" in held(index) and "hT4rq9Zx2Lm" not in held(index)


def _mark(rig, path):
    rig.append(run("[no-canvas] keep this to yourself", "Understood."), path.name)


CHANGES = {
    "marked": _mark,
    "excluded": lambda rig, path: rig.configure(exclude=["private*"]),
    "redacted": lambda rig, path: rig.configure(redactPatterns=["quokka"]),
    "deleted": lambda rig, path: path.unlink(),
}


@pytest.mark.parametrize("by", ["the next command", "the daemon"])
@pytest.mark.parametrize("change", CHANGES)
def test_it_forgets_a_session(tmp_path, index, change, by):
    rig = Rig(tmp_path).poll()
    path = rig.append(run(f"Draft a note on {PRIVATE}", "Here it is."), "private.jsonl")
    rig.settle()
    aged(path)
    canvasd("--config", rig.config, "digest")
    assert PRIVATE in held(index)
    CHANGES[change](rig, path)
    rig.settle().stop() if by == "the daemon" else canvasd("--config", rig.config, "digest", "--since", "2099-01-01")
    assert PRIVATE not in held(index)


@pytest.mark.parametrize("by", ["prune", "the daemon", "hand"])
def test_it_forgets_a_receipt(tmp_path, index, by):
    rig = Rig(tmp_path, **EVERY_RUN).enabled_long_ago()
    rig.append(run(f"Draft a note on {PRIVATE}", "Here it is.", at=time.time() - 90), "private.jsonl")
    rig.append(run("Fix the totals", "Fixed.", at=time.time() - 60))
    rig.settle().stop()
    found = json.loads(canvasd("--config", rig.config, "list", "--json", "--grep", "quokka").stdout)
    assert PRIVATE in held(index)
    rig.configure(keepCount=1)
    if by == "hand":
        shutil.rmtree(next(rig.out.glob(f"*{found['id']}")))
        canvasd("--config", rig.config, "list", "--file", "any.py")
    else:
        canvasd("--config", rig.config, "prune") if by == "prune" else rig.settle().stop()
    assert len(rig.receipts()) == 1 and PRIVATE not in held(index)
