"""What each release offers to scripts and agents. Additions pass; a removal, a renaming or another type fails.

`interface/<commit>.json` is what `offered` gave for that release, on the sessions and the config beside it. That
config sets every key. Only names and types are held: what canvasd says of a session is free to get better.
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
RELEASES = {path.stem: json.loads(path.read_text()) for path in sorted(SAMPLES.glob("*.json"))}
TYPES = {dict: "object", list: "array", str: "string", int: "number", float: "number", bool: "boolean"}
NODE_ID = re.compile(r"[a-z]+_[0-9a-f]{8}")
COUNTS_BY_REASON = (".skips", ".skipped")
ONLY_ON_SOME_NODES = (".nodes[].summary", ".nodes[].count", ".nodes[].of")
TRACE = {
    "nodes": [{"id": "a", "summary": "Test", "refs": ["gone.txt"]}, {"id": "A"}],
    "edges": [["a", "A", "then"], ["a", "b"]],
}


class Installation:
    """A home with the samples in it, and a `systemctl` and a `loginctl` that agree to everything."""

    def __init__(self, home, command=CANVASD):
        self.home, self.command = home, command
        shutil.copytree(SAMPLES, home, dirs_exist_ok=True)
        for host, name in (("hermes", "state.db"), ("opencode", "opencode.db")):
            (home / host).mkdir()
            with closing(sqlite3.connect(home / host / name)) as database:
                database.executescript((home / f"{host}.sql").read_text())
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
        node = next(iter(receipt["locators"]))
        found["show"] = [self.json("show", one["id"])[0] for one in found["receipt.json"] if one["branch"]]
        found |= asyncio.run(self.replies(receipt["id"], node))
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

    def client(self):
        return Client(
            StdioServerParameters(command=self.command[0], args=[*self.command[1:], "mcp"], env=self.environment)
        )

    async def tools(self):
        async with self.client() as client:
            return {tool.name: parameters(tool.input_schema) for tool in (await client.list_tools()).tools}

    async def replies(self, receipt_id, node_id):
        calls = {
            "recent": {},
            "search": {"text": "assert 2000"},
            "read_map": {"id": receipt_id},
            "read_evidence": {"id": receipt_id, "node_id": node_id},
        }
        async with self.client() as client:
            replies = {tool: await client.call_tool(tool, arguments) for tool, arguments in calls.items()}
        return {f"mcp {tool}": [json.loads(reply.content[0].text)] for tool, reply in replies.items()}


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
                visit(inner, f"{path}.{'*' if NODE_ID.fullmatch(name) or path in COUNTS_BY_REASON else name}")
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


def promised(kind):
    return [
        pytest.param(name, then, id=f"{commit} {name}")
        for commit, release in RELEASES.items()
        for name, then in release[kind].items()
    ]


@pytest.fixture(scope="module")
def today(tmp_path_factory):
    commands = {command for release in RELEASES.values() for command in release["flags"]}
    return offered(Installation(tmp_path_factory.mktemp("interface")), commands)


def test_commands_keep_their_flags_and_runs_their_ids(today):
    for release in RELEASES.values():
        lost = {command: set(flags) - set(today["flags"][command]) for command, flags in release["flags"].items()}
        assert {command: flags for command, flags in lost.items() if flags} == {}
        assert release["run_ids"].items() <= today["run_ids"].items()


@pytest.mark.parametrize(("report", "then"), promised("fields"))
def test_json_keeps_its_fields_and_their_types(today, report, then):
    """A list may be empty today, and a value null. Then nothing is asked of what they held."""
    now = today["fields"][report]

    def is_due(path):
        holder, _, name = path.rpartition(".")
        varies = name.endswith("[]") or holder in COUNTS_BY_REASON or path in ONLY_ON_SOME_NODES
        return not varies and (not holder or "object" in now.get(holder, ""))

    assert [path for path in then if path not in now and is_due(path)] == []
    assert {path: now[path] for path in then if then[path] and now.get(path) and now[path] != then[path]} == {}


@pytest.mark.parametrize(("tool", "then"), promised("tools"))
def test_an_mcp_tool_takes_the_calls_that_it_took(today, tool, then):
    now = today["tools"][tool]
    assert set(now["required"]) <= set(then["required"])
    for name, types in then["types"].items():
        assert set(types) <= set(now["types"][name])
