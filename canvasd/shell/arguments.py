"""Sort a checker's arguments into what it runs on, what narrows it, and noise."""

from typing import NamedTuple

MAX_ARGUMENTS = 64


def _flags(names: str) -> frozenset[str]:
    return frozenset(names.split())


_NARROWING = _flags(
    "--filter --grep --testNamePattern --testPathPattern --testPathPatterns --test-name-pattern --project --package "
    "--workspace --ignore --deselect --exclude --tests --tag --tags --only --spec --select --example --shard --bin "
    "--test --target --env --stage --namespace --context --app --filename --file --scope --group --testsuite"
)
_NARROWING_BY_PROGRAM = {
    "pytest": _flags("-k -m"),
    "unittest": _flags("-k -s -p"),
    "go": _flags("-run -skip -tags"),
    "cargo": _flags("-p --manifest-path"),
    "ctest": _flags("-R -E -L"),
    "tox": _flags("-e"),
    "nox": _flags("-s"),
    "rspec": _flags("-e -t"),
    "mvn": _flags("-pl -Dtest -Dit.test"),
    "gradle": _flags("-x -p"),
    "xcodebuild": _flags("-scheme"),
    "docker": _flags("-f"),
    "kubectl": _flags("-f -k -n"),
    "helm": _flags("-n"),
    "terraform": _flags("-target -chdir"),
    **dict.fromkeys(("tsc", "tsgo", "vue-tsc", "mypy"), _flags("-p")),
    **dict.fromkeys(("jest", "vitest", "mocha", "playwright", "bun", "yarn"), _flags("-t -g -k")),
    "npm": _flags("-t -g -k -w"),
    "pnpm": _flags("-t -g -k -F"),
}
_NARROWING_SWITCHES = _flags("--lib --doc --bins -short --prod -DskipTests --onlyChanged --changed")
_TAKES_A_VALUE = _flags(
    "-c -o -n -j -p -W -D -A -I -L -X --config --config-file --tb --maxfail --timeout --reporter --format --color "
    "--output --output-format --out-dir --outDir --cov-report --junitxml --rootdir --features --jobs --ext --import "
    "--loader --require --cache-dir --configuration --verbosity --logger --platform --build-arg --test-dir --values "
    "--set -count -timeout -coverprofile -ldflags -destination -configuration -sdk -project -workspace -var -var-file"
)
_TAKES_A_VALUE_BY_PROGRAM = {"docker": _flags("-t --tag"), "helm": _flags("-f"), "make": _flags("-f")}
# Left in a label without its flag, a credential would no longer be recognised as one.
_CREDENTIALS = ("token", "password", "secret", "key", "auth")
_FILLER = _flags("run discover analyse analyze")
_NONE: frozenset[str] = frozenset()


class Arguments(NamedTuple):
    operands: list[str]
    filters: list[str]


def sort_arguments(program: str, words: list[str]) -> Arguments:
    narrowing = _NARROWING_BY_PROGRAM.get(program, _NONE)
    valued = _TAKES_A_VALUE_BY_PROGRAM.get(program, _NONE)
    operands: list[str] = []
    filters: list[str] = []
    rest = iter(words[:MAX_ARGUMENTS])
    for word in rest:
        if not word.startswith("-"):
            if word and not word.isdigit() and (operands or word not in _FILLER):
                operands.append(word)
            continue
        flag, equals, value = word.partition("=")
        if flag in valued or flag.endswith(_CREDENTIALS):
            value = value if equals else next(rest, "")
        elif flag == "--workspace" and program == "cargo":
            continue  # here it widens, and takes no value
        elif flag in narrowing or flag in _NARROWING:
            filters.append(f"{flag} {value if equals else next(rest, '')}".strip())
        elif flag in _NARROWING_SWITCHES or flag.startswith("-only-testing"):
            filters.append(word)
        elif flag in _TAKES_A_VALUE and not equals and (program, flag) not in (("mvn", "-o"), ("mvn", "-X")):
            next(rest, "")
    return Arguments(operands, filters)
