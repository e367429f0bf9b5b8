"""Fake keys are put together at run time, so that no secret scanner stops at this file."""

import json
import random
import string

import pytest
from hypothesis import given
from hypothesis import strategies as st

from canvasd.redact import Redactor

redact = Redactor()
ALNUM = string.ascii_letters + string.digits


def noise(length, alphabet=ALNUM, seed=0):
    return "".join(random.Random(f"{length} {seed}").choices(alphabet, k=length))


def vendor_keys(seed=0):
    def n(length, alphabet=ALNUM):
        return noise(length, alphabet, seed)

    prefixed = {"sk-": 48, "sk-proj-": 120, "sk-ant-api03-": 95, "ghp_": 36, "gho_": 36, "github_pat_": 82}
    prefixed |= {"glpat-": 20, "AIza": 35, "ya29.": 90, "GOCSPX-": 28, "xoxb-1234567890-": 24, "xapp-1-": 40}
    prefixed |= {"sk_live_": 24, "rk_test_": 24, "whsec_": 32, "npm_": 36, "pypi-AgEI": 150, "hf_": 34, "gsk_": 52}
    prefixed |= {"xai-": 80, "dckr_pat_": 27, "123456789:AA": 33}
    return [prefix + n(length) for prefix, length in prefixed.items()] + [
        "AKIA" + n(16, string.ascii_uppercase + "234567"),
        f"eyJ{n(33)}.eyJ{n(60)}.{n(43)}",
        f"SG.{n(22)}.{n(43)}",
        f"M{n(25)}.{n(6)}.{n(38)}",
    ]


@pytest.mark.parametrize(
    "frame", ["{}", "use {} now.", "請用{}登入", '"{}"', "first\\n{}\\nlast", "x%3D{}", "\x1b[32m{}\x1b[0m", "İ😀 {}"]
)
def test_vendor_keys_go_wherever_they_stand(frame):
    for seed in range(20):
        for key in vendor_keys(seed):
            assert redact(frame.format(key)) == frame.format("[redacted]")


ANY_VALUE = [
    "export DB_PASSWORD=§",
    "PGPASSWORD=§ psql -h db",
    "OPENAI_API_KEY='§'",
    "AWS_SECRET_ACCESS_KEY=§\nAWS_REGION=eu-west-1",
    "SMTP_PASS=§",
    "API_KEY_2=§",
    "SECRET_KEY_BASE=§",
    "db:\n  password: §\n  port: 5432",
    "password: |\n  §\n",
    "- name: DB_PASSWORD\n  value: §",
    '{"name":"API_TOKEN","value":"§"}',
    'client_secret = "§"',
    'api_key: str = "§"',
    "const accessToken = `§`;",
    'token := "§"',
    "'password' => '§',",
    'os.environ["API_KEY"] = "§"',
    "connect(user='app', password='§')",
    "connect(password=§)",
    '{"apiKey": "§", "model": "small"}',
    '{\\"botToken\\":\\"§\\",\\"chat\\":1}',
    '{\\\\\\"password\\\\\\": \\\\\\"§\\\\\\"}',
    "A=1\\nTOKEN=§\\nB=2",
    "<password>§</password>",
    "**Password:** §",
    "Server=db;Password=§;User Id=sa",
    "//registry.example.com/:_authToken=§",
    "deploy --token § --force",
    "deploy --api-key=§",
    "login --password '§'",
    '["--password", "§"]',
    "mysql -u root -p§ shop",
    "sshpass -p § ssh host",
    "docker login -u me -p § example.com",
    "redis-cli -h cache -a § ping",
    "curl -s -u admin:§ https://example.com",
    "curl --user 'admin:§' https://example.com",
    "CREATE USER app IDENTIFIED BY '§';",
    "ALTER ROLE app PASSWORD '§';",
    "curl -H 'Authorization: Bearer §' https://example.com",
    "Authorization: Basic §",
    '{"Authorization": "token §"}',
    "X-Api-Key: §",
    "postgres://app:§@db.example.com:5432/shop",
    "redis://:§@cache",
    "https://example.com/v1?access_token=§&page=2",
    "https://example.com/v1?a=1&key=§",
    "https://example.com/f?sv=1&sig=§",
    "The password is §.",
    "密码：§",
    "密碼是§，請保管",
    "密鑰是 §。",
    "把密码改成「§」吧",
    "數據庫password=§然後重啟",
    "我的token是§謝謝",
    '{"密码": "§"}',
]


@pytest.mark.parametrize("frame", ANY_VALUE)
def test_a_named_value_goes_and_its_name_stays(frame):
    for value in ["hunter2x", "Tr0ub4dor-3", noise(32, "0123456789abcdef"), noise(40)]:
        assert redact(frame.replace("§", value)) == frame.replace("§", "[redacted]")


@pytest.mark.parametrize(
    ("frame", "value"),
    [
        ("password: §", "swordfish"),
        ("password: §", "OpenSesame"),
        ("API key: §", "9f8e7d6c5b4a"),
        ("Authorization: Basic §", "dXNlcjpwYXNz"),
        ('"auth": "§"', "dXNlcjpwYXNzd29yZDEyMw=="),
        ("PASSWORD=§ ./run", "open.sesame"),
        ("PASSWORD=§", "p@$$w0rd!&more"),
        ("password=§", "pässwörd1"),
        ("password=§ next", "1234"),
        ('password = "§"', "correct horse battery staple"),
        ('{"password": "§", "a": 1}', 'a\\"b\\\\'),
        ('{"token": "§"}', noise(5000)),
        ("TOKEN=§ next", noise(5000)),
        ('{"token": "§', noise(30)),
        ("api_key=§", "550e8400-e29b-41d4-a716-446655440000"),
        ("MAPS_KEY=§", noise(32)),
        ("API_KEY_BILLING=§", noise(32)),
        ("aws configure set aws_secret_access_key §", noise(20) + "/" + noise(19)),
        ("mysql://root:§@db/shop", "p@ss:w#rd"),
        ("mysql://root:§@db/shop", "ab/cd+ef"),
        ("https://§@example.com/repo.git", noise(40)),
        ("https://api.telegram.org/bot§/getMe", "123456789:AA" + noise(33)),
        ("https://hooks.slack.com/services/§", "T0000/B0000/" + noise(24)),
        ("https://discord.com/api/webhooks/123456789012345678/§", noise(68)),
        ("https://open.feishu.cn/open-apis/bot/v2/hook/§", noise(36)),
        ("curl -H 'Cookie: §' example.com", "sid=abc123; theme=dark"),
        ("Set-Cookie: §; HttpOnly", "sid=abc123"),
        ("curl -b '§' example.com", "sid=abc123"),
    ],
    ids=lambda text: text[:30],
)
def test_awkward_values_go_whole(frame, value):
    assert redact(frame.replace("§", value)) == frame.replace("§", "[redacted]")


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\\n", "\\\\n", "\\r\\n", "\n    ", "\n  12→"])
@pytest.mark.parametrize("kept", [slice(None), slice(1, None), slice(None, -2)], ids=["whole", "no BEGIN", "no END"])
def test_private_keys_go_even_when_cut(newline, kept):
    body = [noise(64, ALNUM + "+/", seed) for seed in range(5)] + ["Zm9vYg=="]
    lines = [f"-----{edge} RSA PRIVATE" + " KEY-----" for edge in ("BEGIN", "END")]
    key = newline.join([lines[0], *body, lines[1]][kept])

    assert redact(f"Here it is: {key}\nKeep it safe.") == "Here it is: [redacted]\nKeep it safe."


@pytest.mark.parametrize(
    "text",
    [
        "commit 3f786850e387550fdab836ed7e6dc881de23001b, run 550e8400-e29b-41d4-a716-446655440000",
        '{"key": "3f786850e387550fdab836ed7e6dc881de23001b", "sessionKey": "agent:main:main"}',
        'max_tokens=100, "input_tokens": 123456789012, token_count = 4096, token: 512',
        "token = get_token()",
        "password = user_input",
        "export ANTHROPIC_API_KEY=sk-ant-...",
        "self.password = hash_password(password, salt)",
        'api_key = os.environ["API_KEY"]',
        "const apiKey = process.env.API_KEY;",
        "Client(api_key=api_key, token=self.token, password=password)",
        "password: str, token: Optional[str] = None, secret: string;",
        "if password == other: pass",
        'input("Password: ") or print("token: " + token + "!")',
        'curl -H "Authorization: Bearer $TOKEN" -u "$USER:$PASS" example.com',
        "TOKEN=${TOKEN} PASSWORD=$(cat file) API_KEY=<your key> SECRET=... API_KEY=your-key-here",
        "token: ${{ secrets.GITHUB_TOKEN }}",
        "postgres://app:${PASSWORD}@db and http://localhost:3000/@vite/client and git@example.com:a/b.git",
        "Fix the password reset flow. The token is expired, and the secret was rotated.",
        "Password: must be at least eight characters",
        "Use Bearer authentication, or pass the --password flag instead.",
        "docker login --password-stdin && mkdir -p build && docker run -p 8080:80 -u 1000:1000 mysql",
        "PWD=/home/me/project TOKEN_FILE=/run/token PASS: test_login passed=12 author=someone1",
        "src/auth/token.py:120: error, and tests/test_password.py::test_reset_1 failed",
        "task-management-system-overview-2026 and sk-learn-compatible-estimators",
        "The file starts with -----BEGIN PRIVATE" + " KEY----- and then the data.",
        "密码是什么？請重設密碼，然後更新令牌。",
        'credentials: "include", id-token: write',
    ],
)
def test_ordinary_text_stays(text):
    assert redact(text) == text


def test_extra_patterns_replace_their_matches_and_leave_marks_alone():
    custom = Redactor((r"ACME-\d+", "(?i)red", "z*"))

    assert custom("ACME-42 is Red, PASSWORD=hunter2") == "[redacted] is [redacted], PASSWORD=[redacted]"
    assert custom("[redacted] stays") == "[redacted] stays"


def test_json_is_still_json_at_any_depth_of_escaping():
    text = json.dumps({"password": 'a"b\\c d', "next": "kept"})
    for depth in range(3):
        value = redact(text)
        for _ in range(depth + 1):
            value = json.loads(value)
        assert value == {"password": "[redacted]", "next": "kept"}
        text = json.dumps(text)


def test_redacting_twice_changes_nothing_more():
    rng = random.Random(1)
    pieces = [part for frame in ANY_VALUE for part in frame.split("§")] + vendor_keys()
    pieces += [*" \n\"'\\=:@&;.[]中", "hunter2x", "[redacted]", "Cookie: a=", "Bearer "] * 6
    for _ in range(5000):
        once = redact("".join(rng.choices(pieces, k=rng.randint(1, 8))))
        assert redact(once) == once


@given(st.text(), st.sampled_from(vendor_keys()), st.text())
def test_no_surrounding_text_hides_a_key(before, key, after):
    assert key[-12:] not in redact(f"{before} {key} {after}")
