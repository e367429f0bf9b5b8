"""Recognise the checks in one step."""

import re
from dataclasses import replace

from canvasd.model.checks import Check, CheckKind
from canvasd.shell.arguments import is_dry_run, quoted, sort_arguments, without_credentials
from canvasd.shell.places import Place, join
from canvasd.shell.steps import Step
from canvasd.shell.tables import ARGUMENTS, CHECKS, EFFECTS
from canvasd.shell.wrappers import after_options, peel

MAX_TEXT = 300

RUNNERS = CHECKS.package_managers | CHECKS.task_runners

_KINDS = {tool: kind for kind, tools in CHECKS.tools.items() for tool in tools}
_PROGRAMS = frozenset(tool.split()[0] for tool in _KINDS)
_KIND_OF_WORD = {word: kind for kind, words in CHECKS.names.items() for word in words}
_SHOWN_AS_TYPED = CHECKS.package_managers | {"mise", "turbo", "nx"}
_NAME_PART = re.compile(r"[A-Z]?[a-z0-9]+|[A-Z]+")
_SKIPS_TESTS = ("-DskipTests", "-Dmaven.test.skip", "-x test", "--exclude-task test")
_ALL_KINDS: tuple[CheckKind, ...] = ("test", "lint", "typecheck", "build")


def checks_in(step: Step, place: Place) -> list[Check]:
    words = [place.relative(word, step.directory) for word in step.words]
    folder = place.folder(step.directory)
    checks = _recognise(step.program, words, folder)
    if len(checks) == 1 and step.program in _SHOWN_AS_TYPED:
        typed = " ".join(map(quoted, without_credentials(words)))[:MAX_TEXT]
        return [replace(checks[0], text=" ".join(typed.split()) + f" (in {folder})" * bool(folder))]
    return checks


def formats(step: Step) -> bool:
    """Whether a step that is no check rewrites files as a formatter's check would have them."""
    names = {" ".join([step.program, *step.words[1:length]]) for length in (1, 2)}
    named = any(word.partition(":")[0] in ("fmt", "format") for word in step.words[1:4])
    return not names.isdisjoint(CHECKS.formatters) or (step.program in RUNNERS and named)


def _recognise(program: str, words: list[str], folder: str) -> list[Check]:
    if not words or not CHECKS.idle_flags.isdisjoint(words):
        return []
    arguments = [word for word in words[1:] if not word.startswith("+")] if program == "cargo" else words[1:]
    if program in RUNNERS or program == "go":
        arguments, folder = _without_folder(program, arguments, folder)
    if program in _PROGRAMS and (known := _known_tool(program, arguments, folder)) is not None:
        return known
    if program in RUNNERS or (program == "deno" and arguments[:1] == ["task"]):
        return _runner(program, arguments, folder)
    if program == "cmake" and "--build" in arguments:
        return [_check("build", "cmake --build", folder, [], sort_arguments(program, arguments)[1])]
    if program == "vercel" and arguments[:1] == ["--prod"]:
        return [_check("deploy", "vercel deploy", folder, [], ["--prod"])]
    if program in CHECKS.interpreters:
        return _interpreted(program, arguments, folder)
    return [] if program in _PROGRAMS else _script(words, folder)


def _without_folder(program: str, arguments: list[str], folder: str) -> tuple[list[str], str]:
    """Take `-C web`, `--prefix=web` or `--filter web` out of the arguments, and go there."""
    if program == "yarn" and arguments[:1] == ["workspace"]:
        arguments = ["--workspace", *arguments[1:]]
    chooses_package = program in ("npm", "pnpm", "yarn", "bun", "turbo")
    for at, word in enumerate(_before_dashes(arguments)):
        flag, equals, value = word.partition("=")
        value, *rest = [value, *arguments[at + 1 :]] if equals else arguments[at + 1 :] or [""]
        if flag in ARGUMENTS.folder_flags:
            return arguments[:at] + rest, join(folder, value)
        if chooses_package and flag in ARGUMENTS.package_flags and (program, flag) != ("pnpm", "-w"):
            return arguments[:at] + rest, "@" + value.strip("./").rpartition("/")[2]
    return arguments, folder


def _known_tool(program: str, arguments: list[str], folder: str) -> list[Check] | None:
    start = len(arguments) - len(after_options(arguments, EFFECTS.global_options))
    for length in (2, 1, 0):
        tool = " ".join([program, *arguments[start : start + length]])
        if tool in _KINDS:
            break
    else:
        return None
    kind = _KINDS[tool]
    operands, filters = sort_arguments(program, arguments[:start] + arguments[start + length :])
    idle = CHECKS.idle_commands.union(CHECKS.idle_tools.get(tool, ()))
    if tool in ("tsc", "tsgo", "vue-tsc"):
        folder, filters = _project_folder(folder, filters)
    if tool in CHECKS.formatters:
        checking = CHECKS.check_flags["any"].union(CHECKS.check_flags.get(tool, ()))
        if checking.isdisjoint(arguments) or not {"--write", "--fix", "-w"}.isdisjoint(arguments):
            return []
    elif is_dry_run(arguments) or arguments == ["-V"] or not idle.isdisjoint(operands[:1] or arguments):
        return []
    includes: tuple[CheckKind, ...] = ("build",) if tool in ("tsc", "tsgo") and "--noEmit" not in arguments else ()
    return [_check(kind, CHECKS.same_tool.get(tool, tool), folder, operands, filters, includes)]


def _project_folder(folder: str, filters: list[str]) -> tuple[str, list[str]]:
    """`tsc -p web/tsconfig.json` is `tsc` in `web`."""
    project = next((text.partition(" ")[2] for text in filters if text.startswith(("-p ", "--project "))), "")
    directory, _, name = project.rpartition("/") if project.endswith(".json") else (project, "", "")
    return join(folder, directory), [f"-p {name}"] * (name not in ("", "tsconfig.json"))


def _runner(program: str, arguments: list[str], folder: str) -> list[Check]:
    """`npm run lint`, `make test`, `gradle build`: only the name says what runs."""
    if is_dry_run(arguments) or (program == "make" and "-n" in arguments):
        return []
    names, filters = sort_arguments(program, arguments)
    if program in CHECKS.package_managers or program == "deno":
        return _package_script(program, arguments, names, filters, folder)
    filters += [name for name in names if "=" in name and not name.startswith(("V=", "VERBOSE="))]
    names = [name for name in names if "=" not in name]
    if program in CHECKS.builds_by_default and names in ([], ["all"], ["clean", "all"]):
        return [_check("build", program, folder, [], filters, name="build")]
    many = program in CHECKS.many_targets
    targets = [name for name in names if many or name in _before_dashes(arguments)][:8]
    found = [(name, *meaning) for name in targets if (meaning := _target(program, name, filters))]
    # `just deploy staging`, `just test a.py`
    operands = [name for name in names if name != found[0][0]] if len(found) == 1 and not many else []
    return [_check(kind, f"{program} {name}", folder, operands, filters, more, name) for name, kind, more in found]


def _before_dashes(arguments: list[str]) -> list[str]:
    return arguments[: arguments.index("--")] if "--" in arguments else arguments


def _target(program: str, name: str, filters: list[str]) -> tuple[CheckKind, tuple[CheckKind, ...]] | None:
    if program in ("mvn", "gradle") and name.rpartition(":")[2] in ("package", "install", "build", "jar", "bootJar"):
        return "build", () if any(text.startswith(_SKIPS_TESTS) for text in filters) else ("test",)
    if _is_umbrella(name):
        return "test", _ALL_KINDS[1:]
    kind = _kind_of_name(name)
    return (kind, ()) if kind else None


def _package_script(program: str, arguments: list[str], names: list[str], filters: list[str], at: str) -> list[Check]:
    if names and names[0] in ("run-script", "task", "exec"):
        names = names[1:]
    if not names or (names[0] in CHECKS.manager_commands and "run" not in arguments):
        return []
    name = "test" if names[0] == "t" else names[0]
    if program != "npm" and name in _PROGRAMS and name in arguments:  # `pnpm vitest run`
        return _recognise(*peel(arguments[arguments.index(name) :]), at)
    kind = _kind_of_name(name)
    if kind is None and not _is_umbrella(name):
        return []
    includes = () if kind else tuple(other for other in _ALL_KINDS if other != "lint")
    verb = "task " if program == "deno" else "run " if program in ("npm", "bun") and name != "test" else ""
    tool = f"{'composer' if program == 'composer' else 'npm'} run {name}"
    return [_check(kind or "lint", tool, at, names[1:], filters, includes, name, label=f"{program} {verb}{name}")]


def _interpreted(program: str, arguments: list[str], folder: str) -> list[Check]:
    if "--test" in arguments and program in ("node", "tsx"):
        rest = [word for word in arguments if word != "--test"]
        return [_check("test", "node --test", folder, *sort_arguments(program, rest))]
    for at, word in enumerate(arguments[:4]):
        if word in ("-c", "-e", "-p", "-r", "-n", "-", "--eval", "--check"):
            break
        if not word.startswith("-"):
            name = word.rpartition("/")[2]
            if name in ("manage.py", "setup.py"):
                return _known_tool(name, arguments[at + 1 :], folder) or []
            return _script(arguments[at:], folder)
    return []


def _script(words: list[str], folder: str) -> list[Check]:
    """A project's own script, such as `./deploy.sh` or `scripts/test`."""
    path = words[0]
    name = path.rpartition("/")[2]
    if path.startswith(("/tmp/", "/usr/", "/bin/")) or not ("/" in path or name.endswith(CHECKS.script_suffixes)):
        return []
    name = name.rpartition(".")[0] if name.endswith(CHECKS.script_suffixes) else name
    umbrella = _is_umbrella(name) or path.endswith("ci/run")
    kind = "test" if umbrella else _kind_of_name(name)
    if kind is None or is_dry_run(words):
        return []
    operands, filters = sort_arguments("", words[1:])
    includes = _ALL_KINDS[1:] if umbrella else ()
    return [_check(kind, join("", path), folder, operands, filters, includes, name, label=path)]


def _kind_of_name(name: str) -> CheckKind | None:
    """What a script or target called `test:unit`, `run_tests` or `assembleDebug` does."""
    parts = _parts(name)
    if "check" in parts and not {"type", "format", "fmt"}.isdisjoint(parts):
        return "typecheck" if "type" in parts else "lint"
    first = next((at for at, part in enumerate(parts) if part in _KIND_OF_WORD), None)
    if first is None:
        return None
    kind = _KIND_OF_WORD[parts[first]]
    if kind == "build" and "deploy" in parts:
        return "deploy"
    return kind if CHECKS.idle_words.isdisjoint({*parts[:first], *(set(parts[first:]) - CHECKS.qualifiers)}) else None


def _parts(name: str) -> list[str]:
    return [part.lower() for part in _NAME_PART.findall(name[:80])]


def _is_umbrella(name: str) -> bool:
    return name.partition(":")[0] in CHECKS.umbrella_names


def _check(
    kind: CheckKind,
    tool: str,
    folder: str,
    operands: list[str],
    filters: list[str],
    includes: tuple[CheckKind, ...] = (),
    name: str = "",
    label: str = "",
) -> Check:
    """A script or target has a `name`, which is what the project calls it."""
    shown = "python3 -m unittest" if tool == "unittest" else label or tool  # it has no command of its own
    text = " ".join(" ".join([shown, *map(quoted, operands), *filters])[:MAX_TEXT].split())
    if folder:
        text += f" (in {folder.removeprefix('@')})"
    if tool.startswith("go "):  # Go runs one package, unless the path ends in dots
        operands = [path if path.endswith("...") else f"{path}/*" for path in operands or ["."]]
    paths = {join(folder, path.removesuffix("...")) for path in operands} or {folder}
    scope = () if "" in paths else tuple(sorted(paths))
    narrowed = tuple(sorted(text[:MAX_TEXT] for text in filters))
    suite = " ".join(part for part in _parts(name) if part not in CHECKS.neutral_words) if name else None
    return Check(kind, " ".join([tool, *scope, *narrowed]), text, tool, scope, narrowed, includes, folder, suite)
