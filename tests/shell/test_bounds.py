"""No command may cost much, and what was not parsed says so."""

import json
import subprocess
import sys

import pytest

from canvasd.shell.command import understand
from canvasd.shell.verdict import judge
from tests.shell.results import passes
from tests.support import ROOT, canvasd

RED = "FAILED tests/test_vat.py::test_rate\n1 failed in 0.1s"
ROWS = "".join(f'{n}|it\'s|"b"|$(c)|`d`\n' for n in range(1500))
PROSE = "It adds VAT (20%), so that `total` | tax & fees are right.\n" * 500


@pytest.mark.parametrize(
    "before",
    [
        f"cat > rows.csv <<'EOF'; wc -l rows.csv\n{ROWS}EOF",
        f"cat <<-EOF | sort > rows.csv\n{ROWS}\tEOF",
        "cat > a <<'A' && cat > b <<'B'\nmake lint\nA\nnpm test\nB",
        "paste /dev/fd/3 /dev/fd/4 3<<A 4<<\\B\na\nA\nit's\nB",
        f"git commit -m 'Add VAT\n\n{PROSE}'",
        f'git commit -m "Add VAT\n\n{PROSE}"',
        f"git commit -m \"$(cat <<'EOF'\nAdd VAT\n\n{ROWS}EOF\n)\"",
        "git commit -m \"$(cat <<'EOF'\nAdd VAT\nEOF)\"",
        f"git commit -m @'\nAdd VAT\n\n{ROWS}'@",
        f"bash -lc \"cat > rows.csv <<'EOF'\n{PROSE}EOF\"",
        "# it's <<EOF\necho $((1<<n)) '<<EOF' ${#HOME} a#b; cat <<<EOF",
    ],
    ids=lambda text: text[:30],
)
def test_long_text_is_ordinary_and_what_follows_it_is_read(before):
    command = understand(f"{before}\npytest")
    assert (command.unread, [check.text for check in command.checks]) == (False, ["pytest"])
    assert [attempt.plan.label for attempt in command.attempts] == ["Add VAT"] * ("git commit" in before)
    assert passes(judge(command, True, 1, RED)) == (False,)


@pytest.mark.parametrize(
    "rest",
    [
        "echo " + "|".join(map(str, range(12_000))),
        "ls; " * 300,
        "echo 'never closed",
        "cat <<EOF\nnever closed",
        "( " * 20 + "ls" + " )" * 20,
        "foreach ($a in $b) { ls }",
    ],
    ids=lambda text: text[:20],
)
def test_what_is_not_parsed_is_unread_and_may_own_the_exit_code(rest):
    command = understand(f"pytest; {rest}")
    assert command.unread
    assert passes(judge(command, False, 0, "")) == passes(judge(command, True, 1, "")) == (None,)
    assert understand(f"ls; {rest}").role != "read"


def test_a_subcommand_in_the_programs_own_word():
    assert understand("git\\ remote show origin").checks == ()


def test_the_digest_counts_an_unread_command(home):
    call = {"id": "1", "function": {"name": "bash", "arguments": json.dumps({"command": "echo " + "0|" * 3000})}}
    messages = [
        {"role": "user", "content": "List the numbers for the report"},
        {"role": "assistant", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "1", "content": "", "exit_code": 0},
        {"role": "assistant", "content": "They are listed."},
    ]
    (home / "chat.jsonl").write_text("".join(json.dumps(message) + "\n" for message in messages))
    (home / "config.toml").write_text(f'[[sources]]\nhost = "chat"\npath = "{home}"\n')
    assert json.loads(canvasd("--config", home / "config.toml", "digest", "--json").stdout)["unread_calls"] == 1


def test_any_command_costs_little():
    done = subprocess.run(
        [sys.executable, "-m", "tests.shell.costly", "0", "250"], cwd=ROOT, capture_output=True, text=True, timeout=300
    )
    assert done.returncode == 0, done.stdout + done.stderr
    # CPU time, and five times the aim: this is to catch a blow-up, and not to time a busy machine.
    assert json.loads(done.stdout)["seconds"] < 1
