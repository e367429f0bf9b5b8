"""One session with a real host, in a small project whose test fails."""

import os
import signal
import subprocess
from pathlib import Path

from tests.live.drivers import DRIVERS
from tests.live.model import MockModel
from tests.live.processes import PATIENCE, Terminal, wait_for

WRONG_LINE = "    return cents - cents * percent_off // 10"
RIGHT_LINE = "    return cents - cents * percent_off // 100"
PROJECT = {
    "pricing.py": f"def total(cents, percent_off):\n{WRONG_LINE}\n",
    "slow.py": 'import time\n\nopen("started", "w").close()\ntime.sleep(90)\n',
    "test_pricing.py": """import unittest

from pricing import total


class TotalTest(unittest.TestCase):
    def test_discount(self):
        self.assertEqual(total(2000, 5), 1900)
""",
}


class Conversation:
    def __init__(self, host):
        project = Path.home() / "shop"
        subprocess.run(["git", "init", "--quiet", "--initial-branch=main", project], check=True)
        os.chdir(project)
        for name, text in PROJECT.items():
            Path(name).write_text(text)
        self.model = MockModel()
        self.driver = DRIVERS[host](project, self.model.url)
        self.driver.set_up()
        self.is_new = True

    def version(self):
        return subprocess.check_output([self.driver.program, "--version"], text=True, timeout=PATIENCE)

    def ask(self, prompt, *replies):
        process = self._start(prompt, replies)
        process.wait(PATIENCE)
        assert self.model.is_played_out(), f"the host gave up on {prompt!r}, with exit {process.returncode}"

    def interrupt(self, prompt):
        """Press Ctrl-C while a command runs."""
        process = self._start(prompt, [self.driver.shell("python3 slow.py")])
        wait_for(Path("started").exists, "the slow command", process)
        os.killpg(process.pid, signal.SIGINT)
        process.wait(PATIENCE)

    def resume(self, command, prompt, reply):
        """Run `command` on a terminal, type `prompt` if it wants one, and return what the model was sent."""
        is_interactive = self.driver.ready_mark is not None
        self.model.script(prompt if is_interactive else "", [reply])
        terminal = Terminal(["sh", "-c", f"cd / && {command}"], Path.home() / "screen.log")
        if is_interactive:
            wait_for(lambda: terminal.shows(self.driver.ready_mark), f"a prompt in {terminal.screen}", terminal.process)
            terminal.enter(prompt, until=self.model.is_played_out)
        wait_for(lambda: terminal.shows(reply.text), f"the reply in {terminal.screen}", terminal.process)
        if is_interactive:
            terminal.enter("/exit", until=lambda: terminal.process.poll() is not None)
        terminal.process.wait(PATIENCE)
        return "\n".join(self.model.requests)  # the first may be a heartbeat's

    def _start(self, prompt, replies):
        print(f"\n>>> {prompt}", flush=True)
        self.model.script(prompt, replies)
        command = [self.driver.program, *self.driver.prompt(prompt, self.is_new)]
        self.is_new = False
        return subprocess.Popen(command, start_new_session=True)
