"""What release 0.1.0 offers to scripts and agents. Additions pass; a removal, a renaming or another type fails.

`interface/released.json` is what `offered` gave for that release, on the sessions and the config beside it. That
config sets every key of the release.
"""

import asyncio
import json
import os
import re
import shutil
import sqlite3
import subprocess
from collections import defaultdict
from contextlib import closing
from pathlib import Path

import pytest
from mcp import Client, StdioServerParameters

from tests.support import CANVASD

SAMPLES = Path(__file__).with_name("interface")
RELEASED = json.loads((SAMPLES / "released.json").read_text())
TYPES = {dict: "object", list: "array", str: "string", int: "number", float: "number", bool: "boolean"}
NODE_ID = re.compile(r"[a-z]+_[0-9a-f]{8}")
TRACE = {
    "nodes": [{"id": "a", "summary": "Test", "refs": ["gone.txt"]}, {"id": "A"}],
    "edges": [["a", "A", "then"], ["a", "b"]],
}


class Installation:
    """A home with the samples in it, and a `systemctl` and a `loginctl` that agree to everything."""

    def __init__(self, home, command=CANVASD):
        self.home, self.command = home, command
        shutil.copytree(SAMPLES, home, dirs_exist_ok=True)
        (home / "hermes").mkdir()
        with closing(sqlite3.connect(home / "hermes/state.db")) as database:
            database.executescript((home / "hermes.sql").read_text())
        (home / "bin").mkdir()
        for name in ("systemctl", "loginctl"):
            (home / "bin" / name).write_text("#!/bin/sh\necho yes\n")
            (home / "bin" / name).chmod(0o755)
        self.environment = {
            "HOME": str(home),
            "TMPDIR": str(home),
            "PATH": f"{home}/bin:{os.defpath}",
            "CANVASD_CONFIG": str(home / "config.toml"),
        }

    def run(self, *args):
        done = subprocess.run(
            [*self.command, *args], capture_output=True, text=True, cwd=self.home, env=self.environment
        )
        assert done.stdout, f"canvasd {' '.join(args)}: {done.stderr}"
        return done.stdout

    def json(self, *args):
        printed = self.run(*args, "--json")
        return [json.loads(line) for line in ([printed] if printed.startswith("{\n") else printed.splitlines())]

    def flags(self, command):
        options = self.run(*command.split(), "--help").partition("Options:")[2]
        return sorted(
            flag for names in re.findall(r"(?m)^  ((?:-\w, )?--[\w-]+)", options) for flag in names.split(", ")
        )

    def reports(self):
        """Each command's JSON, and each receipt file's."""
        found = {"scan": self.json("scan")}
        for name in ("receipt.json", "trace.json", "canvas.json"):
            found[name] = [json.loads(file.read_text()) for file in self.home.glob(f"receipts/*/{name}")]
        receipt = next(receipt for receipt in found["receipt.json"] if receipt["branch"] == "chore/orm-upgrade")
        node = next(finding["node_id"] for finding in receipt["findings"] if finding["code"] == "unsupported_claim")
        found["show"] = [self.json("show", one["id"])[0] for one in found["receipt.json"] if one["branch"]]
        (self.home / "trace.json").write_text(json.dumps(TRACE))
        (self.home / "openclaw.json").write_text("{}")
        (self.home / ".claude").mkdir()
        commands = {
            "explain": "explain",
            "list": "list",
            "show node": f"show {receipt['id']} {node}",
            "brief": f"brief {receipt['id']}",
            "digest": "digest --since 2000-01-01",
            "verify": "verify",
            "prune": "prune --keep-count 1 --dry-run",
            "build": "build --from-file trace.json --out canvas.json --mermaid-out canvas.mmd",
            "build error": "build --from-file gone.json",
            "service install": "service install",
            "status": "status",
            "service uninstall": "service uninstall",
            "disable": "disable",
            "enable": "enable",
            "init": "init --force --from openclaw.json",
            "demo": "demo",
        }
        return found | {name: self.json(*command.split()) for name, command in commands.items()}

    async def tools(self):
        server = StdioServerParameters(command=self.command[0], args=[*self.command[1:], "mcp"], env=self.environment)
        async with Client(server) as client:
            return {tool.name: parameters(tool.input_schema) for tool in (await client.list_tools()).tools}


def parameters(schema):
    types = {name: sorted(one["type"] for one in it.get("anyOf", [it])) for name, it in schema["properties"].items()}
    return {"required": schema.get("required", []), "types": types}


def fields(documents):
    """The types that each field has anywhere in the documents. A field that was only ever null has none."""
    types = defaultdict(set)

    def visit(value, path):
        types[path] |= set() if value is None else {TYPES[type(value)]}
        if isinstance(value, dict):
            for name, inner in value.items():
                visit(inner, f"{path}.{'*' if NODE_ID.fullmatch(name) else name}")
        elif isinstance(value, list):
            for inner in value:
                visit(inner, f"{path}[]")

    for document in documents:
        visit(document, "")
    return {path: " ".join(sorted(names)) for path, names in sorted(types.items()) if path}


def offered(installation, commands):
    reports = installation.reports()
    return {
        "flags": {command: installation.flags(command) for command in commands},
        "fields": {name: fields(documents) for name, documents in reports.items()},
        "tools": asyncio.run(installation.tools()),
        "run_ids": {run["run_id"]: run["host"] for run in reports["explain"] if run["outcome"] == "success"},
    }


@pytest.fixture(scope="module")
def today(tmp_path_factory):
    return offered(Installation(tmp_path_factory.mktemp("interface")), RELEASED["flags"])


@pytest.mark.parametrize("command", RELEASED["flags"])
def test_a_command_keeps_its_flags(today, command):
    assert set(RELEASED["flags"][command]) <= set(today["flags"][command])


@pytest.mark.parametrize("report", RELEASED["fields"])
def test_json_keeps_its_fields_and_their_types(today, report):
    then, now = RELEASED["fields"][report], today["fields"][report]
    assert [path for path in then if path not in now] == []
    assert {path: now[path] for path in then if then[path] and now[path] != then[path]} == {}


@pytest.mark.parametrize("tool", RELEASED["tools"])
def test_an_mcp_tool_takes_the_calls_that_it_took(today, tool):
    then, now = RELEASED["tools"][tool], today["tools"][tool]
    assert set(now["required"]) <= set(then["required"])
    for name, types in then["types"].items():
        assert set(types) <= set(now["types"][name])


def test_runs_keep_their_ids(today):
    assert RELEASED["run_ids"].items() <= today["run_ids"].items()
