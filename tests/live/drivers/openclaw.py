import json
import os
import subprocess
from pathlib import Path

from tests.live.drivers.base import DUMMY_KEY, Driver, write_at_home
from tests.live.model.replies import Call
from tests.live.processes import PATIENCE, wait_for

CONFIG = ".openclaw/openclaw.json"


def configure(**sections):
    """Settings for a gateway that is yet to start."""
    write_at_home(CONFIG, json.dumps(sections))


def script(code):
    """The model's call in Code Mode."""
    return Call("exec", {"code": code})


def ask_gateway(method, **params):
    command = ["openclaw", "gateway", "call", method, "--json", "--params", json.dumps(params)]
    return json.loads(subprocess.check_output(command, timeout=PATIENCE))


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
        earlier = json.loads((Path.home() / CONFIG).read_text()) if (Path.home() / CONFIG).exists() else {}
        config["agents"]["defaults"] |= earlier.pop("agents", {}).get("defaults", {})
        write_at_home(CONFIG, json.dumps(config | earlier))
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

    def schedule(self, name, task, session="isolated"):
        """A job for the main session is only a note, which wakes the heartbeat."""
        job = {"name": name, "schedule": {"kind": "every", "everyMs": 86_400_000}, "sessionTarget": session}
        if session == "main":
            job["payload"] = {"kind": "systemEvent", "text": task}
        else:
            job |= {"payload": {"kind": "agentTurn", "message": task}, "delivery": {"mode": "none"}}
        return ask_gateway("cron.add", wakeMode="now", **job)["id"]

    def run_job(self, job):
        subprocess.run([self.program, "cron", "run", job, "--wait"], timeout=PATIENCE)
