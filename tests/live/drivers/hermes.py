import json
import os
import re
import subprocess

from tests.live.drivers.base import DUMMY_KEY, Driver, write_at_home
from tests.live.model.replies import Call
from tests.live.processes import PATIENCE


class Hermes(Driver):
    program = "hermes"
    ready_mark = "❯"

    def set_up(self):
        os.environ.update(AWS_EC2_METADATA_DISABLED="true", PROMPT_TOOLKIT_NO_CPR="1")
        model = {"provider": "custom", "default": "mock", "context_length": 128000}
        config = {
            "model": {**model, "base_url": f"{self.model_url}/v1", "api_key": DUMMY_KEY},
            "platform_toolsets": {"cli": ["terminal", "file", "clarify", "cronjob"]},
            # Each of these would try to download something.
            "security": {"tirith_enabled": False, "allow_lazy_installs": False},
            "model_catalog": {"enabled": False},
            "lsp": {"enabled": False},
        }
        write_at_home(".hermes/config.yaml", json.dumps(config))

    def prompt(self, text, first):
        return ["chat", "--query", text, *([] if first else ["--continue"])]

    def shell(self, command):
        return Call("terminal", {"command": command})

    def edit(self, name, old_line, new_line):
        return Call("patch", {"mode": "replace", "path": name, "old_string": old_line, "new_string": new_line})

    def schedule(self, name, task):
        command = [self.program, "cron", "create", "every 24h", task, "--name", name, "--workdir", self.project]
        return re.search(r"\b[0-9a-f]{12}\b", subprocess.check_output(command, text=True, timeout=PATIENCE))[0]

    def run_job(self, job):
        for arguments in (["run", job], ["tick"]):
            subprocess.run([self.program, "cron", *arguments], timeout=PATIENCE)
