import json
import os

from tests.live.drivers.base import DUMMY_KEY, Driver, write_at_home
from tests.live.model.gemini import Announced
from tests.live.model.replies import Call


class GeminiCli(Driver):
    program = "gemini"
    ready_mark = "Type your message"
    records_an_abort = False

    def set_up(self):
        os.environ.update(GEMINI_API_KEY=DUMMY_KEY, GOOGLE_GEMINI_BASE_URL=self.model_url)
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "model": {"name": "gemini-2.5-pro"},
            # Each of these would try to reach the network.
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
            "privacy": {"usageStatisticsEnabled": False},
            "tools": {"useRipgrep": False},
        }
        write_at_home(".gemini/settings.json", json.dumps(settings))
        write_at_home(".gemini/trustedFolders.json", json.dumps({str(self.project): "TRUST_FOLDER"}))

    def prompt(self, text, first):
        return ["--approval-mode", "yolo", *([] if first else ["--resume", "latest"]), "--prompt", text]

    def shell(self, command):
        return Call("run_shell_command", {"command": command})

    def edit(self, name, old_line, new_line):
        change = {"old_string": f"{old_line}\n", "new_string": f"{new_line}\n", "instruction": "Change the line."}
        return Call("replace", {"file_path": name, **change})

    def false_endings(self, text):
        return [Announced(text, self.shell("sleep 6"))]
