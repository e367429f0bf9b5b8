"""What canvasd knows about particular programs. Each TOML file beside this module explains its own keys."""

import re
from functools import cache
from pathlib import Path
from typing import Literal, TypeVar

from msgspec import Struct, toml

from canvasd.model.checks import CheckKind, DeedKind, ShipmentKind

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
    check_flags: dict[str, Names]
    silent: Names
    idle_flags: Names
    idle_commands: Names
    umbrella_names: Names
    idle_words: Names
    qualifiers: Names
    tools: dict[CheckKind, Names]
    names: dict[CheckKind, Names]
    neutral_words: Names
    separate_suites: Names
    node_tools: Names
    compile_first: Names
    idle_tools: dict[str, Names]
    same_tool: dict[str, str]
    wider_tools: dict[str, Names]


class Arguments(Struct, forbid_unknown_fields=True):
    folder_flags: Names
    package_flags: Names
    naming_flags: Names
    excluding_flags: Names
    narrowing_switches: Names
    widening_flags: Names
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
    chores: Names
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
    probes: Names
    asked_by_verb: Names
    conflict_makers: Names
    risky: Names
    migrations: Names
    sql_clients: Names
    risky_with: dict[str, Names]


class Summaries(Struct, forbid_unknown_fields=True):
    prefixes: list[str]
    parts: dict[str, str]
    signs: dict[str, dict[Topic, list[str]]]
    timeouts: list[str]
    reasons: dict[Topic, list[str]]
    echoes: list[str]
    blame: list[str]
    ci: dict[Literal["green", "void", "failed", "pending", "unsure", "passed"], list[str]]


class Shipping(Struct, forbid_unknown_fields=True):
    commands: Names
    connectors: list[str]
    done: list[str]
    failed: list[str]
    traces: list[str] = []
    idle: list[str] = []
    queued: list[str] = []
    reported: list[str] = []


class Shipments(Struct, forbid_unknown_fields=True):
    ci_commands: Names
    pull_request_work: Names
    pull_request_looks: Names
    branch_lines: list[str]
    idle_flags: dict[str, Names]
    commit_list: str
    commit_entry: str
    parts: dict[str, str]
    kinds: dict[ShipmentKind, Shipping]


class Deeds(Struct, forbid_unknown_fields=True):
    looks: Names
    nounlike: Names
    changes: Names
    clients: Names
    local: Names
    local_programs: Names
    reaching: Names
    idle_flags: Names
    recipient: list[str]
    subject: list[str]
    http_clients: Names
    data_flags: tuple[str, ...]
    local_hosts: str
    queries: str
    messages: str
    traces: str
    refusals: str
    verbs: dict[DeedKind, Names]
    nouns: dict[DeedKind, Names]
    commands: dict[DeedKind, list[str]]


_Table = TypeVar("_Table")


def _load(shape: type[_Table]) -> _Table:
    return toml.decode(Path(__file__).with_name(f"{shape.__name__.lower()}.toml").read_bytes(), type=shape)


CHECKS = _load(Checks)
ARGUMENTS = _load(Arguments)
WRAPPERS = _load(Wrappers)
EFFECTS = _load(Effects)
SUMMARIES = _load(Summaries)
SHIPMENTS = _load(Shipments)
DEEDS = _load(Deeds)


@cache
def compiled(pattern: str) -> re.Pattern[str]:
    """A table's pattern, with its named parts filled in."""
    for name, part in (SUMMARIES.parts | SHIPMENTS.parts).items():
        pattern = pattern.replace(f"<{name}>", part)
    return re.compile(pattern, re.MULTILINE)


def shows(text: str, patterns: list[str]) -> bool:
    return any(compiled(pattern).search(text) for pattern in patterns)
