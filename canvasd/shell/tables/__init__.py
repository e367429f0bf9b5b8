"""What canvasd knows about particular programs. Each TOML file beside this module explains its own keys."""

from pathlib import Path
from typing import Literal, TypeVar

from msgspec import Struct, toml

from canvasd.model.checks import CheckKind

Names = frozenset[str]
Topic = CheckKind | Literal["any"]


class Checks(Struct, forbid_unknown_fields=True):
    package_managers: Names
    manager_commands: Names
    task_runners: Names
    many_targets: Names
    builds_by_default: Names
    interpreters: Names
    script_suffixes: tuple[str, ...]
    formatters: Names
    check_flags: Names
    idle_flags: Names
    idle_commands: Names
    umbrella_names: Names
    idle_words: Names
    qualifiers: Names
    tools: dict[CheckKind, Names]
    names: dict[CheckKind, Names]
    same_tool: dict[str, str]
    wider_tools: dict[str, Names]


class Arguments(Struct, forbid_unknown_fields=True):
    folder_flags: Names
    narrowing_switches: Names
    credential_endings: tuple[str, ...]
    fillers: Names
    narrowing: dict[str, Names]
    valued: dict[str, Names]
    switches: dict[str, Names]


class Wrapper(Struct, forbid_unknown_fields=True):
    names: Names
    value_flags: Names = frozenset()
    operands: int = 0
    after: Names = frozenset()


class Wrappers(Struct, forbid_unknown_fields=True):
    shells: Names
    aliases: dict[str, str]
    variables: dict[str, str]
    wrapper: list[Wrapper]


class Effects(Struct, forbid_unknown_fields=True):
    has_subcommands: Names
    global_options: Names
    scenery: Names
    searchers: Names
    askers: Names
    readers: Names
    listers: Names
    listing_words: Names
    pass_through: Names
    file_changers: Names
    scratch_folders: tuple[str, ...]
    scratch_suffixes: tuple[str, ...]
    throwaway_folders: Names
    risky: Names
    migrations: Names
    sql_clients: Names
    http_clients: Names
    http_writes: Names
    risky_with: dict[str, Names]


class Summaries(Struct, forbid_unknown_fields=True):
    prefixes: list[str]
    parts: dict[str, str]
    failed: dict[Topic, list[str]]
    symptom: dict[Topic, list[str]]
    passed: dict[Topic, list[str]]


_Table = TypeVar("_Table")


def _load(shape: type[_Table]) -> _Table:
    return toml.decode(Path(__file__).with_name(f"{shape.__name__.lower()}.toml").read_bytes(), type=shape)


CHECKS = _load(Checks)
ARGUMENTS = _load(Arguments)
WRAPPERS = _load(Wrappers)
EFFECTS = _load(Effects)
SUMMARIES = _load(Summaries)
