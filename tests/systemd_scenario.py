"""The life of the installed service. test_systemd.py runs this as a throwaway user with a real user manager.

Arguments: the installed command, and the SQL dump of an OpenClaw database in which a handoff happens.
"""

import json
import os
import re
import shutil
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

import zstandard
from hook import Hook

COMMAND, DUMP = sys.argv[1:]
HOME = Path.home()
CONFIG = HOME / 'it\'s 100% "$USER"' / "config.toml"
STATE_HOME = HOME / "state %h $HOME"
UNITS = HOME / ".config/systemd/user"
DATABASE = HOME / ".openclaw/agents/main/agent/openclaw-agent.sqlite"


def run(*command):
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, f"{command}: exit {done.returncode}\n{done.stdout}{done.stderr}"
    return done


def canvasd(*arguments):
    return run(COMMAND, "--config", CONFIG, *arguments)


def systemctl(verb):
    run("systemctl", "--user", verb, "canvasd")


def unit(name):
    return run("systemctl", "--user", "show", "--value", "-p", name, "canvasd").stdout.strip()


def wait_for(what, condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, f"never saw {what}"
        time.sleep(0.05)


def receipts(host):
    paths = (HOME / "receipts").glob(f"*-{host}-*/receipt.json")
    return sorted(json.loads(path.read_text())["session_id"] for path in paths)


def chat_hands_off(session):
    turns = [
        "Rename the billing module.",
        "It is renamed.",
        "Write a handoff for tomorrow.",
        "Handoff: all is renamed.",
    ]
    with (HOME / "chats" / f"{session}.jsonl").open("w") as file:
        for number, text in enumerate(turns):
            message = {"id": f"{session}-{number}", "role": ["user", "assistant"][number % 2], "content": text}
            print(json.dumps({**message, "timestamp": datetime.now(UTC).isoformat()}), file=file)


def chat_asks(session):
    turns = [("user", "Migrate the orders table"), ("assistant", "Which database should I migrate, the ${A} or 100%?")]
    with (HOME / "chats" / f"{session}.jsonl").open("w") as file:
        for role, text in turns:
            print(json.dumps({"role": role, "content": text, "timestamp": datetime.now(UTC).isoformat()}), file=file)


def alerts_get_out():
    """Node needs both a network and writable code. The send is slow, so that a restart falls into it."""
    hook, log = Hook(), HOME / "daemon.log"
    script = f"""console.log(process.env.CANVASD_BODY); require('fs').writeFileSync('{HOME}/sending', '');
        const body = process.env.CANVASD_BODY + '$HOME %h';
        setTimeout(() => fetch('http://{hook.address}', {{method: 'POST', body}}), 2000)"""
    with CONFIG.open("a") as file:
        file.write(f"[notify]\nafterSeconds = 0\ncommand = {json.dumps(['node', '-e', script])}\n")
    wait_for("the new config", lambda: log.read_text().count("config.loaded") == 2)
    chat_asks("asks")
    wait_for("the send", (HOME / "sending").exists)
    systemctl("restart")
    assert len(hook.bodies) == 1 and "the ${A} or 100%?" in hook.bodies[0] and hook.bodies[0].endswith("$HOME %h")
    assert "Seccomp:\t2" in Path(f"/proc/{unit('MainPID')}/status").read_text()

    for name in ("canvasd-inbox.service", "canvasd-inbox.timer"):
        shutil.copy(Path(__file__).with_name(name), UNITS)
    (HOME / ".local/bin").mkdir(parents=True)
    (HOME / ".local/bin/canvasd").symlink_to(COMMAND)
    (HOME / ".config/canvasd").mkdir()
    (HOME / ".config/canvasd/config.toml").write_text(CONFIG.read_text())
    run("systemctl", "--user", "enable", "--now", "canvasd-inbox.timer")
    run("systemctl", "--user", "start", "canvasd-inbox.service")
    assert len(hook.bodies) == 2
    assert not any("igrate" in path.read_text() for path in HOME.glob("*.log"))


def openclaw_hands_off_and_exits():
    """Replay the dump as if it all happened just now."""
    now = datetime.now(UTC)

    def redated(text):
        text = re.sub(r"\d{4}-\d\d-\d\dT[\d:.]+Z", now.isoformat(timespec="milliseconds").replace("+00:00", "Z"), text)
        return re.sub(r"\b1\d{12}\b", str(int(now.timestamp() * 1000)), text)

    DATABASE.parent.mkdir(parents=True)
    with closing(sqlite3.connect(DATABASE)) as database, database:
        database.executescript(redated(Path(DUMP).read_text()))
        packed = database.execute("SELECT rowid, event_zstd FROM transcript_events WHERE event_zstd IS NOT NULL")
        for row, frame in packed.fetchall():
            frame = zstandard.compress(redated(zstandard.decompress(frame).decode()).encode())
            database.execute("UPDATE transcript_events SET event_zstd = ? WHERE rowid = ?", (frame, row))
    assert os.listdir(DATABASE.parent) == [DATABASE.name], "closing should have removed -wal and -shm"


def main():
    os.environ["XDG_STATE_HOME"] = str(STATE_HOME)
    for folder in (CONFIG.parent, HOME / "chats", UNITS / "canvasd.service.d"):
        folder.mkdir(parents=True)
    (UNITS / "canvasd.service.d/log.conf").write_text(f"[Service]\nStandardOutput=append:{HOME}/daemon.log\n")
    CONFIG.write_text(
        '[symbolicCanvas.autoBuild]\noutputDir = "~/receipts"\n'
        '[[sources]]\nhost = "chat"\npath = "~/chats"\n'
        '[[sources]]\nhost = "openclaw"\npath = "~/.openclaw"\n'
    )
    canvasd("enable")

    assert "enable-linger" in canvasd("service", "install").stderr
    assert (unit("ActiveState"), unit("UnitFileState"), unit("WatchdogUSec")) == ("active", "enabled", "1min")
    chat_hands_off("first")
    wait_for("the first receipt", lambda: receipts("chat") == ["first"])
    assert any((STATE_HOME / "canvasd").iterdir())
    assert "Seccomp:\t2" in Path(f"/proc/{unit('MainPID')}/status").read_text()
    print("starts and writes")

    alerts_get_out()
    print("alerts")

    pid, pinged = unit("MainPID"), unit("WatchdogTimestampMonotonic")
    systemctl("reload")
    chat_hands_off("reloaded")
    wait_for("a receipt after the reload", lambda: "reloaded" in receipts("chat"))
    wait_for("a ping for the watchdog", lambda: unit("WatchdogTimestampMonotonic") != pinged)
    assert unit("MainPID") == pid
    print("reloads")

    os.kill(int(pid), signal.SIGKILL)
    chat_hands_off("while-killed")
    wait_for("the restart", lambda: unit("NRestarts") == "1" and unit("ActiveState") == "active")
    wait_for("the missed receipt", lambda: "while-killed" in receipts("chat"))
    print("returns and catches up")

    systemctl("stop")
    assert (unit("Result"), unit("ExecMainStatus")) == ("success", "0")
    openclaw_hands_off_and_exits()
    canvasd("service", "install")
    wait_for("a receipt from the closed database", lambda: receipts("openclaw"))
    canvasd("status")
    print("reads a closed database")

    pid = unit("MainPID")
    canvasd("service", "uninstall")
    assert (unit("LoadState"), Path(f"/proc/{pid}").exists()) == ("not-found", False)
    assert list(UNITS.rglob("canvasd.service")) == []
    assert receipts("chat") == ["first", "reloaded", "while-killed"]
    print("uninstalls")


main()
