"""The MCP server, as a real process driven by the SDK's own client."""

import asyncio
import json
import os

from mcp import Client, StdioServerParameters

from canvasd.mcp.tools import MOST_CHARS
from tests.morning import CHINESE_GOAL, GOAL, HANDOFF, Session, night, scanned
from tests.support import CANVASD


def converse(conversation):
    """`conversation(client, ask)` is run; `ask` gives a tool's reply as text. Returns every reply."""
    replies = []

    async def run():
        server = StdioServerParameters(command=CANVASD[0], args=[*CANVASD[1:], "mcp"], env=dict(os.environ))
        async with Client(server) as client:

            async def ask(tool, refused=False, **arguments):
                result = await client.call_tool(tool, arguments)
                replies.append(result.content[0].text)
                assert result.is_error == refused, replies[-1]
                assert refused or "untrusted history" in replies[-1][:40].lower()
                return replies[-1]

            await conversation(client, ask)

    asyncio.run(run())
    return replies


def test_an_agent_drills_down_without_seeing_or_changing_a_path(home):
    night(home)
    scanned(home)

    def all_but_the_index():
        return {file: file.stat().st_mtime_ns for file in home.rglob("*") if ".cache" not in file.parts}

    before = all_but_the_index()

    async def conversation(client, ask):
        tools = (await client.list_tools()).tools
        assert {tool.name for tool in tools} == {"inbox", "recent", "search", "read_map", "read_evidence", "brief"}
        assert all(tool.annotations.read_only_hint for tool in tools)

        [entry] = json.loads(await ask("inbox", project="shop-api"))["entries"]
        assert entry["why"] == json.loads(await ask("read_map", id=entry["id"]))["state"]

        recent = json.loads(await ask("recent", limit=2))
        assert [row["project"] for row in recent["receipts"]] == ["docs-site", "商店前台"] and recent["more"]
        assert json.loads(await ask("search", text="新台幣"))["receipts"][0]["title"] == CHINESE_GOAL
        [found] = json.loads(await ask("search", text="duplicate key"))["receipts"]
        nodes = json.loads(await ask("read_map", id=found["id"]))["nodes"]
        assert found["node_id"] in [node["node_id"] for node in nodes if node["state"] == "failed"]
        evidence = json.loads(await ask("read_evidence", id=found["id"], node_id=found["node_id"]))
        assert (evidence["source"], evidence["status"]) == ("transcript", "intact")
        assert "duplicate key" in evidence["text"]
        assert GOAL in await ask("brief", project="shop-api")
        assert len(await ask("brief", max_chars=300)) <= 300

    assert str(home) not in "".join(converse(conversation))
    assert all_but_the_index() == before


def test_sessions_without_a_receipt_and_the_way_back_from_a_file(home, monkeypatch):
    died = night(home)[1]
    scanned(home)
    monkeypatch.chdir(died.cwd)

    async def conversation(client, ask):
        text = await ask("brief")
        assert "Backfill last quarter" in text
        assert text == await ask("brief", session=died.id[:8]) == await ask("brief", project="billing")
        shown = json.loads(await ask("read_map", session=died.id))
        assert shown["state"] == "cut_short" and shown["id"] in text
        [command] = [node["node_id"] for node in shown["nodes"] if "backfill.py" in node["label"]]
        assert "--quarter 3" in await ask("read_evidence", id=shown["id"], node_id=command)
        for query in ({"file": "shop/cart.py"}, {"commit": "9c1e4ab"}):
            assert [row["project"] for row in json.loads(await ask("search", **query))["receipts"]] == ["shop-api"]
        assert json.loads(await ask("search", pr=7))["receipts"] == []
        [row] = json.loads(await ask("search", text="quarter 3", file="", commit="", pr=0, project=""))["receipts"]
        assert "--quarter 3" in await ask("read_evidence", id=row["id"], node_id=row.get("node_id", command))
        assert json.loads(await ask("recent", project="billing"))["receipts"][0]["id"] == row["id"] == shown["id"]
        await ask("search", refused=True)
        await ask("brief", session="unheard-of", refused=True)

    assert str(home) not in "".join(converse(conversation))


def test_mistakes_are_refused_and_the_server_goes_on(home):
    night(home)
    damaged = min(scanned(home).glob("[0-9]*"))
    (damaged / "trace.json").unlink()

    async def conversation(client, ask):
        assert "no receipt has the id" in await ask("read_map", id=f"../receipts/{damaged.name}"[:60], refused=True)
        assert "has no node" in await ask("read_evidence", id="last", node_id="../receipt.json", refused=True)
        assert "damaged" in await ask("read_map", id=damaged.name[-12:], refused=True)
        await ask("recent", limit=10_000, refused=True)
        await ask("brief", project="unheard-of", refused=True)
        assert json.loads(await ask("search", text="zebra"))["damaged"] == [damaged.name]

    assert str(home) not in "".join(converse(conversation))


def test_replies_are_bounded(home):
    session = Session(home, "big").user("Fix every suite.").reply("Looking.").user(HANDOFF)
    for number in range(60):
        session.run(f"mypy part_{number}_{'deep_' * 55}.py", f"part_{number}.py:1: error: n{number} is unknown", 1)
    session.run("npm test", '"\\' * 30_000 + "\n1 failed", 1).reply("## Handoff\nStill failing.")
    scanned(home, settings="maxNodes = 200\nmaxLabelChars = 300")

    async def conversation(client, ask):
        shown = json.loads(await ask("read_map"))
        assert shown["nodes_left_out"] > 0
        failed = json.loads(await ask("search", text="npm test"))["receipts"][0]["node_id"]
        text, offset = "", 0
        while offset is not None:
            page = json.loads(await ask("read_evidence", id="last", node_id=failed, offset=offset))
            text, offset = text + page["text"], page["next_offset"]
        assert len(text) == page["total_chars"] > 60_000 and text.endswith("1 failed")

    assert max(map(len, converse(conversation))) <= MOST_CHARS
