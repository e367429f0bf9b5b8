"""canvasd changes nothing of the host's, gets in no host's way, and writes only where it says."""

import os
import re
import shutil
import subprocess
import time
from contextlib import closing
from pathlib import Path

import pytest

from canvasd.daemon.instance import state_path
from canvasd.hosts import HOSTS
from canvasd.model.errors import StoreError
from canvasd.receipts.layout import FOLDER_NAME
from tests.agent_database import CREDENTIAL, AgentDatabase, database_in, entry, numbered_entries
from tests.rig import EVERY_RUN, Rig, edit, numbered, run, sh
from tests.support import require
from tests.watch_process import Watch, eventually

CHANGES = re.compile(
    r"(creat|mkdir|mknod|rename|link|symlink|unlink|rmdir|f?truncate|[fl]?ch(mod|own)|f?utime|[fl]?(set|remove)xattr"
    r"|p?write|fallocate)\w*\(|open\w*\(.*O_(WRONLY|RDWR|CREAT|TRUNC)"
)


@pytest.mark.parametrize("journal", ["WAL", "DELETE"])
def test_a_live_writer_never_fails_a_write_or_a_checkpoint(tmp_path, journal):
    rig = Rig(tmp_path, [("openclaw", tmp_path)], triggerPatterns=["00."], minMessages=1, settleMs=0)
    with closing(AgentDatabase(database_in(tmp_path), journal)) as database, Watch(rig) as watch:
        for number in range(1, 301):
            database.append(f"s{number % 7}", numbered_entries(number))
            if number % 10 == 0:
                busy, *_ = database.db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
                assert not busy
                time.sleep(0.01)
        eventually(lambda: rig.numbers() == [100, 200, 300])
        database.db.execute("VACUUM")

        assert watch.stop() == 0 and database.db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


@pytest.mark.parametrize("journal", ["WAL", "DELETE"])
def test_no_lock_is_held_while_a_receipt_is_written(tmp_path, monkeypatch, journal):
    def host_writes_meanwhile(descriptor):
        database.append("other", [entry("user", "hello")])  # it does not wait for a lock at all
        checkpoints.append(database.db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0])

    rig, checkpoints = Rig(tmp_path, [("openclaw", tmp_path)], **EVERY_RUN).poll(), []
    with closing(AgentDatabase(database_in(tmp_path), journal, timeout=0)) as database:
        database.append("s", numbered_entries(1) + numbered_entries(2) + numbered_entries(3))
        monkeypatch.setattr(os, "fsync", host_writes_meanwhile)

        assert rig.settle().numbers() == [1, 2, 3] and set(checkpoints) == {0}


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT store_json FROM auth_profile_store",
        "SELECT count(*) FROM auth_profile_store",
        "SELECT seq FROM transcript_events WHERE EXISTS (SELECT 1 FROM AUTH_PROFILE_STORE WHERE store_key > '')",
        "SELECT * FROM trajectory_runtime_events",
        "DELETE FROM transcript_events",
        "CREATE TEMP TABLE ours (x)",
        "ATTACH ':memory:' AS other",
        "PRAGMA wal_checkpoint",
        "PRAGMA journal_mode = DELETE",
        "BEGIN",
    ],
)
def test_the_authorizer_refuses_credentials_and_all_but_reading(tmp_path, sql):
    with closing(AgentDatabase(database_in(tmp_path))) as writer:
        writer.db.execute("CREATE VIEW trajectory_runtime_events AS SELECT store_json FROM auth_profile_store")
    with closing(HOSTS["openclaw"].database(str(writer.path))) as reader:
        assert reader.query("SELECT count(*) FROM transcript_events") == [(0,)]
        with pytest.raises(StoreError, match=r"not authorized|prohibited"):
            reader.query(sql)


def test_system_calls_show_no_ip_socket_and_no_write_outside_our_folders(tmp_path):
    can_trace = shutil.which("strace") and subprocess.run(["strace", "-o", os.devnull, "true"]).returncode == 0
    require(can_trace, "strace")
    rig = Rig(tmp_path, [("openclaw", tmp_path), ("chat", tmp_path / "sessions")], settleMs=0, keepCount=9, **EVERY_RUN)
    rig.enabled_long_ago().out.parent.mkdir()
    with closing(AgentDatabase(database_in(tmp_path))) as database:
        database.append("s", numbered_entries(1))
    mentioned = tmp_path / "mentioned.txt"
    rig.append(run(f"read {mentioned}", "That was number 2.", edit(str(mentioned)), sh(f"touch {mentioned}")))
    before = database.path.read_bytes()

    calls = "%file,%network,write,writev,pwrite64,pwritev,ftruncate,fallocate,fchmod,fchown"
    strace = ["strace", "-f", "-y", "-s", "0", "-e", f"trace={calls}", "-o", tmp_path / "calls"]
    with Watch(rig, strace, PYTHONDONTWRITEBYTECODE="1") as watch:
        rig.append(numbered(3))
        eventually(lambda: rig.numbers() == [1, 2, 3])
        assert watch.stop() == 0

    trace = (tmp_path / "calls").read_text()
    assert set(re.findall(r"socket(?:pair)?\((\w+)", trace)) == {"AF_UNIX"}
    assert trace.count("execve(") == 1 and str(mentioned) not in trace
    changes = [line.split(maxsplit=1)[1] for line in trace.splitlines()]
    changes = [re.sub("AT_FDCWD<.*?>", "", call) for call in changes if CHANGES.match(call) and " = -1 " not in call]
    written = {path for call in changes for path in re.findall(r'["<](/[^">]*)', call)}
    allowed = (rig.out, state_path(rig.config).parent, f"{database.path}-wal", f"{database.path}-shm", watch.log_path)
    assert {path for path in written if not path.startswith(tuple(map(str, allowed)))} == set()
    assert any(path.endswith("receipt.json") for path in written) and database.path.read_bytes() == before
    ours = [*rig.out.rglob("*.*"), *state_path(rig.config).parent.iterdir()]
    assert not any(CREDENTIAL.encode() in path.read_bytes() for path in ours)


@pytest.mark.parametrize("text", ["../../../escaped", "{root}/escaped", "a/b\\c\0d\n", "x" * 5000], ids=range(4))
def test_no_session_id_record_id_or_label_can_steer_a_path(tmp_path, text):
    root = tmp_path / "deep/enough/for/any/escape"
    text = text.format(root=root)
    rig = Rig(root, [("openclaw", root / "host"), ("chat", root / "sessions")], **EVERY_RUN).poll()
    rig.out.mkdir(parents=True)
    with closing(AgentDatabase(database_in(root / "host"), "DELETE")) as database:
        header = {"type": "session", "id": text, "cwd": text}
        database.append(text, [header, entry("user", text), entry("assistant", "number 1") | {"id": text}])
    records = run(text, f"Next step: {text}\n\nnumber 2", edit(text), sh(f"pytest {text}", 1, text))
    rig.append([record | {"id": text} for record in records])
    before = set(tmp_path.rglob("*"))

    assert rig.settle().numbers() == [1, 2]

    made = [str(path.relative_to(rig.out)) for path in set(tmp_path.rglob("*")) - before]
    inside = (
        r"(/(receipt|trace|canvas)\.json|/canvas\.mmd|/summary\.txt|/receipt\.html|/refs(/[a-z]+[-_][0-9a-f]+\.txt)?)?"
    )
    assert [name for name in made if not re.fullmatch(FOLDER_NAME.pattern + inside, name)] == ["index.html"]


@pytest.mark.skipif(not os.path.isdir("/proc/self/fd"), reason="needs /proc")
def test_an_idle_daemon_holds_no_database(tmp_path):
    rig = Rig(tmp_path, [("openclaw", tmp_path)], **EVERY_RUN).poll()
    with closing(AgentDatabase(database_in(tmp_path))) as database:
        database.append("s", numbered_entries(1))
        assert rig.settle().numbers() == [1]

    assert not [link for link in Path("/proc/self/fd").iterdir() if str(database.path) in os.path.realpath(link)]
    with closing(AgentDatabase(database.path, "DELETE", timeout=0)) as repairing:
        assert repairing.db.execute("PRAGMA journal_mode").fetchall() == [("delete",)]


def test_closing_does_not_checkpoint_what_the_host_left_in_its_wal(tmp_path):
    rig = Rig(tmp_path, [("openclaw", tmp_path)], **EVERY_RUN)
    with closing(AgentDatabase(database_in(tmp_path))) as database:
        rig.poll()
        database.append("s", numbered_entries(1))
        with closing(HOSTS["openclaw"].database(str(database.path))) as another_reader:
            another_reader.probe()
            database.close()
    files = [database.path, database.path.with_name(f"{database.path.name}-wal")]
    before = [(path.stat().st_size, path.stat().st_mtime_ns) for path in files]

    rig.settle().stop()

    assert rig.numbers() == [1] and [(path.stat().st_size, path.stat().st_mtime_ns) for path in files] == before
