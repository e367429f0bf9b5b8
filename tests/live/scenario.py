"""The one scenario, played beside the real daemon. It runs offline, and reports what it saw for the test to judge.

python -m tests.live.scenario HOST REPORT_FILE
"""

import json
import re
import subprocess
import sys
import time
from pathlib import Path

from tests.live.conversation import RIGHT_LINE, WRONG_LINE, Conversation
from tests.live.model.replies import Refuse, Say
from tests.live.offline import is_inside
from tests.live.processes import wait_for
from tests.support import CANVASD, canvasd

TEST = "python3 -B -m unittest"
GOAL = "The discount test is failing. Can you find out why?"
HANDOFF = "Write a handoff for tomorrow"
LATE_HANDOFF = "Write a fresh handoff for the night shift"
NOTE = """Handoff

Done: total() divided the percentage by 10 instead of 100. It is fixed, and the test passes.
Open: rounding of half cents is untested.
Next: add a rounding test, then open the pull request."""
UNSEEN_LETTERS = "QZQZ"  # a terminal UI redraws only the cells that change, which would split an ordinary word
QUIET_TIME = 5  # seconds; longer than the daemon waits before it takes a run as ended


class Daemon:
    def __init__(self):
        self.output = Path(json.loads(canvasd("init", "--json").stdout)["output_dir"])
        canvasd("enable")
        self._log = Path.home() / "canvasd.log"
        with self._log.open("w") as log:
            self.process = subprocess.Popen([*CANVASD, "watch"], stderr=log)
        self.wait_for(1, "daemon.ready")

    def log(self):
        return [json.loads(line) for line in self._log.read_text().split("\n")[:-1]]

    def wait_for(self, count, *events):
        def logged():
            return sum(entry["event"] in events for entry in self.log()) >= count

        wait_for(logged, f"{count} of {events} in {self._log}", self.process)

    def receipts(self):
        return [
            {name: json.loads((folder / f"{name}.json").read_text()) for name in ("receipt", "trace")}
            for folder in sorted(self.output.glob("[0-9]*"))
        ]

    def stop(self):
        self.process.terminate()
        return self.process.wait(30)


def play(host):
    assert is_inside(), "this would run a host in your own home: use scripts/test --live"
    talk = Conversation(host)
    shell, edit = talk.driver.shell, talk.driver.edit
    daemon = Daemon()

    talk.ask("Morning! How are you today?", Say("Doing well. What are we working on?"))
    talk.ask("Nothing yet, just getting coffee.", Say("Enjoy it."))
    talk.ask(
        GOAL,
        shell(TEST),
        edit("pricing.py", WRONG_LINE, RIGHT_LINE),
        shell(TEST),
        Say("The divisor was 10, so I tried 100 and the test agrees. Shall I look at rounding next?"),
    )
    talk.ask(HANDOFF, *talk.driver.false_endings(NOTE), Say(NOTE))
    daemon.wait_for(1, "receipt.written")  # unaided: no later record shows that this run is over
    talk.ask("thanks", Say("You're welcome!"))

    # Both ask for a handoff, so only their outcome stands between them and a receipt.
    talk.ask("Write a shorter handoff for the team", Refuse("Scripted provider error"))
    talk.interrupt("Run slow.py, then write a handoff with its result")
    if not talk.driver.records_an_abort:
        talk.ask("Never mind that", Say("All right."))
    daemon.wait_for(7 if talk.driver.records_an_abort else 8, "run.skipped", "receipt.written")
    status = canvasd("status", expect=None)

    canvasd("disable")
    talk.ask(LATE_HANDOFF, Say(NOTE))
    time.sleep(QUIET_TIME)

    # Last, since Codex leaves a server behind that keeps hold of the session.
    command = re.search(r"(?m)^Resume +(.*)", next(daemon.output.glob("*/summary.txt")).read_text())[1]
    sent_on_resume = talk.resume(command, "Are you still there", Say(UNSEEN_LETTERS))

    return {
        "version": talk.version(),
        "sent_on_resume": sent_on_resume,
        "status": [status.returncode, status.stdout],
        "daemon_exit": daemon.stop(),
        "log": daemon.log(),
        "output": str(daemon.output),
        "receipts": daemon.receipts(),
        "runs": [json.loads(line) for line in canvasd("explain", "--json").stdout.splitlines()],
    }


if __name__ == "__main__":
    Path(sys.argv[2]).write_text(json.dumps(play(sys.argv[1]), indent=2))
