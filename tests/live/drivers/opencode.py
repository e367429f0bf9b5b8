import json
import os

from tests.live.drivers.base import DUMMY_KEY, Driver, write_at_home
from tests.live.model.replies import Call


class Opencode(Driver):
    program = "opencode"
    ready_mark = "commands"
    records_an_abort = False

    def set_up(self):
        # Each of these would try to download something.
        features = ("AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "DEFAULT_PLUGINS")
        os.environ.update({f"OPENCODE_DISABLE_{feature}": "1" for feature in features}, npm_config_offline="true")
        os.environ["PWD"] = str(self.project)
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "models": {"mock": {"limit": {"context": 100_000, "output": 4000}}},
            "options": {"baseURL": f"{self.model_url}/v1", "apiKey": DUMMY_KEY},
        }
        config = {"model": "mock/mock", "enabled_providers": ["mock"], "provider": {"mock": provider}}
        config |= {"share": "disabled", "lsp": False, "formatter": False}
        write_at_home(".config/opencode/opencode.json", json.dumps(config))
        write_at_home(".local/share/opencode/.keep", "")  # so that `canvasd init` finds it

    def prompt(self, text, first):
        return ["run", *([] if first else ["--continue"]), *text.split()]  # it quotes an argument with spaces

    def shell(self, command):
        return Call("bash", {"command": command, "description": "Run a command"})

    def edit(self, name, old_line, new_line):
        change = {"oldString": f"{old_line}\n", "newString": f"{new_line}\n"}
        return Call("edit", {"filePath": str(self.project / name), **change})
