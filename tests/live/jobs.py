"""Scheduled jobs on a real host, run on demand by its own scheduler.

backup = Job(Conversation("openclaw"), "nightly-backup")
backup.fail(), backup.fail(), backup.fail(), backup.work()
"""

import time
from pathlib import Path

from tests.live.model.replies import Say
from tests.live.processes import wait_for

ERROR = "no space left on device"
BACKUP = f'test -e room || {{ echo "backup: {ERROR}" >&2; exit 1; }}\necho "saved 12 files"\n'


class Job:
    def __init__(self, talk, name, **options):
        self.talk, self.task = talk, f"Run sh backup.sh for {name} and report."
        (talk.driver.project / "backup.sh").write_text(BACKUP)
        self.id = talk.driver.schedule(name, self.task, **options)

    def work(self, reply="Saved 12 files."):
        self._room.touch()
        self.tick(self.talk.driver.shell("sh backup.sh"), Say(reply))

    def fail(self, reply=f"The backup failed: {ERROR}."):
        """The command fails, and the host still calls the run a success."""
        self._room.unlink(missing_ok=True)
        self.tick(self.talk.driver.shell("sh backup.sh"), Say(reply))

    def tick(self, *replies):
        self.talk.model.script("", replies)  # a job for the main session may wake the model without its task
        self.talk.driver.run_job(self.id)
        wait_for(self.talk.model.is_played_out, f"the run of {self.task!r}")
        time.sleep(2)  # a job for the main session is reported done before it has run

    @property
    def _room(self):
        return Path(self.talk.driver.project, "room")
