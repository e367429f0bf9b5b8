import re

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import TypeAdapter

from canvasd.model.checks import Check
from canvasd.shell import tables
from canvasd.shell.command import understand
from canvasd.shell.coverage import covers
from canvasd.shell.verdict import judge
from tests.shell.results import passes

CHECKS = {
    "test": """pytest; python3.12 -m unittest discover; tox -e py311; python manage.py test shop; npm test; npm t
        yarn test:unit; pnpm -r test; pnpm vitest run; bun test; npx playwright test; node --test; deno task test
        cargo +nightly test; cargo nextest run; go test -race ./...; ./mvnw -q verify; ./gradlew :app:testDebugUnitTest
        sbt test; dotnet test; bundle exec rspec; bin/rails test; php artisan test; vendor/bin/phpunit; swift test
        xcodebuild -scheme App test; mix test; flutter test; ctest --output-on-failure; make -j4 check; just test
        task test; bazel test //...; scripts/test; bash run_tests.sh; python tests/test_cart.py; .ci/run""",
    "build": """npm run build; npx vite build; cargo build --release; go build ./...; mvn clean package; make -j 8
        ./gradlew assembleDebug; dotnet build; cmake --build build; gcc -o app main.c; docker build -t app .
        docker compose -f ci.yml build; python -m build; swift build; mix compile; ./build.sh""",
    "lint": """ruff check .; ruff format --check; black --check .; npx eslint src; npm run lint:fix; cargo clippy
        go vet ./...; golangci-lint run; rubocop; mix credo; dart analyze; shellcheck a.sh; terraform validate
        npm run format:check; pre-commit run --all-files""",
    "typecheck": "mypy src; uvx ty check; npx tsc --noEmit; npm run type-check; cargo check; phpstan analyse",
    "deploy": """./deploy.sh staging; terraform -chdir=infra apply; kubectl -n shop apply -f k8s/; fly deploy
        helm upgrade --install shop chart; npm run deploy:dev; make deploy; vercel --prod; cap production deploy""",
}


def each(text):
    return [line.strip() for line in text.replace("\n", ";").split(";")]


def only_check(line):
    (check,) = understand(line).checks
    return check


@pytest.mark.parametrize(("kind", "line"), [(kind, line) for kind, lines in CHECKS.items() for line in each(lines)])
def test_checks_of_each_ecosystem(kind, line):
    assert (understand(line).role, only_check(line).kind) == ("check", kind)


@pytest.mark.parametrize(
    "line",
    [
        "uv run --with pytest-cov pytest -xvs ./tests/test_cart.py",
        "cd /home/me/shop && .venv/bin/python -m pytest tests/test_cart.py -q 2>&1 | tail -20",
        "bash -lc 'timeout -k 5 60 pytest --tb short tests/test_cart.py'",
        "(source .venv/bin/activate && CI=1 pytest -n 4 tests/test_cart.py) > /tmp/out.txt",
        "docker compose -f dev.yml exec -T -e A=1 web pytest tests/test_cart.py || true",
        'RUN="poetry run pytest"; FILE=tests/test_cart.py; $RUN "$FILE"',
        "${PYTHON:-python3} -m coverage run -m pytest \\\n  tests/test_cart.py  # once more",
        "if pytest tests/test_cart.py; then echo ok; fi",
        "out=$(pytest tests/test_cart.py 2>&1); echo $out",
        "cat > notes.md <<'EOF'\nit's `make test`\nEOF\npytest tests/test_cart.py",
        "bash <<EOF\npytest tests/test_cart.py\nEOF",
        "cd tests && pytest test_cart.py",
    ],
)
def test_every_spelling_has_one_key(line):
    assert only_check(line).key == "pytest tests/test_cart.py"


def test_different_checks_have_different_keys():
    lines = each(
        """pytest; pytest -k a; pytest -k b; cd api && pytest; npm test; cd web && npm test; npm run test:e2e; go test
        go test ./...; ./deploy.sh staging; ./deploy.sh prod; just deploy staging; just deploy prod; cargo test -p a
        cargo test -p b; make deploy ENV=a; make deploy ENV=b"""
    )
    assert len({only_check(line).key for line in lines}) == len(lines)


@pytest.mark.parametrize(
    "line",
    [
        *each(
            """echo pytest; grep -r pytest .; pip install pytest; pytest --version; which pytest; command -v pytest
            npm install jest; npm ci; pnpm add -D vitest; test -f a; cat deploy.sh; chmod +x deploy.sh; ruff format
            pytest --collect-only; make clean; npm run dev; npm run test:watch; kubectl apply --dry-run=client -f a
            python make_test_data.py; playwright install; mkdir build; cd tests; go mod tidy; # pytest"""
        ),
        "git commit -m 'fix it; pytest && make test pass'",
        "cat > ci.sh <<EOF\npytest\nEOF",
        "python - <<'PY'\nmake test",
        'git commit -m "$(cat <<\'EOF\'\nSay "hi"\n\npytest\nEOF\n)"',
    ],
)
def test_naming_a_checker_is_not_running_it(line):
    assert understand(line).checks == ()


@pytest.mark.parametrize(
    ("line", "role", "stem", "text", "writes"),
    [
        ("cd /x && sed -n 1,9p a.py 2>/dev/null | head", "read", "sed", "sed -n 1,9p a.py | head", ()),
        ("git -C api status && git branch -a", "read", "git status", "git -C api status && git branch -a", ()),
        ("git branch topic", "other", "git branch", "git branch topic", ()),
        ("cd api && sed -i '' s/a/b/ a.py b.py", "edit", "sed", "sed -i '' s/a/b/ a.py b.py", ("api/a.py", "api/b.py")),
        ("cat > a.py <<'EOF'\nx = 1 > 2\nEOF", "edit", "cat", "cat > a.py", ("a.py",)),
        ("echo x | tee -a .env", "edit", "tee", "tee -a .env", (".env",)),
        ("apply_patch <<'P'\n*** Update File: a.rs\nP", "edit", "apply_patch", "apply_patch", ("a.rs",)),
        ("python seed.py > run.log 2>/tmp/err", "other", "python seed.py", "python seed.py", ()),
        ("pytest -q | tee report.txt", "check", "pytest", "pytest", ()),
        ("ruff check && cd api && pytest", "check", "ruff check", "ruff check && pytest (in api)", ()),
        ("git add . && git commit -am 'Fix it\n\nBecause'", "commit", "git commit", "git commit: Fix it", ()),
        (
            'git commit -m "$(cat <<\'EOF\'\nSay "hi"\n\nBody\nEOF\n)"',
            "commit",
            "git commit",
            'git commit: Say "hi"',
            (),
        ),
    ],
)
def test_role_and_label(line, role, stem, text, writes):
    command = understand(line)
    assert (command.role, command.stem, command.text, command.writes) == (role, stem, text, writes)


def test_directory():
    lines = ("ls", "cd /a/b && cd ../c && ls", "git -C api log", "(cd web && ls); pytest")
    assert [understand(line).directory for line in lines] == [None, "/a/c", "api", None]


def test_risk():
    risky = """git push; sudo systemctl restart app; uv run alembic upgrade head; rm -rf data; ./deploy.sh; rm -rf $DIR
        python manage.py migrate; psql -c 'DROP TABLE a'; curl -X POST https://example.com; git reset --hard"""
    safe = """git push --dry-run; rm -rf node_modules /tmp/x; grep migrate a; psql -c 'select 1'; echo git push
        curl -d a localhost:80; systemctl status app; git reset a.py"""
    assert [line for line in each(risky) + each(safe) if understand(line).risky] == each(risky)


SUMMARIES = [
    ("pytest", "\x1b[31m=== 1 failed, 3 passed in 1s ===\x1b[0m", "=== 4 passed, 1 xfailed in 1s ==="),
    ("pytest", "3 passed, 2 errors in 0.1s", "ERROR: retrying\n3 passed in 0.1s"),
    ("python -m unittest", "Ran 3 tests\n\nFAILED (errors=1)", "Ran 3 tests\n\nOK"),
    ("npx jest", "Tests:       1 failed, 2 passed, 3 total", "Tests:       0 failed, 3 passed, 3 total"),
    ("npx mocha", "  9 passing (1s)\n  1 failing", "  10 passing (1s)"),
    ("node --test", "# pass 2\n# fail 1", "ℹ pass 3\nℹ fail 0"),
    ("cargo test", "test result: FAILED. 1 passed; 1 failed", "test result: ok. 2 passed; 0 failed"),
    ("go test ./...", "FAIL\tx/a\t0.1s\nok  \tx/b\t0.1s", "ok  \tx/a\t(cached)"),
    ("mvn test", "[ERROR] Tests run: 3, Failures: 0, Errors: 1", "[INFO] Tests run: 3, Failures: 0, Errors: 0"),
    ("dotnet test", "Failed!  - Failed:     1, Passed: 2", "Passed!  - Failed:     0, Passed: 3"),
    ("rspec", "9 examples, 1 failure", "9 examples, 0 failures"),
    ("rails test", "9 runs, 20 assertions, 0 failures, 1 errors", "9 runs, 20 assertions, 0 failures, 0 errors"),
    ("phpunit", "Tests: 3, Assertions: 4, Failures: 1.", "OK (3 tests, 4 assertions)"),
    ("swift test", "Executed 3 tests, with 1 failure (0 unexpected)", "Executed 3 tests, with 0 failures"),
    ("flutter test", "00:02 +4 -1: Some tests failed.", "00:02 +5: All tests passed!"),
    ("ctest", "50% tests passed, 1 tests failed out of 2", "100% tests passed, 0 tests failed out of 2"),
    ("ruff check --fix", "Found 2 errors (1 fixed, 1 remaining).", "Found 2 errors (2 fixed, 0 remaining)."),
    ("eslint .", "✖ 2 problems (1 error, 1 warning)", "  1:1  warning  x\n✖ 1 problem (0 errors, 1 warning)"),
    ("mypy .", "Found 1 error in 1 file", "Success: no issues found in 3 source files"),
    ("tsc", "a.ts(1,1): error TS2304: Cannot find name", ""),
    ("go build ./...", "./a.go:3:2: undefined: x", ""),
    ("make", "make: *** [all] Error 2", ""),
    ("npm run build", "npm error code 1", "✓ built in 1.2s"),
    ("terraform apply", "│ Error: denied", "Apply complete! Resources: 1 added"),
]


@pytest.mark.parametrize("hide", [" 2>&1 | tail -5", " || true"])
@pytest.mark.parametrize(("line", "bad", "good"), SUMMARIES)
def test_a_summary_counts_where_the_exit_code_is_hidden(line, bad, good, hide):
    command = understand(line + hide)
    failing, passing = judge(command, False, 0, bad), judge(command, False, 0, good)
    assert (failing.failed, passes(failing), passing.failed, passes(passing)) == (True, (False,), False, (True,))


@pytest.mark.parametrize(
    ("line", "exit_code", "output", "failed", "checks"),
    [
        ("grep x a", 1, "", False, ()),
        ("grep x a", 2, "grep: a: No such file", True, ()),
        ("git diff --exit-code", 1, "+a", False, ()),
        ("cd nope && grep x a", 1, "bash: cd: nope: No such file or directory", True, ()),
        ("cat app.log", 0, "3 failed", False, ()),
        ("pytest", 1, "", True, (False,)),
        ("pytest", 0, "1 failed in 1s\n9 passed in 2s", False, (True,)),
        ("./test.sh", 0, "2 failed, 1 passed", True, (False,)),
        ("pytest | grep FAILED", 1, "", False, (None,)),
        ("pytest | grep cart", 1, "", False, (None,)),
        ("pytest | head -3", 0, "collected 9 items", False, (None,)),
        ("pytest > out.txt &", 0, "", False, (None,)),
        ("set -o pipefail; pytest | tail -1", 1, "", True, (False,)),
        ("pytest > out.txt; echo rc=$?", 0, "rc=1", True, (False,)),
        ("pytest > out.txt; echo rc=$?", 0, "rc=0", False, (True,)),
        ("true || pytest", 0, "", False, (None,)),
        ("test -f ok || pytest", 1, "1 failed", True, (False,)),
        ("if [ -d src ]; then ruff check; fi", 0, "", False, (None,)),
        ("if [ -d src ]; then echo no; else pytest; fi", 0, "3 passed", False, (True,)),
        ("case $1 in a) mypy .;; esac", 0, "", False, (None,)),
        ("! pytest", 0, "", False, (None,)),
        ("verify() { pytest; }", 0, "", False, ()),
        ("verify() { pytest; }; verify", 1, "", True, (False,)),
        ("ls | sort | head\nruff check && pytest", 0, "", False, (True, True)),
        ("cd nope && pytest", 1, "bash: cd: nope: No such file or directory", True, (None,)),
        ("ruff check && pytest", 0, "", False, (True, True)),
        ("ruff check && pytest", 1, "Found 1 error.", True, (False, None)),
        ("tsc && pytest", 1, "1 failed", True, (True, False)),
        ("ruff check; pytest", 0, "Found 1 error.\n3 passed", True, (False, True)),
        ("pytest a && pytest b", 1, "3 passed\nFAILED b::t\n1 failed", True, (True, False)),
        ("pytest a; pytest b", 0, "FAILED a::t\n1 failed\n3 passed", True, (False, True)),
        ("make lint test", 2, "All checks passed!\n1 failed\nmake: *** [test] Error 1", True, (True, False)),
        ("pytest && git push", 1, "3 passed\nerror: failed to push", True, (True,)),
        ("go build && ./app", 1, "no config", True, (None,)),
        ("go build && ./app", 1, "Error: no config", True, (None,)),
        ("npm ci && npm test", 1, "npm error code ERESOLVE", True, (None,)),
        ("npm run build; cat app.log", 0, "Error: old trouble", False, (None,)),
    ],
)
def test_verdict(line, exit_code, output, failed, checks):
    verdict = judge(understand(line), exit_code != 0, exit_code, output)
    assert (verdict.failed, passes(verdict)) == (failed, checks)


def test_a_host_that_gives_no_exit_code():
    assert not judge(understand("rg x"), True, None, "Command exited with code 1").failed
    assert judge(understand("rg x"), True, None, "not that one, please").failed
    assert passes(judge(understand("pytest"), True, None, "The user rejected this call")) == (None,)


def test_the_end_of_huge_output_is_read():
    output = "test_a PASSED\n" * 500_000 + "1 failed, 499999 passed"
    assert passes(judge(understand("pytest | cat"), False, 0, output)) == (False,)


@pytest.mark.parametrize(
    ("wide", "narrow"),
    [
        ("pytest", "pytest tests/test_a.py -k x"),
        ("pytest tests/", "pytest tests/test_a.py::test_b"),
        ("go test ./...", "go test ./kv -run TestA"),
        ("ruff check .", "ruff check api"),
        ("pnpm test", "npm test -- cart.test.ts"),
        ("cargo test --workspace", "cargo test -p core"),
        ("mvn verify", "mvn test -Dtest=A"),
    ],
)
def test_a_wider_run_covers_a_narrower_one(wide, narrow):
    assert covers(only_check(wide), only_check(narrow))
    assert not covers(only_check(narrow), only_check(wide))


@pytest.mark.parametrize(
    ("later", "earlier"),
    [
        ("pytest tests/test_a", "pytest tests/test_ab"),
        ("npm run test:unit", "npm run test:e2e"),
        ("npm test", "cd web && npm test"),
        ("./deploy.sh", "./deploy.sh prod"),
        ("go test", "go test ./kv"),
        ("eslint .", "ruff check ."),
    ],
)
def test_another_check_covers_nothing(later, earlier):
    assert not covers(only_check(later), only_check(earlier))


def test_a_check_survives_json():
    check, adapter = only_check("cd app && ./gradlew build --tests A"), TypeAdapter(Check)
    assert adapter.validate_json(adapter.dump_json(check)) == check


PIECES = [
    *each("pytest;npm;run;test;make;git;commit;-m;-C;cd;bash -c;sed -i;uv run;find -exec;yarn workspace;python;rm"),
    *each("&&;||;|;&;(;);$(;';\";`;\\;<<EOF;EOF;>;2>&1;A=$A$A;$A;--;-;echo $?;exit;docker compose -f;\0;<<\00099"),
    *each(
        "git push;gh pr;create;merge;checks;gh api;git init;if;then;fi;for a in;do;done;f() {;};!;case;esac;--filter"
    ),
    *(";", "\n", "1 failed"),
]
SCRIPTS = st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=14).map(" ".join)


@given(SCRIPTS, st.booleans(), st.sampled_from([None, 0, 1, 2]), SCRIPTS)
def test_any_command_is_understood(line, failed, exit_code, output):
    command = understand(line)
    verdict = judge(command, failed, exit_code, output)
    assert len(passes(verdict)) == len(command.checks)
    assert verdict.failed or False not in passes(verdict)
    assert "\n" not in command.text
    assert all(covers(check, check) for check in command.checks)


@pytest.mark.parametrize("piece", [*PIECES, "$((", '"\\', "cd a;", "make test;", "<<A\n", "sudo ", "{\U0010ffff"])
def test_a_huge_command_gives_a_small_result(piece):
    command = understand("git push; npm test " + piece * 20_000)
    assert len(repr(command)) < 50_000
    assert len(passes(judge(command, False, 0, piece * 20_000))) == len(command.checks)


def test_every_pattern_in_the_tables_compiles():
    rows = msgspec.to_builtins([tables.SUMMARIES, tables.SHIPMENTS.branch_lines, tables.SHIPMENTS.kinds])

    def strings(value):
        values = value.values() if isinstance(value, dict) else value
        return [value] if isinstance(value, str) else [text for inner in values for text in strings(inner)]

    unfilled = [text for text in strings(rows) if re.search(r"(?<!\?P)<[A-Z]+>", tables.compiled(text).pattern)]
    assert unfilled == []


def test_a_credential_stays_out_of_a_check():
    assert "hunter2" not in repr(only_check("./deploy.sh --api-token hunter2 staging --password=hunter2"))
