"""Keep what a task shipped or failed to ship, and the branch and the pull requests on which it worked."""

import re
from dataclasses import replace

from canvasd.model.checks import Shipment, ShipmentKind
from canvasd.session.checking import failing_checks, make_good
from canvasd.session.open_call import Observed, OpenCall
from canvasd.session.scrub import one_line
from canvasd.session.task import Item, Kind, Task, node_id
from canvasd.shell import Command, CommandResult, error_line, shipping
from canvasd.shell.shipping import Shipped
from canvasd.shell.tables import SHIPMENTS

_VERBS: dict[ShipmentKind, str] = {"pr": "open"}
# A shipment on the left could not have happened while one on the right still failed.
_IMPLIES: dict[ShipmentKind, tuple[ShipmentKind, ...]] = {"pr": ("push",), "merge": ("commit", "push", "pr")}


def record_shipment(task: Task, call: OpenCall, shipped: Shipped, seen: Observed) -> None:
    shipment = replace(shipped.shipment, label=one_line(shipped.shipment.label))
    kind: Kind = "commit" if shipment.kind == "commit" else "shipment"
    trying = f"shipment {shipment.kind} {shipment.ref if shipment.kind == 'merge' else ''}"
    evidence, locators = call.evidence(seen, output=shipped.fate == "failed"), call.locators(seen)
    if shipped.fate == "failed" or (shipped.fate == "pending" and shipment.kind == "merge"):
        item = task.items.get(trying)
        if item is None or item.state not in ("failed", "pending"):
            item = Item(node_id(kind, f"{trying} {call.at.record_id}"), kind, "", "failed", "", [])
        item.subject, item.excerpt, item.shipment = one_line(shipped.text), evidence, shipment
        if shipped.fate == "failed":
            item.attempts += item.locators[:1] != [call.at]
            item.state, item.error = "failed", one_line(error_line(seen.output))
            item.note = item.attempts_note()
        else:
            item.state, item.error, item.note = "pending", "", " (not seen to merge)"
        item.locators = locators
        task.put(trying, item)
    elif shipped.fate != "pending":
        shipment = _placed(task, shipment)
        subject = f"{_VERBS.get(shipment.kind, shipment.kind)} {shipment.label}"
        stands_for = f"{shipment.kind} {shipment.ref or call.at.record_id} {shipment.label}"
        item = Item(node_id(kind, stands_for), kind, one_line(subject), "done", evidence, locators, shipment=shipment)
        _supersede(task, shipment, item, idle=shipped.fate == "idle")
        if shipped.fate == "done" and item.id not in task.items and not _is_known(task, shipment):
            task.put(item.id, item)
            task.ship(shipment)
        if shipment.kind in ("pr", "merge") and shipment.ref:
            task.work_on([int(shipment.ref)])


def settle_merges(task: Task, call: OpenCall, command: Command, seen: Observed) -> None:
    """A look at a pull request can show that a merge which failed, or was only asked for, has happened."""
    if command.attempts or "gh pr" not in command.stems or not shipping.shown_in(seen.output, "merge"):
        return
    looked_at = [str(number) for number, _ in command.pull_requests]
    for item in list(task.items.values()):
        tried = item.shipment if item.state in ("failed", "pending") else None
        if tried and tried.kind == "merge" and (tried.ref in looked_at or not (tried.ref and looked_at)):
            record_shipment(task, call, Shipped(tried), seen)


def record_branch(task: Task, command: Command, verdict: CommandResult) -> None:
    # Going back to the default branch once the work is merged does not change where it was done.
    if verdict.branch and not (task.branch and verdict.branch in SHIPMENTS.default_branches):
        task.branch = one_line(verdict.branch)
    if command.pull_requests:
        named = re.findall(r"\d+", task.asked())
        task.work_on([number for number, works in command.pull_requests if works or str(number) in named])


def _placed(task: Task, shipment: Shipment) -> Shipment:
    """With what the task knows of it: its branch, and for a merge the pull request that the task opened."""
    if shipment.kind == "merge":
        opened = [one for one in task.shipped if one.kind == "pr" and shipment.ref in (None, one.ref)]
        return replace(opened[-1], kind="merge") if opened else shipment
    if shipment.branch and (shipment.kind == "commit" or task.branch is None):
        task.branch = one_line(shipment.branch)
    return replace(shipment, branch=shipment.branch or task.branch)


def _is_known(task: Task, shipment: Shipment) -> bool:
    """A commit's hash may be shown at any length."""
    ref = (shipment.ref or "")[:7]
    return bool(ref) and any(one.kind == shipment.kind and (one.ref or "")[:7] == ref for one in task.shipped)


def _supersede(task: Task, shipment: Shipment, evidence: Item, *, idle: bool) -> None:
    """Clear what failed on the way to this shipment."""
    kinds = (shipment.kind, *_IMPLIES.get(shipment.kind, ()))
    for item in task.items.values():
        tried = item.shipment if item.state in ("failed", "pending") else None
        if tried and tried.kind in kinds and (tried.kind != "merge" or tried.ref in (None, shipment.ref)):
            item.note = " (failed, then worked)" if item.state == "failed" else ""
            item.state, item.error, item.shipment = "skipped", "", None
    for item, check in () if idle else failing_checks(task):
        if shipment.kind == "merge" and check.kind != "deploy":
            make_good(item, "merged", evidence)
        elif check.kind == "ci" and shipment.kind in ("commit", "push", "pr"):  # it ran on code that has since changed
            item.state, item.note, item.error = "unknown", " (failed before the latest change)", ""
