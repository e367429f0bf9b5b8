"""Checks that an agent ran, and what its closing message says about the work."""

from dataclasses import dataclass
from typing import Literal

CheckKind = Literal["test", "build", "lint", "typecheck", "deploy"]
ShipmentKind = Literal["commit", "push", "pr", "merge", "deploy", "publish"]
ItemKind = Literal["open", "next", "blocked"]


@dataclass(frozen=True, slots=True)
class Check:
    """One test run, build, lint, type check or deploy. Every string comes from a command, so none is redacted yet."""

    kind: CheckKind
    key: str  # the same for every spelling of the same check
    text: str  # a label, such as "pytest tests/test_cart.py"
    tool: str = ""  # "pytest", "cargo test", "npm run lint"
    scope: tuple[str, ...] = ()  # the paths it ran on, sub-folder included; none means the whole project
    filters: tuple[str, ...] = ()  # whatever else narrows it, such as "-k cart"
    includes: tuple[CheckKind, ...] = ()  # other kinds that it usually runs too, as `gradle build` runs tests


@dataclass(frozen=True, slots=True)
class Claim:
    kind: CheckKind
    quote: str  # the few words that say this kind of check passes


@dataclass(frozen=True, slots=True)
class OpenItem:
    kind: ItemKind
    text: str


@dataclass(frozen=True, slots=True)
class Shipment:
    """Something that was seen to leave the working folder."""

    kind: ShipmentKind
    label: str  # a commit's hash and subject, "PR #212", a release's tag
    url: str | None = None
    ref: str | None = None  # a commit's hash, or a pull request's number
    branch: str | None = None
