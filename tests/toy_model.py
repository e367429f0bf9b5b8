"""The real daemon beside a toy model of its promise, under random histories.

The model knows only lists of messages and the moment of the switch. Whenever the daemon has looked, each qualifying
run that is in the store and ended since that moment *must* have one receipt. A run *may* have one if it was seen
before it had settled, or under the documented exception for files without timestamps. No other run has any.
"""

import json
import os
import random
import shutil
import tempfile
from collections import Counter
from functools import cache
from pathlib import Path
from typing import NamedTuple
from unittest import mock

from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule

from canvasd.daemon.instance import state_path
from tests import gemini_log
from tests.agent_database import AgentDatabase, database_in, entry
from tests.opencode_database import OpencodeWriter, text
from tests.rig import Rig, lines, number_of, stamp

totals = Counter()

NAMES = "abc"
SOME = range(100)
EITHER = (False, True)
# Seconds for the daemon to work after a step: not at all, a glance, until it saves, until sessions leave its memory.
THEN = [None, None, 0, 40, 200]


class Message(NamedTuple):
    number: int
    role: str
    qualifies: bool
    at: float

    @property
    def text(self):
        return f"{'Handoff' if self.qualifies else 'Chatter'} 交 number {self.number}."


def step(**arguments):
    """A rule with the choices for its arguments, after which time passes and the daemon may look."""

    def decorate(action):
        def act(self, then, **chosen):
            self.time += 10
            action(self, **chosen)
            self.note_births()
            self.time += 10
            totals["steps"] += 1
            if then is not None:
                self.look(then)

        act.__name__, act.choices = action.__name__, {"then": THEN, **arguments}
        return rule(**{name: st.sampled_from(values) for name, values in act.choices.items()})(act)

    return decorate


class World(RuleBasedStateMachine):
    host = "chat"
    timed = True
    ends_at_once = True

    def __init__(self):
        super().__init__()
        self.root = Path(tempfile.mkdtemp())
        self.time = 1_700_000_000.25
        self.wall_clock = mock.patch("time.time", lambda: self.time)
        self.wall_clock.start()
        self.rig = Rig(self.root, [(self.host, self.root / "sessions")], minMessages=1, triggerPatterns=["handoff"])
        self.sessions = {}
        self.switch, self.since = "on", None
        self.born, self.must, self.may, self.found = {}, set(), set(), {}
        self.completed = {}  # a chat run that is completed after the switch may count, whatever its date
        self.disturbed = set()  # sessions that have seen more than appends since the switch
        self.count = 0

    def teardown(self):
        try:
            if self.switch == "broken":
                self.rig.configure()
                self.switch = "on" if self.rig.auto_build["enabled"] else "off"
            self.look(40)
        finally:
            totals.update(sequences=1, receipts=len(self.found))
            self.wall_clock.stop()
            self.rig.stop()
            self.rig.lose_state()
            self.close()
            shutil.rmtree(self.root)

    def close(self):
        pass

    # The model.

    def runs_of(self, messages):
        """Each qualifying run as (its last message, what else its id depends on)."""
        return [
            (message, () if self.timed else tuple(messages[:index]))
            for index, message in enumerate(messages)
            if message.role == "assistant" and message.qualifies
        ]

    def note_births(self):
        for messages in self.sessions.values():
            for run in self.runs_of(messages):
                self.born.setdefault(run, run[0].at if self.timed else self.time)
                self.completed.setdefault(run, self.time)

    def note_switch(self):
        if self.switch == "off":
            self.since = None
        elif self.switch == "on" and self.since is None:
            self.since, self.disturbed = self.time, set()

    def look(self, seconds):
        self.rig.poll()
        if seconds:
            self.rig.poll(after=seconds)
        self.note_switch()
        for name, messages in self.sessions.items() if self.switch == "on" else ():
            for run in self.runs_of(messages):
                if self.born[run] > self.since:
                    (self.must if seconds or self.ends_at_once else self.may).add(run)
                elif (not self.timed and name in self.disturbed) or (
                    self.host == "chat" and self.completed[run] > self.since
                ):
                    self.may.add(run)
        names = {folder.name for folder in self.rig.out.glob("[0-9]*")}
        assert self.found.keys() <= names and not self.rig.scratch()
        self.found |= {name: number_of(self.rig.out / name) for name in names - self.found.keys()}
        least, most = (Counter(last.number for last, _ in runs) for runs in (self.must, self.must | self.may))
        assert not least - Counter(self.found.values()), "lost"
        assert not Counter(self.found.values()) - most, "doubled, or not due"

    def new_runs(self, count, qualifies=True):
        messages = []
        for _ in range(count):
            self.count += 1
            messages += [Message(self.count, role, qualifies, self.time) for role in ("user", "assistant")]
        return messages

    def existing(self, name):
        return name if name in self.sessions else min(self.sessions, default=None)

    # What happens to the daemon.

    @initialize(history=st.sampled_from(range(3)))
    def start(self, history):
        self.extend("a", self.new_runs(history))
        self.note_births()
        self.time += 10
        self.look(0)

    @step(cleanly=EITHER)
    def restart(self, cleanly):
        self.rig.stop() if cleanly else self.rig.crash()

    @step(how=["deleted", "damaged", "deleted while running"])
    def lose_the_state(self, how):
        if how != "deleted while running":
            self.rig.stop()
        self.rig.lose_state()
        if how == "damaged":
            state_path(self.rig.config).write_bytes(b"not a database" * 100)
        self.since = None
        if self.rig.daemon:
            self.rig.now += 4
            self.look(0)

    @step(on=[True, True, False], by_command=EITHER)
    def toggle(self, on, by_command):
        if by_command and self.switch != "broken":
            if self.switch == "off":
                self.note_switch()
            self.rig.flip(on)
            self.switch = "on" if on else "off"
            self.note_switch()
        else:
            self.rig.configure(enabled=on)
            self.switch = "on" if on else "off"

    @step(text=["", "enabled = = true", None])
    def break_the_config(self, text):
        self.rig.config.unlink(missing_ok=True) if text is None else self.rig.replace_config(text)
        self.switch = "broken"

    @step(nodes=range(8, 11))
    def edit_the_config(self, nodes):
        self.rig.configure(maxNodes=nodes)
        self.switch = "on" if self.rig.auto_build["enabled"] else "off"

    # What happens to the store.

    @step(name=NAMES, count=range(1, 3))
    def append(self, name, count):
        self.extend(name, self.new_runs(count))

    @step(name=NAMES)
    def append_chatter_and_a_handoff(self, name):
        self.extend(name, self.new_runs(1, qualifies=False) + self.new_runs(1))

    @step(name=NAMES, cut=SOME)
    def half_write(self, name, cut):
        prompt, reply = self.new_runs(1)
        self.extend(name, [prompt])
        self.begin_writing(name, reply, cut)

    @step(name=NAMES, keep=SOME, regrow=EITHER)
    def truncate(self, name, keep, regrow):
        if name := self.existing(name):
            before = len(self.sessions[name])
            self.sessions[name] = self.sessions[name][: keep % (before + 1)]
            self.disturbed.add(name)
            self.cut(name)
            if regrow:
                self.extend(name, self.new_runs((before - len(self.sessions[name])) // 2 + keep % 2))

    @step(name=NAMES, drop=range(3), add=range(2), in_place=EITHER)
    def rewrite(self, name, drop, add, in_place):
        if name := self.existing(name):
            kept = self.sessions[name][2 * drop :]
            kept = kept[bool(kept and kept[0].role == "assistant") :]
            self.put(name, kept + self.new_runs(add), in_place)

    @step(name=NAMES, to=NAMES)
    def copy(self, name, to):
        if (name := self.existing(name)) and name != to:
            self.put(to, list(self.sessions[name]), in_place=False)

    @step(name=NAMES, to=NAMES)
    def rename(self, name, to):
        if (name := self.existing(name)) and name != to:
            self.move(name, to)

    @step(name=NAMES)
    def delete(self, name):
        if name := self.existing(name):
            del self.sessions[name]
            self.remove(name)


class TimedFiles(World):
    def __init__(self):
        super().__init__()
        self.unfinished = {}

    @step(name=NAMES, to=NAMES, count=range(1, 5))
    def reuse_an_inode(self, name, to, count):
        if name := self.existing(name):
            if name != to:
                self.move(name, to)
            self.put(to, self.new_runs(count), in_place=True)

    def path(self, name):
        return self.rig.sessions / f"{name}.jsonl"

    def encode(self, messages):
        return lines(
            {"role": message.role, "content": message.text}
            | ({"id": f"{message.role}{message.number}", "timestamp": stamp(message.at)} if self.timed else {})
            for message in messages
        )

    def write(self, path, mode, data):
        with path.open(mode) as file:
            file.write(data)
        os.utime(path, (self.time, self.time))

    def extend(self, name, messages):
        finished, rest = self.unfinished.pop(name, ([], b""))
        self.sessions[name] = self.sessions.get(name, []) + finished + messages
        self.write(self.path(name), "ab", rest + self.encode(messages))

    def begin_writing(self, name, message, cut):
        data = self.encode([message])
        cut = 1 + cut * (len(data) - 2) // 100
        self.write(self.path(name), "ab", data[:cut])
        self.unfinished[name] = ([message], data[cut:])

    def cut(self, name):
        self.unfinished.pop(name, None)
        os.truncate(self.path(name), len(self.encode(self.sessions[name])))
        os.utime(self.path(name), (self.time, self.time))

    def put(self, name, messages, in_place):
        self.unfinished.pop(name, None)
        self.sessions[name] = messages
        self.disturbed.add(name)
        path = self.path(name) if in_place else self.root / "draft"
        self.write(path, "wb", self.encode(messages))
        path.replace(self.path(name))

    def move(self, name, to):
        self.path(name).replace(self.path(to))
        self.sessions[to] = self.sessions.pop(name)
        self.unfinished[to] = self.unfinished.pop(name, ([], b""))
        (self.disturbed.add if name in self.disturbed else self.disturbed.discard)(to)

    def remove(self, name):
        self.unfinished.pop(name, None)
        self.path(name).unlink()


class UntimedFiles(TimedFiles):
    timed = False


class Database(World):
    host = "openclaw"
    ends_at_once = False
    writer = AgentDatabase

    def __init__(self):
        super().__init__()
        self.database = self.writer(self.path())
        self.unfinished = {}

    @step(journal=["WAL", "DELETE"], name=NAMES, add=range(2))
    def replace_the_file(self, journal, name, add):
        path = self.database.path
        self.database.close()
        self.database = self.writer(self.root / "draft", "DELETE")
        for session, messages in self.sessions.items():
            self.database.append(session, self.encode(messages))
        self.extend(name, self.new_runs(add))
        self.database.close()
        for suffix in ("-wal", "-shm"):
            Path(f"{path}{suffix}").unlink(missing_ok=True)
        self.database.path.replace(path)
        self.database = self.writer(path, journal)

    def path(self):
        return database_in(self.rig.sessions)

    def close(self):
        self.database.close()

    def encode(self, messages):
        return [entry(m.role, m.text, m.at) | {"id": f"{m.role}{m.number}"} for m in messages]

    def extend(self, name, messages):
        messages = self.unfinished.pop(name, []) + messages
        self.sessions[name] = self.sessions.get(name, []) + messages
        self.database.append(name, self.encode(messages))

    def begin_writing(self, name, message, _):
        self.unfinished[name] = [message]

    def cut(self, name):
        self.unfinished.pop(name, None)
        self.database.truncate(name, len(self.sessions[name]))

    def put(self, name, messages, in_place):
        self.unfinished.pop(name, None)
        self.sessions[name] = messages
        if not in_place:
            self.database.delete(name)
        self.database.rewrite(name, self.encode(messages))

    def move(self, name, to):
        self.put(to, self.sessions.pop(name), in_place=False)
        self.remove(name)

    def remove(self, name):
        self.unfinished.pop(name, None)
        self.database.delete(name)


class GeminiLog(TimedFiles):
    """Each prompt is followed by a response that first looks like a qualifying answer, and by a compression."""

    host = "gemini-cli"
    ends_at_once = False

    def path(self, name):
        (self.rig.sessions / "tmp/shop/chats").mkdir(parents=True, exist_ok=True)
        return self.rig.sessions / f"tmp/shop/chats/session-{name}.jsonl"

    def encode(self, messages):
        return lines(record for message in messages for record in gemini_records(message))


class GeminiDocument(GeminiLog):
    def path(self, name):
        return super().path(name).with_suffix(".json")

    def encode(self, messages):
        records = [gemini_records(message)[0] for message in messages]
        return json.dumps(gemini_log.header() | {"messages": records}).encode()

    def extend(self, name, messages):
        finished, _ = self.unfinished.get(name, ([], b""))
        self.put(name, self.sessions.get(name, []) + finished + messages, in_place=True)

    def begin_writing(self, name, message, _):
        self.unfinished[name] = ([message], b"")

    def cut(self, name):
        self.put(name, self.sessions[name], in_place=True)


@cache  # so that a message keeps its ids
def gemini_records(message):
    if message.role == "assistant":
        return [gemini_log.response(message.text, at=message.at)]
    work = gemini_log.calling(message.text, "glob", {}, at=message.at)
    return [gemini_log.user(message.text, at=message.at), *work, *gemini_log.compression(message.text, at=message.at)]


class OpencodeRows(OpencodeWriter):
    """Every write of a message gives it a new id, as a fork does."""

    def append(self, session, messages):
        for message in messages:
            self.complete(session, self.begin(session, message), at=round(message.at * 1000))

    def begin(self, session, message):
        created = round(message.at * 1000) - 1000 + 2 * message.number + (message.role == "assistant")
        self.db.execute("DELETE FROM message WHERE session_id = ? AND time_created = ?", (session, created))
        return self.message(session, message.role, text(message.text), {"type": "step-finish"}, at=created)

    def rewrite(self, session, messages):
        self.truncate(session, 0)
        self.append(session, messages)


class Opencode(Database):
    host = "opencode"
    ends_at_once = True
    writer = OpencodeRows

    def path(self):
        return self.rig.sessions / "opencode.db"

    def encode(self, messages):
        return messages

    def begin_writing(self, name, message, _):
        self.unfinished[name] = [message]
        self.database.begin(name, message)


MACHINES = (TimedFiles, UntimedFiles, Database, GeminiLog, GeminiDocument, Opencode)


def play(seed, length=16, after_each_step=lambda world: None):
    """One random history. For long runs: it is cheaper than hypothesis, and repeats itself less, but cannot shrink."""
    chance = random.Random(seed)
    machine = MACHINES[seed % len(MACHINES)]
    steps = [name for name in dir(machine) if hasattr(getattr(machine, name), "choices")]
    world, story = machine(), [f"seed {seed}: {machine.__name__}"]
    try:
        try:
            world.start(history=chance.randrange(3))
            for name in chance.choices(steps, k=length):
                chosen = {key: chance.choice(values) for key, values in getattr(machine, name).choices.items()}
                story.append(f"{name} {chosen}")
                getattr(world, name)(**chosen)
                after_each_step(world)
        finally:
            world.teardown()
    except Exception as error:
        error.add_note("\n".join(story))
        raise
