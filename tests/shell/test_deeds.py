"""What commands and tools that are known only by name do in the world."""

import pytest

from canvasd.model.checks import Deed
from canvasd.shell.command import understand
from canvasd.shell.deeds import deed_of_tool
from canvasd.shell.verdict import judge

SEND = "gog gmail send --to vet@clinic.example --subject Late"
ISSUE = "https://github.com/acme/shop/issues/7"


@pytest.mark.parametrize(
    ("line", "kind", "label"),
    [
        (f"{SEND} --body 'Ten minutes'", "message", "gog gmail send to vet@clinic.example: Late"),
        ("gog --account work gmail drafts send r7", "message", "gog gmail drafts send r7"),
        (
            "openclaw message send --channel sms --target 555 --message Hi",
            "message",
            "openclaw message send to 555: Hi",
        ),
        ("echo Soon | mail -s Late vet@clinic.example", "message", "mail vet@clinic.example: Late"),
        ("python3 skills/mail/send_email.py --to a@b.example", "message", "send_email.py to a@b.example"),
        ("xurl post 'We are open'", "message", "xurl post We are open"),
        ("gog calendar create work --summary Vet --from 9 --to 10", "schedule", "gog calendar create work: Vet"),
        ("remindctl add 'Buy milk'", "schedule", "remindctl add Buy milk"),
        ("(crontab -l; echo '0 9 * * * backup') | crontab -", "schedule", "crontab -"),
        ("gh issue comment 7 --body '## Mended\nIn 9c1e4ab'", "record", "gh issue comment 7: Mended"),
        ("$url = gh issue create --title VAT", "record", "gh issue create: VAT"),
        ("crm deals update 12 --api-key hunter2", "record", "crm deals update 12"),
        ("mcporter call linear.create_issue title=VAT", "record", "mcporter call linear.create_issue: VAT"),
        ("gh api repos/a/b/issues/7/comments -f body=Done", "record", "gh api POST repos/a/b/issues/7/comments: Done"),
        ("gh api graphql -f query='mutation { addStar(id: 1) { id } }'", "record", "gh api addStar graphql"),
        ("curl -sX DELETE 'https://me:pw@api.example/cards/7?key=k'", "record", "curl DELETE api.example/cards/7"),
        (
            "curl -H 'Accept: a/b' -d '{\"text\": \"Up\"}' https://chat.example/webhook/a1b2c3d4e5f6a7b8c9d0e1",
            "message",
            "curl POST chat.example/webhook/: Up",
        ),
        ("sudo systemctl --user restart shop", "system", "systemctl --user restart shop"),
        ("openclaw gateway restart", "system", "openclaw gateway restart"),
        ("sudo apt-get install -y jq", "system", "apt-get install -y jq"),
        ("npm install -g pnpm", "system", "npm install -g pnpm"),
    ],
)
def test_a_deed_is_told_in_the_commands_own_words(line, kind, label):
    assert judge(understand(line), False, 0, "").deeds == (Deed(kind, label),)


@pytest.mark.parametrize(
    "line",
    """gog gmail search send; gog gmail drafts create --to a@b.example; gog auth add me; wp post list; crontab -l
    things --dry-run add Milk; gh issue create --help; gh issue view 7; gh pr create --fill; gh pr merge 7; git push
    gh config set editor vi; gh api repos/a/b/issues; gh api -X GET search/issues -f q=vat; systemctl status shop
    gh api graphql -f query='{ viewer { id } }'; curl -X POST https://api.example/v1/search; curl -d a localhost:80/send
    curl -X POST http://127.0.0.1:9/cards; curl -G -d a=1 https://api.example/cards; curl -f https://example.com/a
    git remote add fork x; npm install jest; npm run post; docker build .; docker network create n
    npx shadcn add button
    uv add requests; rails generate model Post; npx supabase migration create a; tmux send-keys -t a ls; echo send
    ./post-process.sh; python manage.py update; mkdir reply; grep -r send .; conda env create; brew list""".replace(
        "\n", ";"
    ).split(";"),
)
def test_no_deed(line):
    assert understand(line.strip()).deeds == ()


@pytest.mark.parametrize(
    ("line", "code", "output", "done", "failed"),
    [
        (SEND, 1, "no account", 0, 1),
        (SEND, None, "", 0, 0),
        (f"{SEND} | tail", 0, "", 0, 0),
        (f"{SEND} | tail", 0, "message_id\t18f", 1, 0),
        (f"{SEND} 2>&1 | tail", 0, "Error: token expired", 0, 1),
        (f"{SEND} 2>/dev/null; echo Sent", 0, "Sent", 0, 0),
        (f"{SEND} && echo Sent; ls", 0, "Sent\na.py", 1, 0),
        (f"true || {SEND}", 0, "", 0, 0),
        (f"pytest && {SEND}", 1, "FAILED a.py::b\n1 failed in 1s", 0, 0),
        ("curl -d a https://chat.example/send", 0, '{"ok":false,"description":"no such chat"}', 0, 1),
        ("curl -d a https://chat.example/send | jq", 0, '{\n  "ok": true\n}', 1, 0),
        ("gh issue create -t 'Error: no VAT' && gh issue close 6", 0, ISSUE, 2, 0),
        ("gh issue create -t VAT | tail -1; gh issue close 6 | tail -1", 0, ISSUE, 1, 0),
    ],
)
def test_a_deed_needs_its_exit_code_or_its_trace(line, code, output, done, failed):
    result = judge(understand(line), None if code is None else code != 0, code, output)
    assert (len(result.deeds), len(result.failed_deeds)) == (done, failed)
    assert result.failed or not failed


@pytest.mark.parametrize(
    ("name", "arguments", "deed"),
    [
        ("mcp__linear__create_issue", "Add VAT", Deed("record", "linear create_issue: Add VAT")),
        (
            "mcp__plugin_x_linear__update_issue",
            "id=7 state=Done",
            Deed("record", "linear update_issue: id=7 state=Done"),
        ),
        (
            "mcp__slack__post_message",
            "channel=#ops text=It is up",
            Deed("message", "slack post_message to #ops: It is up"),
        ),
        ("calendar.createEvent", "summary=Vet start=9", Deed("schedule", "calendar.createEvent: Vet")),
        ("gmail", "action=send to=a@b.example", Deed("message", "gmail send to a@b.example")),
        ("mcp__gmail__send_draft", "", Deed("message", "gmail send_draft")),
        ("mcp__gmail__create_draft", "to=a@b.example", None),
        ("mcp__gmail__send_email", "to=a@b.example dry_run=True", None),
        ("mcp__blog__get_post", "id=7", None),
        ("mcp__github__create_pull_request", "Add VAT", None),
        ("mcp__filesystem__create_directory", "path=a", None),
        ("mcp__playwright__browser_close", "", None),
        ("SendMessage", "to=reviewer", None),
        ("update_plan", "", None),
    ],
)
def test_a_tool_goes_by_its_name(name, arguments, deed):
    assert deed_of_tool(name, arguments) == deed_of_tool(name, f"{name} {arguments}".strip()) == deed


def test_a_label_is_one_short_line():
    (deed,) = understand(f"{SEND}' for {'a long time ' * 50}\nSorry'").deeds
    assert (len(deed.label) <= 120, deed.label[-1]) == (True, "…")
