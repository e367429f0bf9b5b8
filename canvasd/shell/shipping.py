"""What a command, a connector or a subagent was seen to ship. `tables/shipments.toml` has the patterns."""

import re
from dataclasses import dataclass, replace
from typing import Literal

from canvasd.model.checks import Shipment, ShipmentKind
from canvasd.shell import forge
from canvasd.shell.arguments import is_dry_run
from canvasd.shell.checks import MAX_TEXT
from canvasd.shell.steps import Step
from canvasd.shell.tables import SHIPMENTS, compiled, shows
from canvasd.shell.wiring import Seen, Wiring

# `idle`: there was nothing to do. `pending`: it may yet happen, or nothing shows whether it did.
Fate = Literal["done", "failed", "idle", "pending"]

MAX_SHOWN = 20

_KINDS = {name: kind for kind, table in SHIPMENTS.kinds.items() for name in table.commands}
_FETCHERS = frozenset({"git fetch", "git pull", "git remote"})
_LISTS_CHANGES = _FETCHERS | {"git checkout", "git diff", "git log", "git merge", "git show", "git stash", "git switch"}
_FETCHED = re.compile(r"(?m)^From .*(?:\n [ +*=!t-] .*)*")
_PUSHED = re.compile(r"(?m)^To .*(?:\n(?: [ +*=!-] |[ +*=!-]\t).*)*")
_MERGE_METHOD = re.compile(r"--(?:merge|squash|rebase|admin)|-d?[msr]d?")
_LOGGED_COMMIT = re.compile(r"(?m)^([0-9a-f]{7,40}) (?:\([^)\n]{0,200}\) )?(.*)")
# A connector's subject is its title, or else `key=value key=value`.
_CONNECTOR_TITLE = re.compile(r"(?:^(?!\w+=)|\b(?:title|message|tag_name)=)(.+?)(?= \w+=|$)")


@dataclass(frozen=True, slots=True)
class Attempt:
    """A step that tries to ship something."""

    plan: Shipment  # what the command alone says of it; the label is a subject, a title or a tag
    text: str
    deferred: bool = False  # its exit code shows only that it was asked for
    amends: bool = False

    def came_to(self, fate: Fate, shown: Shipment) -> "Shipped":
        return Shipped(_completed(shown, self.plan), fate, self.text, self.amends)


@dataclass(frozen=True, slots=True)
class Shipped:
    shipment: Shipment
    fate: Fate = "done"
    text: str = ""  # the step that tried
    amends: bool = False  # a commit that replaces the one before


def attempt_in(step: Step) -> Attempt | None:
    words, name = step.words, forge.name_among(step, _KINDS)
    kind = _KINDS[name] if name else _kind_of_api_call(step)
    if kind is None or is_dry_run(words):
        return None
    idle = SHIPMENTS.idle_flags["any"].union(SHIPMENTS.idle_flags.get(name or "", ()))
    if not idle.isdisjoint(words) or (kind == "push" and any(word.startswith(":") for word in words)):
        return None
    operands = [word for word in words[len((name or "").split()) :] if not word.startswith("-")]
    plan = Shipment(kind, "")
    if kind == "commit":
        plan = Shipment(kind, _subject(step))
    elif kind == "pr":
        title = _value(words, "--title", "-t") or next((word[6:] for word in words if word.startswith("title=")), "")
        plan = Shipment(kind, title, branch=_value(words, "--head", "-H") or None)
    elif kind == "merge":
        plan = Shipment(kind, "", ref=forge.number_in(step))
    elif kind == "publish":
        plan = Shipment(kind, " ".join([name or "", *operands[:1]]))
    # Without a terminal, gh merges with no method only into a queue. glab waits for CI unless it is told not to.
    deferred = "--auto" in words or (name == "gh pr merge" and not any(map(_MERGE_METHOD.fullmatch, words)))
    deferred |= name == "glab mr merge" and not any(word.endswith(("-merge=false", "succeeds=false")) for word in words)
    deferred |= step.program == "curl" or "--skip" in words  # these exit 0 whatever comes of it
    text = step.text.partition("\n")[0]
    if name and plan.label and kind in ("commit", "pr"):  # without the rest of the message
        text = f'{name} {"-m" if kind == "commit" else "--title"} "{plan.label}"'
    return Attempt(plan, " ".join(text[:MAX_TEXT].split()), deferred, "--amend" in words)


def fates(
    attempts: tuple[Attempt, ...], wiring: tuple[Wiring, ...], stems: tuple[str, ...], seen: Seen
) -> list[Shipped]:
    """`stems` are those of all the command's steps."""
    found: list[Shipped] = []
    stopped = 0  # how many of the coming attempts never ran
    for index, (attempt, wired) in enumerate(zip(attempts, wiring, strict=True)):
        if stopped:
            stopped -= 1
            continue
        kind, text = attempt.plan.kind, seen.text
        if kind == "push" and not _FETCHERS.isdisjoint(stems):  # a fetch lists its refs just as a push does
            text = "\n".join(_PUSHED.findall(text))
        shown = shown_in(text, kind)
        if shown and not (kind in ("pr", "merge") and shows(text, SHIPMENTS.kinds[kind].idle)):
            peers = [other for other in attempts if other.plan.kind == kind]
            mine = shown if len(peers) == 1 or len(peers) != len(shown) else [shown[peers.index(attempt)]]
            found += [attempt.came_to("done", shipment) for shipment in mine]
            if kind == "push" and attempt is peers[-1] and "rejected]" in "".join(_PUSHED.findall(text)[-1:]):
                found.append(attempt.came_to("failed", attempt.plan))  # one of its refs went, and another did not
            continue
        gated = attempts[index + 1 : index + 1 + wired.gates]
        passed_on = any(later.plan.kind != kind and _has_spoken(later.plan.kind, seen.text) for later in gated)
        logged = _logged(attempt.plan, seen.text)
        fate = _fate(attempt, wired, seen, passed_on or wired.exited_well(seen))
        if fate in ("pending", "idle") and _left_a_trace(attempt, logged, wired, stems, seen):
            fate = "done"
        found.append(attempt.came_to(fate, logged))
        if fate == "failed" or (fate == "idle" and kind == "commit"):
            stopped, seen = wired.gates, replace(seen, failed=seen.failed and None)
    return found


def shown_in(text: str, kind: ShipmentKind) -> list[Shipment]:
    """What the tools' own lines show. Only a commit's and a push's are telling wherever they stand."""
    return _found(_FETCHED.sub("", text) if kind == "push" else text, kind, SHIPMENTS.kinds[kind].done)


def shown_by_script(text: str) -> list[Shipped]:
    kinds: tuple[ShipmentKind, ...] = ("commit", "push")
    return [Shipped(_completed(shipment)) for kind in kinds for shipment in shown_in(text, kind)]


def reported_in(report: str) -> list[Shipped]:
    """What a subagent's report says that it shipped."""
    found = [one for kind, table in SHIPMENTS.kinds.items() for one in _found(report, kind, table.reported)]
    for listed in compiled(SHIPMENTS.commit_list).findall(report)[:1]:
        found += _found(listed, "commit", [SHIPMENTS.commit_entry])
    return [Shipped(_completed(shipment)) for shipment in found] + shown_by_script(report)


def connector_plan(name: str, arguments: str) -> Shipment | None:
    """What a tool with this name tries to ship."""
    arguments = arguments.removeprefix(name).lstrip()
    name = re.sub(r"(?<=[a-z])(?=[A-Z])|[-. ]", "_", name).lower()
    for kind, table in SHIPMENTS.kinds.items():
        if shows(name, table.connectors):
            title = _CONNECTOR_TITLE.search(arguments)
            number = re.search(r"(?i)\b\w*(?:number|iid)=(\d{1,9})\b", arguments)
            return Shipment(kind, title[1] if title and kind != "merge" else "", ref=number[1] if number else None)
    return None


def connector_fate(plan: Shipment, name: str, text: str, failed: bool) -> Shipped:
    if failed or (plan.kind == "merge" and shows(text, SHIPMENTS.kinds["merge"].failed)):
        return Shipped(_completed(plan), "failed", name)
    fate: Fate = "pending" if is_queued(text, plan.kind) else "done"
    return Shipped(_completed(next(iter(shown_in(text, plan.kind)), plan), plan), fate, name)


def _fate(attempt: Attempt, wired: Wiring, seen: Seen, exited_well: bool | None) -> Fate:
    kind, text = attempt.plan.kind, seen.text
    table = SHIPMENTS.kinds[kind]
    if shows(text, table.idle) and not (exited_well and kind == "commit"):  # `git status` says the same
        return "idle"
    if exited_well and "FAILED: git" not in text:  # rtk swallows the exit code
        return "pending" if attempt.deferred or is_queued(text, kind) else "done"
    return "failed" if exited_well is False or wired.owns_failure(seen) or shows(text, table.failed) else "pending"


def _left_a_trace(attempt: Attempt, logged: Shipment, wired: Wiring, stems: tuple[str, ...], seen: Seen) -> bool:
    """Whether it shows in another way than by its usual line, where its exit code is hidden."""
    kind = attempt.plan.kind
    table = SHIPMENTS.kinds[kind]
    idle = sum(len(compiled(pattern).findall(seen.text)) for pattern in table.idle)
    if idle:  # had there been nothing to commit, the commit would have said so too
        sure = wired.shown(seen) == "all" and not wired.hushed and wired.before_status
        return kind == "commit" and sure and idle == 1 and "working tree clean" in seen.text
    if kind == "merge" and (attempt.deferred or wired.was_silent(seen)):
        return not attempt.deferred  # gh merges in silence, and always says why it does not
    before_push = replace(seen, text=re.split(r"(?m)^(?:To |remote:)", seen.text)[0])
    if kind == "commit" and shown_in(seen.text, "push") and wired.was_silent(before_push):
        return True  # it made no complaint, and then there was something to push
    is_logged = kind == "commit" and logged.ref is not None and not attempt.amends
    return is_logged or (_LISTS_CHANGES.isdisjoint(stems) and shows(seen.text, table.traces))


def is_queued(text: str, kind: ShipmentKind) -> bool:
    return shows(text[-1000:], SHIPMENTS.kinds[kind].queued)


def _has_spoken(kind: ShipmentKind, text: str) -> bool:
    """Whether a step of this kind shows that it ran. Any of git's commands may say `fatal`."""
    table = SHIPMENTS.kinds[kind]
    return shows(text, [*table.done, *table.idle, *(row for row in table.failed if "fatal" not in row)])


def _found(text: str, kind: ShipmentKind, patterns: list[str]) -> list[Shipment]:
    groups = [match.groupdict() for pattern in patterns for match in compiled(pattern).finditer(text)]
    found = [Shipment(kind, it.get("label") or "", it.get("url"), it.get("ref"), it.get("branch")) for it in groups]
    return found[: 1 if kind == "merge" else MAX_SHOWN]


def _logged(plan: Shipment, text: str) -> Shipment:
    """A quiet commit's hash, from a `git log --oneline` after it."""
    hashes = (name for name, subject in _LOGGED_COMMIT.findall(text) if subject == plan.label)
    return replace(plan, ref=next(hashes, None)) if plan.kind == "commit" else plan


def _completed(shown: Shipment, plan: Shipment | None = None) -> Shipment:
    """With the label that a reader sees, and whatever only the command said."""
    plan = plan or shown
    ref, words = shown.ref or plan.ref, shown.label or plan.label
    branch = None if shown.branch == "detached HEAD" else shown.branch or plan.branch
    if shown.kind == "commit":
        label = f"{(ref or '')[:7]} {words}".strip()
    elif shown.kind in ("pr", "merge"):
        label = ": ".join(filter(None, [f"PR #{ref}" if ref else "PR", words]))
    else:
        label = words or branch or ""
    return Shipment(shown.kind, label or shown.kind, shown.url, ref, branch, words * (shown.kind in ("commit", "pr")))


def _kind_of_api_call(step: Step) -> ShipmentKind | None:
    if step.program not in ("gh", "curl") or not forge.writes_to_api(step) or "GET" in step.words:
        return None
    paths = [word for word in step.words if "repos/" in word and " " not in word]
    if any(re.search(r"/pulls/\d+/merge$", path) for path in paths) and "PUT" in step.words:
        return "merge"
    return "pr" if any(path.endswith("/pulls") for path in paths) and step.program == "gh" else None


def _value(words: list[str], *flags: str) -> str:
    for word, following in zip(words, [*words[1:], ""], strict=True):
        flag, equals, value = word.partition("=")
        if flag in flags:
            return value if equals else following
    return ""


def _subject(commit: Step) -> str:
    clusters = [word for word in commit.words if re.fullmatch(r"-[a-zS]{0,2}m", word)]  # -m, -am
    attached = next((word[2:] for word in commit.words if word.startswith("-m")), "")
    message = _value(commit.words, "--message", *clusters) or attached or commit.body
    return message.strip().partition("\n")[0]
