"""What an agent ran, shipped and did."""

from dataclasses import dataclass
from typing import Literal

from msgspec import Struct

CheckKind = Literal["test", "build", "lint", "typecheck", "deploy", "ci"]
ShipmentKind = Literal["commit", "push", "pr", "merge", "deploy", "publish"]
DeedKind = Literal["message", "schedule", "record", "system"]


@dataclass(frozen=True, slots=True)
class Check:
    """One test run, build, lint, type check, deploy or look at CI. Its paths are relative to the task's root."""

    kind: CheckKind
    key: str  # the same for every spelling of the same check
    text: str  # a label, such as "pytest tests/test_cart.py"
    tool: str = ""  # "pytest", "cargo test", "npm run lint"
    scope: tuple[str, ...] = ()  # the paths it ran on, sub-folder included; none means the whole project
    filters: tuple[str, ...] = ()  # whatever else narrows it, such as "-k cart"
    includes: tuple[CheckKind, ...] = ()  # other kinds that it usually runs too, as `gradle build` runs tests
    folder: str = ""  # where it ran; "@web" is the folder of the workspace's package `web`
    suite: str | None = None  # of a script or target: what its name says beyond its kind, as "e2e" in `test:e2e`
    ran: tuple["Check", ...] = ()  # of a script or target: the checks that its output showed it to run
    failed_files: tuple[str, ...] = ()  # what its output blamed, if it failed
    failed_tests: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Shipment:
    """Something that was seen to leave the working folder."""

    kind: ShipmentKind
    label: str  # a commit's hash and subject, "PR #212", a branch, a release's tag
    url: str | None = None
    ref: str | None = None  # a commit's hash, or a pull request's number
    branch: str | None = None
    title: str = ""  # a commit's subject, or a pull request's title


class Deed(Struct, frozen=True):
    """Something done in the world, other than a shipment."""

    kind: DeedKind
    label: str  # what was done, with the recipient and the subject where the call gives them


class Routine(Struct, frozen=True):
    """A scheduled job."""

    id: str  # the same in all of its runs
    name: str


class PullRequest(Struct, frozen=True):
    """One that a command names."""

    number: str
    worked_on: bool  # and not only looked at
    repository: str  # its name, if the command gives one
