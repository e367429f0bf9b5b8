"""Every key, with its type, its bounds and the words that a new config file says about it."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

from msgspec import convert
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field
from pydantic.alias_generators import to_camel

from canvasd.config.paths import DEFAULT_OUTPUT_DIR, checked_output_dir, checked_path, resolve
from canvasd.config.spelling import closest, fold
from canvasd.hosts import HOST_NAMES
from canvasd.model.policy import EvidenceMode, Notify, OutsideBuilder, Policy, TraceMode, TriggerMode, Why

BLOCK = "symbolicCanvas.autoBuild"

_POLICY = Policy()
_NOTIFY = Notify()
_BUILDER = OutsideBuilder(command="")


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
        raise ValueError(
            f"is not a regular expression ({cause}{where}); to match punctuation, put a backslash before it"
        ) from error
    if compiled.match(""):
        raise ValueError("matches empty text; make it need at least one character, as with + in place of *")
    return pattern


def _host(name: str) -> str:
    known = {fold(host): host for host in HOST_NAMES}
    if fold(name) in known:
        return known[fold(name)]
    guess = closest(name, HOST_NAMES)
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


AnyCase = BeforeValidator(_lower)
Text = Annotated[str, AfterValidator(_utf8)]
PathText = Annotated[Text, AfterValidator(checked_path)]
Words = Annotated[list[Text], Field(max_length=64), AfterValidator(_without_blanks)]


class Table(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, strict=True, frozen=True, extra="forbid")


class AutoBuild(Table):
    enabled: bool = Field(default=False, description="The switch. `canvasd enable` and `canvasd disable` flip it.")
    output_dir: Annotated[Text, AfterValidator(checked_output_dir)] = Field(
        default=DEFAULT_OUTPUT_DIR, description="Where receipts go: under stateDir, or an absolute or ~ path."
    )
    min_messages: int = Field(
        default=_POLICY.min_messages, ge=1, le=64, description="User and assistant messages that a session needs first"
    )
    trigger_mode: Annotated[TriggerMode, AnyCase] = Field(
        default=_POLICY.trigger_mode,
        description='"qualified": task boundaries. "complex": also involved work. "always": every successful run.',
    )
    trigger_patterns: Words | None = Field(
        default=None,
        examples=[["handoff", "checkpoint"]],
        description="Phrases, in any letter case, that replace the built-in boundary detector. Even [] replaces it.",
    )
    extra_trigger_patterns: Words = Field(default=[], description="Phrases that trigger a receipt beside the detector.")
    exclude: Annotated[list[Text], Field(max_length=256), AfterValidator(_without_blanks)] = Field(
        default=[],
        description='No receipts for sessions whose folder, id or key matches a glob, such as "~/private/*".',
    )
    redact_patterns: list[Annotated[Text, AfterValidator(_regular_expression)]] = Field(
        default=[], max_length=256, description="More regular expressions to redact, in single quotes: 'ACME-\\d+'."
    )
    trace_mode: Annotated[TraceMode, AnyCase] = Field(
        default=_POLICY.trace_mode,
        description='"task": a map of the work. "messages": only the chain of the last messages.',
    )
    max_nodes: int = Field(default=_POLICY.max_nodes, ge=2, le=200, description="Nodes in a map")
    max_label_chars: int = Field(
        default=_POLICY.max_label_chars, ge=40, le=300, description="Characters in a node's label"
    )
    evidence: Annotated[EvidenceMode, AnyCase] = Field(
        default=_POLICY.evidence,
        description='"excerpt": keep redacted excerpts. "pointer": only point into the transcript.',
    )
    settle_ms: int = Field(
        default=_POLICY.settle_ms,
        ge=0,
        le=3_600_000,
        description="Quiet time that ends a run, where the host marks no end",
    )
    keep_days: int | None = Field(
        default=None, ge=1, le=36_500, examples=[90], description="Delete receipts older than this many days"
    )
    keep_count: int | None = Field(default=None, ge=1, examples=[1000], description="Keep only this many, the newest")
    command: PathText | None = Field(
        default=None, examples=["openclaw-mem"], description="An outside builder to run in place of the built-in one."
    )
    command_args: Words = Field(default=[], description="Arguments to put before the builder's own.")
    timeout_ms: int = Field(
        default=_BUILDER.timeout_ms, ge=200, le=15_000, description="The builder's time for one attempt"
    )
    max_buffer_bytes: int = Field(
        default=_BUILDER.max_buffer_bytes, ge=65_536, le=2_097_152, description="The most that the builder may print"
    )
    base_dir: str | None = Field(
        default=None,
        examples=["."],
        description="Accepted for older settings and ignored: refs lie inside each receipt.",
    )

    def policy(self, config_dir: Path) -> Policy:
        builder = self.command and OutsideBuilder(
            _program(self.command, config_dir), tuple(self.command_args), self.timeout_ms, self.max_buffer_bytes
        )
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
    command: Annotated[list[Text], AfterValidator(_command)] = Field(
        default=[],
        examples=[["curl", "-fsS", "--data-binary", "@-", "https://ntfy.example/my-topic"]],
        description="Run when something needs you, with no shell. The text is on its stdin.",
    )
    on: list[Annotated[Why, AnyCase]] = Field(default=list(_NOTIFY.on), description="What is worth an alert.")
    after_seconds: int = Field(
        default=_NOTIFY.after_seconds, ge=0, le=604_800, description="How long it must have stood first"
    )
    stalled_seconds: int = Field(
        default=_NOTIFY.stalled_seconds, ge=1, le=604_800, description="Silence after which a run has stalled"
    )

    def notify(self, config_dir: Path) -> Notify:
        command = [*(_program(name, config_dir) for name in self.command[:1]), *self.command[1:]]
        return convert(self.model_dump() | {"command": command}, Notify)


class Settings(Table):
    state_dir: PathText | None = None
    symbolic_canvas: SymbolicCanvas = SymbolicCanvas()
    sources: list[SourceEntry] = []
    notify: Alerts = Alerts()
