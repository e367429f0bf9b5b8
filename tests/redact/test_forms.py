"""Everyday ways to write a secret, each with values of several kinds."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from canvasd.redact import Redactor
from tests.redact.test_redact import noise
from tests.support import shared

redact = Redactor()
LINES = Path(__file__).with_name("forms.txt").read_text(encoding="utf-8").splitlines()
FORMS = [line.replace("¶", "\n") for line in LINES if not line.startswith("# ")]
VALUES = ["hunter2x", "Tr0ub4dor-3", "Summer2024!", "xKqPzLmWvRtYbNcD", noise(32, "0123456789abcdef")]
VALUES += [noise(length) for length in (12, 16, 24, 40)]


def leaked(form, values=VALUES):
    texts = [
        (value, frame.replace("@", form.replace("§", value))) for value in values for frame in ("@", "Ran:\n@\nok")
    ]
    return [text for value, text in texts if value[:6] in redact(text) or value[-6:] in redact(text)]


@pytest.mark.parametrize("form", FORMS)
def test_no_part_of_the_value_is_left(form):
    assert leaked(form) == []


@pytest.mark.parametrize("marks", ["**§**", "*§*", "_§_", "__§__", "`§`", "``§``", "~~§~~", "***§***", "**`§`**"])
def test_markdown_hides_no_value_that_is_caught_bare(marks):
    standing_alone = [form for form in FORMS if not re.search(r"[\w*`]§|§[\w*`]", form, re.ASCII)]
    assert [text for form in standing_alone for text in leaked(form.replace("§", marks), VALUES[:5])] == []


def test_the_shared_forms():
    forms = json.loads(shared("cases/secret-forms.json").read_bytes())
    assert [text for form in forms for text in leaked(form.replace("SECRET_HERE", "§"))] == []


@pytest.mark.parametrize("symbol", "!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~")
@pytest.mark.parametrize("form", ["DB_PASSWORD=Ab1@§", "DB_PASSWORD=@§", "password: Ab1@§", "mysql -pAb1@§ shop"])
def test_a_symbol_does_not_end_a_value(form, symbol):
    assert leaked(form.replace("@", symbol), ["Zq8vT3xLm9Kp"]) == []


@pytest.mark.parametrize(
    "form",
    [
        "echo § | sudo -S true",
        "sqlcmd -U sa -P § -Q x",
        'CREATE USER a IDENTIFIED BY "§";',
        "ALTER ROLE a PASSWORD '§';",
        "DB_PW=§",
        "app:§@tcp(db)/shop",
        'the password for the db is "§".',
    ],
)
def test_a_plain_word_goes_where_only_a_secret_can_stand(form):
    assert redact(form.replace("§", "swordfish")) == form.replace("§", "[redacted]")


@pytest.mark.parametrize(
    "text",
    [
        "echo hello | sudo tee /etc/motd && echo $PASSWORD | sudo -S true && echo done | grep login",
        "Fix the login page, then run mkdir -p build && docker run -u me -p 8080:80 app",
        "The password reset was fixed in 9c1e4ab, see src/auth/v2/reset.py:41 and PR #212.",
        "The password is hashed with argon2id, and the key is derived with PBKDF2-SHA256 for AES-256-GCM.",
        "The token is verified with Web3AuthVerifierService. Original token count: 114255",
        "| password | string | required |\n| token | `AccessToken` | 2026-01-01 |",
        "| Field | Password |\n|---|---|\n| Shown | no |\n| Length | 12+ |",
        "if not password:\n    raise ValueError(code_404)",
        "Password:\nSorry, try again.",
        "The bug was identified by Valgrind, and identified as a leak.",
        "secret: configService.get<string>('JWT_SECRET'), privateKey: Uint8Array, token: Option<String>",
        "vault login -method=oidc role=admin && vault login $TOKEN && vault login failed",
        "The **password** field is **required**, and `token` is a `string`.",
        "README.md:972:user@localhost:~$ ls",
        "PATH=/usr/bin COMPAT=1 pattern=abc123 dispatch: run2024 pat = re.compile(x)",
        "密码长度至少为8位，密码使用 bcrypt 保存。",
    ],
)
def test_what_only_resembles_a_form_stays(text):
    assert redact(text) == text


def test_no_repeated_trigger_makes_the_time_quadratic():
    """Linear time needs about a second for each. Quadratic time would meet the limit on processor time."""
    units = [
        "password ",
        "password=a<",
        "password,",
        "| password |\n",
        "密码是a1",
        "a:b@",
        "://a:",
        "echo '",
        "curl -u ",
    ]
    program = (
        "import resource, sys; from canvasd.redact import Redactor; resource.setrlimit(resource.RLIMIT_CPU, (60, 60))\n"
        "for unit in sys.argv[1:]: Redactor()(unit * (100_000 // len(unit)))"
    )
    assert subprocess.run([sys.executable, "-c", program, *units, "eyJ", "A1b", " *a", "`a` ", "\\"]).returncode == 0
