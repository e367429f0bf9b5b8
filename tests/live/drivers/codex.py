import json
import os

import tomli_w

from tests.live.drivers.base import DUMMY_KEY, Driver, write_at_home
from tests.live.model.replies import Call


class Codex(Driver):
    program = "codex"
    ready_mark = "›"

    def set_up(self):
        os.environ["MOCK_API_KEY"] = DUMMY_KEY
        provider = {"name": "mock", "base_url": f"{self.model_url}/v1", "env_key": "MOCK_API_KEY"}
        config = {
            "model_provider": "mock",
            "model_providers": {"mock": provider},
            "sandbox_mode": "workspace-write",
            "approval_policy": "never",
            "check_for_update_on_startup": False,
            "analytics": {"enabled": False},
            "projects": {str(self.project): {"trust_level": "trusted"}},
        }
        write_at_home(".codex/config.toml", tomli_w.dumps(config))

    def prompt(self, text, first):
        return ["exec", *([] if first else ["resume", "--last"]), text]

    def shell(self, command):
        return _in_code_mode("exec_command", {"cmd": command})

    def edit(self, name, old_line, new_line):
        patch = f"*** Begin Patch\n*** Update File: {name}\n@@\n-{old_line}\n+{new_line}\n*** End Patch\n"
        return _in_code_mode("apply_patch", patch)


def _in_code_mode(tool, argument):
    """The default model reaches its tools through JavaScript."""
    return Call("exec", f"text(await tools.{tool}({json.dumps(argument)}));")
