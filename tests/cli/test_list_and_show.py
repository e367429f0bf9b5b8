"""The three layers: the list, a receipt's nodes, and one node's evidence."""

import json
import os
import shutil
import subprocess

import pytest
from rich.cells import cell_len

from tests.morning import CHINESE_GOAL, HANDOFF, Session, json_lines, night, orm_upgrade, scanned
from tests.support import CANVASD, canvasd
from tests.terminal import COLOUR, on_terminal

REFERENCE_FOLDER = "2026-01-02T03-04-05-678Z-auto-agent:main:main"


@pytest.fixture
def receipts(home):
    night(home)
    return scanned(home)


def failing_check():
    return next(node["id"] for node in json_lines("show", "last")[0]["nodes"] if "pytest" in node["label"])


def copies(folder, count, **changes):
    """Later receipts like this one, a second apart."""
    made = []
    for number in range(count):
        moment, receipt_id = f"2099-01-01T00:{number // 60:02}:{number % 60:02}Z", f"{number:012x}"
        made.append(folder.with_name(f"{moment.replace(':', '-')}-claude-code-{receipt_id}"))
        shutil.copytree(folder, made[-1])
        document = json.loads((folder / "receipt.json").read_bytes()) | {"id": receipt_id, "ended_at": moment}
        (made[-1] / "receipt.json").write_text(json.dumps(document | changes))
    return made


def test_json_is_each_receipt_newest_first(receipts):
    on_disk = [json.loads(file.read_bytes()) for file in sorted(receipts.glob("*/receipt.json"), reverse=True)]
    assert len(on_disk) == 3
    assert json_lines("list") == on_disk


def projects(*options, **run):
    return [os.path.basename(receipt["cwd"]) for receipt in json_lines("list", *options, **run)]


def test_filters(receipts, home):
    assert projects("--project", "shop-api") == projects("--project", ".", cwd=home / "src/shop-api") == ["shop-api"]
    assert projects("--session", json_lines("list")[1]["session_id"][:6]) == ["商店前台"]
    assert projects("--since", "4h") == projects("-n", "2") == projects()[:2]


def test_grep_searches_titles_labels_and_excerpts_only(receipts):
    for text in ("upgrade the orm", "ALL tests", "ORDERS_REFERENCE_KEY", "decimal('18.00')"):
        assert projects("--grep", text) == ["shop-api"], text
    assert projects("--grep", "千分位") == projects("--grep", "新台幣") == ["商店前台"]
    assert projects("--grep", "sha256") == projects("--grep", "refs/") == []


@pytest.mark.parametrize("typo", ["minMesages = 2", "keepDays = true"])
def test_a_typo_in_the_config_is_named_and_reading_goes_on(receipts, home, typo):
    with (home / ".config/canvasd/config.toml").open("a") as config:
        config.write(f"\n{typo}\n")
    assert len(projects()) == 3
    for command in (["digest"], ["brief", "--project", "billing"]):
        done = canvasd(*command)
        assert "Backfill last quarter" in done.stdout and "config.toml" in done.stderr


def edit_receipt(folder, **changes):
    document = json.loads((folder / "receipt.json").read_bytes())
    (folder / "receipt.json").write_text(json.dumps(document | changes))


def test_from_a_file_commit_or_pull_request_back_to_the_work(receipts, home, monkeypatch):
    monkeypatch.chdir(home)
    shop = home / "src/shop-api"
    assert projects("--file", "cart.py") == projects("--file", shop / "shop/cart.py") == ["shop-api"]
    assert projects("--file", "./shop", cwd=shop) == ["shop-api"]
    assert projects("--file", "art.py") == projects("--file", "db.py") == []  # the second was only read
    (home / "cart.py").touch()
    assert projects("--file", "./cart.py") == [] and projects("--file", "cart.py") == ["shop-api"]

    opened = {"kind": "pr", "label": "PR #212", "url": "https://github.com/example/docs/pull/212"}
    commit = {"kind": "commit", "label": "77d0a1f Mend links", "ref": "77d0a1f"}
    edit_receipt(max(receipts.glob("[0-9]*")), shipped=[commit, opened])
    assert projects("--commit", "77D0") == projects("--commit", "77d0a1f" + "0" * 33) == ["docs-site"]
    assert projects("--pr", "212") == projects("--pr", f"{opened['url']}/files") == ["docs-site"]
    assert projects("--pr", "12") == projects("--commit", "77d0a1e") == projects("--pr", "212", "--grep", "ORM") == []
    assert "git rev-parse" in canvasd("list", "--commit", "HEAD", expect=2).stderr
    assert "its number" in canvasd("list", "--pr", "latest", expect=2).stderr


def test_a_file_that_is_here_means_this_projects(home):
    for project in ("shop", "blog"):
        Session(home, project).user("Add a flag.").edit("main.py").reply("Added.").user(HANDOFF).reply(
            "## Handoff\nIn."
        )
    scanned(home)
    (home / "src/shop/main.py").touch()
    assert len(json_lines("list", "--file", "main.py", cwd=home)) == 2
    assert [each["cwd"] for each in json_lines("list", "--file", "main.py", cwd=home / "src/shop")] == [
        f"{home}/src/shop"
    ]


def test_an_earlier_receipts_state_is_marked_as_past(home):
    orm_upgrade(home)
    copies(next(scanned(home).glob("[0-9]*")), 1, state="done")
    _, later, earlier = canvasd("list").stdout.splitlines()
    assert " done " in later and " (failing) " in earlier


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_receipt_that_an_editor_saved_still_opens(home, encoding):
    orm_upgrade(home)
    folder = next(scanned(home).glob("[0-9]*"))
    before = json_lines("show")
    for file in folder.glob("*.json"):
        file.write_text(file.read_text("utf-8"), encoding, newline="\r\n")
    assert json_lines("show") == before


def test_show_leads_with_what_fails_and_what_is_open(home):
    session = orm_upgrade(home)
    scanned(home)
    lines = canvasd("show", "last").stdout.splitlines()
    assert lines[0] == "shop-api · chore/orm-upgrade · failing"
    assert lines[1] == f"TASK     {json_lines('list')[0]['title']}"
    assert lines[2].startswith("FAILING  pytest tests/test_cart.py") and "./deploy.sh staging" in lines[3]
    assert {"OPEN     Run the dedupe before migration 0042", "BLOCKED  Replica access"} <= set(lines)
    resume = f"cd {home}/src/shop-api && claude --resume {session.id}"
    assert lines[-3:-1] == ["Folder   ~/src/shop-api", f"Resume   {resume}"]
    assert "1 failed, 3 passed" in canvasd(*lines[-1].split()[2:]).stdout


def test_evidence_says_whether_it_is_live_or_the_excerpt(home):
    session = orm_upgrade(home)
    scanned(home)
    node_id = failing_check()

    def evidence(*options):
        [found] = json_lines("show", "last", node_id, *options)
        assert "Decimal('18.00')" in found["text"]
        return found["source"], found["status"]

    assert evidence() == ("transcript", "intact")
    assert evidence("--excerpt") == ("excerpt", "intact")
    session.path.write_text("\n" + session.path.read_text())
    assert evidence() == ("transcript", "moved")
    session.path.write_text(session.path.read_text().replace("18.00", "17.99"))
    assert evidence() == ("excerpt", "changed")
    session.path.unlink()
    assert evidence() == ("excerpt", "gone")
    assert "From the receipt's excerpt; the transcript no longer has it" in canvasd("show", "last", node_id).stdout


def test_a_fixed_checks_old_failure_is_marked_as_old(home):
    orm_upgrade(home)
    scanned(home)
    [node_id] = [node["id"] for node in json_lines("show")[0]["nodes"] if "ruff" in node["label"]]
    latest, _, earlier = canvasd("show", "last", node_id).stdout.partition("[an earlier attempt]")
    assert "All checks passed" in latest and "F401" in earlier and "F401" not in latest


def test_live_evidence_is_redacted_and_needs_no_excerpt(home):
    session = Session(home, "api").user("Fix the login test.").reply("Looking.").user(HANDOFF)
    session.run("pytest", f"token=ghp_{'a1B2' * 9}\nfor ACME-1234\n1 failed", 1).reply("## Handoff\nIt still fails.")
    scanned(home, settings='evidence = "pointer"\nredactPatterns = ["ACME-[0-9]+"]')
    shown = canvasd("show", "last", failing_check()).stdout
    assert "1 failed" in shown and "live transcript" in shown
    assert "ghp_" not in shown and "ACME" not in shown


def test_an_excerpt_that_is_a_link_is_not_followed(home):
    orm_upgrade(home)
    excerpt = next(scanned(home).glob("*/refs/goal*"))
    (home / "private").write_text("my diary")
    excerpt.unlink()
    excerpt.symlink_to(home / "private")
    assert "diary" not in canvasd("show", "last", "goal", "--excerpt").stdout + canvasd("brief", "last").stdout
    assert json_lines("list", "--grep", "diary") == []


@pytest.mark.parametrize("columns", [80, 160])
def test_every_view_fits_the_terminal(receipts, columns):
    for command in (["list"], ["digest"], *(["show", receipt["id"]] for receipt in json_lines("list"))):
        shown = on_terminal(*command, columns=columns)
        lines = COLOUR.sub("", shown).splitlines()
        assert COLOUR.search(shown)
        wider = [line for line in lines if cell_len(line) > columns]
        assert all("--resume" in line for line in wider) and len(lines) < 24, shown  # a command is never cut


def test_colour_is_only_for_a_terminal_that_wants_it(receipts):
    assert "\x1b" not in on_terminal("list", NO_COLOR="1") + on_terminal("list", TERM="dumb") + canvasd("list").stdout


def test_long_output_stops_at_one_screen_and_says_so(home):
    session = Session(home, "api").user("Fix the tests.").reply("Looking.").user(HANDOFF)
    session.run("pytest", "".join(f"line {n}\n" for n in range(900)) + "1 failed", 1).reply("## Handoff\nFailing.")
    copies(next(scanned(home).glob("[0-9]*")), 40)
    for command in (["list"], ["show", "last", failing_check()]):
        shown = on_terminal(*command)
        assert "--all" in shown and len(shown.splitlines()) < 24
        assert len(on_terminal(*command, "--all").splitlines()) > 40
    assert "1 failed" in shown


def test_escape_codes_never_reach_the_terminal(home):
    codes = "\x1b]0;owned\x07\x1b[2J\x9b31m\u202e\x08"
    session = Session(home, "api", branch=f"b{codes}").user("Fix the tests.").reply("Looking.").user(HANDOFF)
    session.run(f"pytest {codes}", f"{codes}\r1 failed", 1).reply(f"## Handoff\n### Next steps\n- mend {codes} it")
    folder = next(scanned(home).glob("[0-9]*"))
    # A receipt from elsewhere may hold them in any field.
    document, trace = (json.loads((folder / name).read_bytes()) for name in ("receipt.json", "trace.json"))
    document |= dict.fromkeys(("title", "cwd", "resume", "session_id"), f"x{codes}")
    for node in trace["nodes"]:
        node["label"] += codes
        (folder / f"refs/{node['id']}.txt").write_text(f"found {codes}\nmore {codes}")
    (folder / "receipt.json").write_text(json.dumps(document))
    (folder / "trace.json").write_text(json.dumps(trace))

    evidence = ["show", "last", failing_check()]
    commands = (
        ["list", "--grep", "found"],
        ["show"],
        evidence,
        [*evidence, "--excerpt"],
        ["brief", "last"],
        ["digest"],
    )
    for command in commands:
        shown = on_terminal(*command, NO_COLOR="1") + canvasd(*command, "--json").stdout
        assert not set(shown) & set("\x1b\x07\x9b\u202e\x08\r"), command


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("receipt.json", None),
        ("receipt.json", '{"format": 1, "id": "ab'),
        ("receipt.json", "[]"),
        ("receipt.json", '{"format": 2}'),
        ("receipt.json", '{"format": 1, "id": "ab", "host": "chat", "ended_at": "soon"}'),
        ("trace.json", ""),
        ("trace.json", '{"nodes": 3}'),
        ("canvas.mmd", None),
        ("refs", None),
    ],
)
def test_a_damaged_receipt_is_named_and_the_rest_still_list(receipts, name, content):
    newest = max(receipts.glob("[0-9]*"))
    (newest / name).rename(receipts / "removed")
    if content is not None:
        (newest / name).write_text(content)
    listed = canvasd("list")
    assert newest.name in listed.stderr and name in listed.stderr
    assert len(listed.stdout.splitlines()) == 3
    assert CHINESE_GOAL in canvasd("show", "last").stdout


def test_a_superseded_receipt_is_hidden_but_opens_by_id(home):
    orm_upgrade(home)
    first = next(scanned(home).glob("[0-9]*"))
    [later] = copies(first, 1, supersedes=first.name[-12:])
    assert [receipt["id"] for receipt in json_lines("list")] == [later.name[-12:]]
    next(first.glob("refs/goal*")).write_text("only in the first")
    assert json_lines("list", "--grep", "only in the first") == []
    assert f"the run went on: canvasd show {later.name[-12:]}" in canvasd("show", first.name[-12:]).stdout


def test_the_references_folders_are_listed_shown_and_left_alone(receipts):
    folder = receipts / REFERENCE_FOLDER
    folder.mkdir()
    nodes = [
        {"id": "m001_user", "label": "user: 交接 the ledger", "state": "done", "refs": ["artifact:m:1:user"]},
        {"id": "m002_assistant", "label": "assistant: It balances", "state": "done", "refs": ["artifact:m:2"]},
    ]
    trace = {"task_id": "auto-x", "nodes": nodes, "edges": [["m001_user", "m002_assistant", "next"]]}
    trace["meta"] = {"agentId": "main", "sessionId": None}
    files = {"trace.json": json.dumps(trace), "canvas.json": "{}", "canvas.mmd": "graph LR\n"}
    for name, text in files.items():
        (folder / name).write_text(text)

    [found] = json_lines("list", "--grep", "balances")
    assert (found["host"], found["title"]) == ("openclaw-mem", "交接 the ledger")
    assert "m002_assistant" in canvasd("show", found["id"]).stdout
    assert trace.items() <= json_lines("show", found["id"])[0].items()
    assert "It balances" in canvasd("show", found["id"], "--markdown").stdout
    assert "It balances" in canvasd("show", REFERENCE_FOLDER, "m002").stdout
    assert "It balances" in canvasd("brief", found["id"]).stdout
    canvasd("verify")
    canvasd("prune", "--keep-count", "1")
    assert {file.name: file.read_text() for file in folder.iterdir()} == files


def test_mistakes_and_empty_results_say_what_to_do(home):
    assert "canvasd scan" in canvasd("list").stderr
    assert "canvasd scan" in canvasd("show", "last", expect=2).stderr
    assert "no such folder" in canvasd("list", "--dir", home / "nowhere", expect=2).stderr
    assert "no config file" in canvasd("--config", home / "typo.toml", "list", expect=2).stderr
    orm_upgrade(home)
    copies(next(scanned(home).glob("[0-9]*")), 2)
    assert "Widen the search" in canvasd("list", "--grep", "zebra").stderr
    assert "canvasd list" in canvasd("show", "zzz", expect=2).stderr
    assert "starts 2 receipt ids" in canvasd("show", "00000", expect=2).stderr
    assert "starts 3 node ids" in canvasd("show", "last", "check", expect=2).stderr


def test_a_closed_pipe_is_quiet(receipts):
    reader, writer = os.pipe()
    os.close(reader)
    for command in (["list"], ["list", "--json"], ["show"], ["digest", "--html", "-"]):
        done = subprocess.run([*CANVASD, *command], stdout=writer, stderr=subprocess.PIPE)
        assert (done.returncode, done.stderr) == (0, b""), command
    os.close(writer)


def test_the_shell_completes_ids(receipts):
    def completions(*words):
        typed = {"COMP_WORDS": " ".join(["canvasd", *words]), "COMP_CWORD": str(len(words))}
        done = canvasd(env=os.environ | typed | {"_CANVASD_COMPLETE": "bash_complete"})
        return [line.removeprefix("plain,") for line in done.stdout.splitlines()]

    assert completions("show", "") == ["last", *(receipt["id"] for receipt in json_lines("list"))]
    assert completions("show", "last", "go") == [json_lines("show")[0]["nodes"][0]["id"]]
