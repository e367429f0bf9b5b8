"""Every key, with its type, its bounds and the words that a new config file says about it."""

import os
import re
from collections.abc import Iterable, Iterator
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any

from msgspec import convert
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field
from pydantic.alias_generators import to_camel

from canvasd.config.paths import DEFAULT_OUTPUT_DIR, checked_output_dir, checked_path, resolve
from canvasd.hosts import HOST_NAMES
from canvasd.model.policy import EvidenceMode, Notify, OutsideBuilder, Policy, TraceMode, TriggerMode, Why

BLOCK = "symbolicCanvas.autoBuild"

_POLICY = Policy()
_NOTIFY = Notify()
_BUILDER = OutsideBuilder(command="")


def fold(word: str) -> str:
    """The same for camelCase, snake_case, kebab-case and spaced spellings."""
    return re.sub(r"[\s_-]", "", word).lower()


def closest(word: str, choices: Iterable[str]) -> str | None:
    """The choice that was probably meant."""
    folded = {fold(choice): choice for choice in choices}
    matches = get_close_matches(fold(word), folded, n=1, cutoff=0.7)
    if not matches and len(fold(word)) >= 4:
        matches = [choice for choice in folded if choice.startswith(fold(word)) or choice.endswith(fold(word))]
    return folded[matches[0]] if matches else None


def _lower(value: object) -> object:
    return value.strip().lower() if isinstance(value, str) else value


def _without_blanks(items: list[str]) -> list[str]:
    return [item.strip() for item in items if item.strip()]


def _utf8(text: str) -> str:
    if "\ufffd" in text:
        raise ValueError("holds characters of an unknown code page; save the file as UTF-8")
    return text


def _regular_expression(pattern: str) -> str:
    # The pattern may spell out the very secret that it hides, so no message repeats it.
    try:
        compiled = re.compile(pattern)
    except (re.error, OverflowError, RecursionError) as error:
        where = f" at character {error.pos + 1}" if isinstance(error, re.error) and error.pos is not None else ""
        cause = re.split("['\"]", getattr(error, "msg", "too large"))[0].strip()
        fix = "to match punctuation, put a backslash before it"
        raise ValueError(f"is not a regular expression ({cause}{where}); {fix}") from error
    if compiled.match(""):
        raise ValueError("matches empty text; make it need at least one character, as with + in place of *")
    return pattern


def _host(name: str) -> str:
    guess = closest(name, HOST_NAMES)
    if guess and fold(guess) == fold(name):
        return guess
    fix = f'did you mean "{guess}"?' if guess else f"use one of {', '.join(HOST_NAMES)}"
    raise ValueError(f"{name[:40]!r} is not a known host; {fix}")


def _program(name: str, config_dir: Path) -> str:
    return str(resolve(name, config_dir)) if "/" in name else name


def _machine(name: str) -> str:
    if not (0 < len(name.strip()) <= 64 and name.isprintable()):
        raise ValueError('is no name; give one line of up to 64 characters, such as "server"')
    return name.strip()


def _command(words: list[str]) -> list[str]:
    if (words and not words[0].strip()) or "\0" in "".join(words):
        raise ValueError('is no command; give the program and then each argument, as in ["apprise", "-t", "canvasd"]')
    return words


def _key(default: object, description: str, **rules: Any) -> Any:
    return Field(default, description=description, **rules)


AnyCase = BeforeValidator(_lower)
Text = Annotated[str, AfterValidator(_utf8)]
PathText = Annotated[Text, AfterValidator(checked_path)]
Words = Annotated[list[Text], Field(max_length=64), AfterValidator(_without_blanks)]


class Table(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, strict=True, frozen=True, extra="forbid")


class AutoBuild(Table):
    enabled: bool = _key(False, "The switch. `canvasd enable` and `canvasd disable` flip it.")
    output_dir: Annotated[Text, AfterValidator(checked_output_dir)] = _key(
        DEFAULT_OUTPUT_DIR, "Where receipts go: under stateDir, or an absolute or ~ path."
    )
    min_messages: int = _key(
        _POLICY.min_messages, "User and assistant messages that a session needs first", ge=1, le=64
    )
    trigger_mode: Annotated[TriggerMode, AnyCase] = _key(
        _POLICY.trigger_mode,
        '"qualified": task boundaries. "complex": also involved work. "always": every successful run.',
    )
    trigger_patterns: Words | None = _key(
        None,
        "Phrases, in any letter case, that replace the built-in boundary detector. Even [] replaces it.",
        examples=[["handoff", "checkpoint"]],
    )
    extra_trigger_patterns: Words = _key([], "Phrases that trigger a receipt beside the detector.")
    exclude: Annotated[list[Text], Field(max_length=256), AfterValidator(_without_blanks)] = _key(
        [], 'No receipts for sessions whose folder, id or key matches a glob, such as "~/private/*".'
    )
    redact_patterns: list[Annotated[Text, AfterValidator(_regular_expression)]] = _key(
        [], "More regular expressions to redact, in single quotes: 'ACME-\\d+'.", max_length=256
    )
    trace_mode: Annotated[TraceMode, AnyCase] = _key(
        _POLICY.trace_mode, '"task": a map of the work. "messages": only the chain of the last messages.'
    )
    max_nodes: int = _key(_POLICY.max_nodes, "Nodes in a map", ge=2, le=200)
    max_label_chars: int = _key(_POLICY.max_label_chars, "Characters in a node's label", ge=40, le=300)
    evidence: Annotated[EvidenceMode, AnyCase] = _key(
        _POLICY.evidence, '"excerpt": keep redacted excerpts. "pointer": only point into the transcript.'
    )
    settle_ms: int = _key(
        _POLICY.settle_ms, "Quiet time that ends a run, where the host marks no end", ge=0, le=3_600_000
    )
    keep_days: int | None = _key(None, "Delete receipts older than this many days", ge=1, le=36_500, examples=[90])
    keep_count: int | None = _key(None, "Keep only this many, the newest", ge=1, examples=[1000])
    command: PathText | None = _key(
        None, "An outside builder to run in place of the built-in one.", examples=["openclaw-mem"]
    )
    command_args: Words = _key([], "Arguments to put before the builder's own.")
    timeout_ms: int = _key(_BUILDER.timeout_ms, "The builder's time for one attempt", ge=200, le=15_000)
    max_buffer_bytes: int = _key(
        _BUILDER.max_buffer_bytes, "The most that the builder may print", ge=65_536, le=2_097_152
    )
    base_dir: str | None = _key(
        None, "Accepted for older settings and ignored: refs lie inside each receipt.", examples=["."]
    )

    def policy(self, config_dir: Path) -> Policy:
        limits = self.timeout_ms, self.max_buffer_bytes
        builder = self.command and OutsideBuilder(_program(self.command, config_dir), tuple(self.command_args), *limits)
        exclude = list(map(os.path.expanduser, self.exclude))
        return convert(self.model_dump() | {"exclude": exclude, "builder": builder}, Policy)

    def warnings(self) -> Iterator[str]:
        if self.base_dir is not None:
            yield f"{BLOCK}.baseDir: is ignored, since refs lie inside each receipt; remove it"
        if self.command is None and self.command_args:
            yield f"{BLOCK}.commandArgs: has no effect without command; set command, or remove it"


class SymbolicCanvas(Table):
    auto_build: AutoBuild = AutoBuild()


class SourceEntry(Table):
    host: Annotated[Text, AfterValidator(_host)]
    path: PathText
    machine: Annotated[Text, AfterValidator(_machine)] | None = None


class Alerts(Table):
    command: Annotated[list[Text], AfterValidator(_command)] = _key(
        [],
        "Run when something needs you, with no shell. The text is on its stdin.",
        examples=[["curl", "-fsS", "--data-binary", "@-", "https://ntfy.example/my-topic"]],
    )
    on: list[Annotated[Why, AnyCase]] = _key(list(_NOTIFY.on), "What is worth an alert.")
    after_seconds: int = _key(_NOTIFY.after_seconds, "How long it must have stood first", ge=0, le=604_800)
    stalled_seconds: int = _key(_NOTIFY.stalled_seconds, "Silence after which a run has stalled", ge=1, le=604_800)

    def notify(self, config_dir: Path) -> Notify:
        command = [*(_program(name, config_dir) for name in self.command[:1]), *self.command[1:]]
        return convert(self.model_dump() | {"command": command}, Notify)


class Settings(Table):
    state_dir: PathText | None = None
    symbolic_canvas: SymbolicCanvas = SymbolicCanvas()
    sources: list[SourceEntry] = []
    notify: Alerts = Alerts()
