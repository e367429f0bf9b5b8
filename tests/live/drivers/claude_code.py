import json
import os

from tests.live.drivers.base import DUMMY_KEY, Driver, write_at_home
from tests.live.model.replies import Call


class ClaudeCode(Driver):
    program = "claude"
    ready_mark = "❯"

    def set_up(self):
        os.environ.update(
            ANTHROPIC_BASE_URL=self.model_url, ANTHROPIC_API_KEY=DUMMY_KEY, CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC="1"
        )
        first_start_answers = {
            "hasCompletedOnboarding": True,
            "customApiKeyResponses": {"approved": [DUMMY_KEY[-20:]]},
            "projects": {str(self.project): {"hasTrustDialogAccepted": True}},
        }
        write_at_home(".claude.json", json.dumps(first_start_answers))
        permissions = {"allow": ["Read", "Edit", "Bash"], "defaultMode": "acceptEdits"}
        write_at_home(".claude/settings.json", json.dumps({"permissions": permissions}))

    def prompt(self, text, first):
        return ["--print", text, *([] if first else ["--continue"])]

    def shell(self, command):
        return Call("Bash", {"command": command})

    def edit(self, name, old_line, new_line):
        return Call("Edit", {"file_path": str(self.project / name), "old_string": old_line, "new_string": new_line})
