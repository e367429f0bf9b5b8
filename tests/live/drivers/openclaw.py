import json
import os
import subprocess
from pathlib import Path

from tests.live.drivers.base import DUMMY_KEY, Driver, write_at_home
from tests.live.model.replies import Call
from tests.live.processes import wait_for


class OpenClaw(Driver):
    program = "openclaw"

    def set_up(self):
        os.environ["NO_COLOR"] = "1"
        provider = {
            "api": "openai-completions",
            "baseUrl": f"{self.model_url}/v1",
            "apiKey": DUMMY_KEY,
            "models": [{"id": "mock", "name": "mock", "contextWindow": 200000, "maxTokens": 4096}],
        }
        agent = {"model": {"primary": "mock/mock"}, "workspace": str(self.project), "skipBootstrap": True}
        config = {
            "gateway": {"mode": "local", "bind": "loopback", "auth": {"mode": "token", "token": DUMMY_KEY}},
            "models": {"providers": {"mock": provider}},
            "agents": {"defaults": agent | {"heartbeat": {"every": "0m"}}},  # one would add a decision
            "plugins": {"allow": ["memory-core"]},
            "logging": {"file": str(Path.home() / "openclaw.log")},
            "update": {"checkOnStart": False},
            "discovery": {"mdns": {"mode": "off"}},
        }
        write_at_home(".openclaw/openclaw.json", json.dumps(config))
        output = Path.home() / "gateway.log"
        with output.open("w") as log:
            gateway = subprocess.Popen([self.program, "gateway", "run"], stdout=log, stderr=log)
        wait_for(lambda: "[gateway] ready" in output.read_text(), f"the gateway; see {output}", gateway)

    def prompt(self, text, first):
        return ["agent", "--session-key", "agent:main:main", "--message", text]

    def shell(self, command):
        return Call("exec", {"command": command})

    def edit(self, name, old_line, new_line):
        return Call("edit", {"path": name, "edits": [{"oldText": old_line, "newText": new_line}]})
