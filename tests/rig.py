"""A daemon that tests step by hand, and transcripts that read like conversations."""

import json
import re
import time
from datetime import UTC, datetime
from itertools import count
from pathlib import Path

import tomli_w
from click.testing import CliRunner

from canvasd import config
from canvasd.cli.status import status
from canvasd.cli.switch import disable, enable
from canvasd.daemon.instance import sole_instance, state_path
from canvasd.daemon.loop import Daemon
from canvasd.daemon.state import open_state
from canvasd.daemon.switch import switch_on
from canvasd.daemon.watcher import EVERYTHING

HANDOFF = ("write a handoff for tomorrow", "Handoff for tomorrow\n\nDone: the rounding fix.\nNext step: open the PR.")
SMALL_TALK = ("what time zone is the server in?", "It is on UTC.")
EVERY_RUN = {"triggerMode": "always", "minMessages": 1}
DOCUMENTS = ("receipt", "trace", "canvas")

_numbers = count(1)


class Rig:
    """One config file in a scratch folder. Its clock moves only when a test says so."""

    def __init__(self, root, sources=None, **auto_build):
        self.root = Path(root)
        self.sessions = self.root / "sessions"
        self.sessions.mkdir(parents=True, exist_ok=True)
        self.out = self.root / "memory/symbolic-canvas-auto"
        self.config = self.root / "config.toml"
        self.sources = [("chat", self.sessions)] if sources is None else sources
        self.auto_build = {"enabled": True}
        self.notify = {}
        self.now = 0.0
        self.daemon = None
        self.configure(**auto_build)

    def configure(self, **changes):
        self.auto_build |= changes
        document = {"stateDir": str(self.root), "symbolicCanvas": {"autoBuild": self.auto_build}}
        if self.notify:
            document["notify"] = self.notify
        if self.sources:
            document["sources"] = [{"host": host, "path": str(path)} for host, path in self.sources]
        self.replace_config(tomli_w.dumps(document))

    def replace_config(self, text):
        draft = self.root / "config.new"
        draft.write_text(text)
        draft.replace(self.config)

    def enabled_long_ago(self):
        """So that recorded transcripts count as new."""
        state, _ = open_state(state_path(self.config))
        switch_on(state, config.load(self.config), 1.0)
        state.close()
        return self

    def poll(self, after=0.0):
        """Let `after` seconds pass on the daemon's clock, and have it do all that is due."""
        self.now += after
        self.daemon = self.daemon or Daemon(self.config, clock=lambda: self.now)
        return self.step(EVERYTHING)

    def tick(self, after=0.0):
        """As `poll`, but only the timed rescan can find anything, as when file events fail."""
        self.now += after
        return self.step()

    def step(self, *changed):
        """Tell the daemon of these paths, as its watcher would, and step it until nothing is due."""
        while not self.daemon.step(set(map(str, changed))):
            changed = [path for path in changed if path == EVERYTHING]
        return self

    def flip(self, on):
        """`canvasd enable` or `canvasd disable`."""
        done = CliRunner().invoke(enable if on else disable, obj=self.config, catch_exceptions=False)
        assert done.exit_code == 0, done.output
        self.auto_build["enabled"] = on

    def status(self, expect):
        """`canvasd status --json`, beside this daemon."""
        with sole_instance(self.config):
            done = CliRunner().invoke(status, ["--json"], obj=self.config, catch_exceptions=False)
        assert done.exit_code == expect, done.output
        return json.loads(done.stdout)

    def lose_state(self):
        for path in state_path(self.config).parent.glob(f"{state_path(self.config).name}*"):
            path.unlink()

    def settle(self):
        return self.poll().poll(after=40)

    def stop(self):
        if self.daemon:
            self.daemon.close()
        self.daemon = None

    def crash(self):
        """Lose whatever the daemon had not saved."""
        if self.daemon:
            self.daemon._drop_state()
        self.daemon = None

    def append(self, data, name="s.jsonl"):
        path = self.sessions / name
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("ab") as file:
            file.write(data if isinstance(data, bytes) else lines(data))
        return path

    def receipts(self):
        return receipts_in(self.out)

    def numbers(self):
        """Which `numbered` runs have a receipt, once for each receipt."""
        return sorted(map(number_of, self.out.glob("[0-9]*")))

    def scratch(self):
        return list(self.out.glob(".canvasd-tmp-*"))


def number_of(folder):
    """Which `numbered` run a receipt is for. Raises if the receipt is not whole."""
    receipt, trace, canvas = (json.loads((folder / f"{name}.json").read_bytes()) for name in DOCUMENTS)
    assert folder.name.endswith(receipt["id"]) and canvas["ok"] and (folder / "canvas.mmd").read_bytes().endswith(b"\n")
    excerpts = {node["id"]: (folder / node["refs"][0]).read_text() for node in trace["nodes"]}
    assert all(excerpts.values()) and (folder / "summary.txt").read_bytes().endswith(b"\n")
    return int(re.search(r"number (\d+)", excerpts[trace["meta"]["closing"]])[1])


def receipts_in(folder):
    found = [json.loads(path.read_bytes()) for path in Path(folder).glob("[0-9]*/receipt.json")]
    return sorted(found, key=lambda receipt: receipt["ended_at"])


def contents(folder):
    """Every file of every receipt, apart from the locators, which name places."""
    files = {str(path.relative_to(folder)): path.read_bytes() for path in Path(folder).glob("*/**/*") if path.is_file()}
    return {
        name: json.loads(data) | {"locators": None} if name.endswith("receipt.json") else data
        for name, data in files.items()
    }


def lines(records):
    return b"".join(json.dumps(record, ensure_ascii=False).encode() + b"\n" for record in records)


def a_moment():
    """Longer than the grain of timestamps, and of the clock that dates files."""
    time.sleep(0.03)


def stamp(seconds=None):
    return datetime.fromtimestamp(time.time() if seconds is None else seconds, UTC).isoformat().replace("+00:00", "Z")


def user(text, **more):
    return {"role": "user", "content": text, **more}


def assistant(text, **more):
    return {"role": "assistant", "content": text, **more}


def tool(name, output="", exit_code=None, **arguments):
    call_id = f"call_{next(_numbers)}"
    call = {"id": call_id, "type": "function", "function": {"name": name, "arguments": json.dumps(arguments)}}
    result = {"role": "tool", "tool_call_id": call_id, "content": output, "exit_code": exit_code}
    return [assistant("", tool_calls=[call]), result]


def sh(command, exit_code=0, output=""):
    return tool("bash", output, exit_code, command=command)


def edit(path):
    return tool("edit_file", "ok", path=path)


def run(prompt, reply, *work, at=None, timed=True):
    """One run of a `chat` session, dated now unless told otherwise."""
    records = [user(prompt), *(record for step in work for record in step), assistant(reply)]
    return [record | {"id": f"m{next(_numbers)}", "timestamp": stamp(at)} for record in records] if timed else records


def handoff(**options):
    """Enough history, and then a handoff: one receipt."""
    return run(*SMALL_TALK, **options) + run(*HANDOFF, **options)


def numbered(number, **options):
    """A run that `Rig.numbers` can tell from the others. It qualifies under `EVERY_RUN`."""
    return run(f"please do job {number}", f"That was number {number}.", **options)
