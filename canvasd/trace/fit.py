"""Choose what stays a node of its own and what folds into a counted one, to fit `maxNodes`."""

from collections.abc import Collection
from dataclasses import dataclass, field

from canvasd.session.task import Fold, Group, Item

# Each step folds a group's oldest items, down to the given number of whole ones, until the map fits.
_STEPS: tuple[tuple[Group, int], ...] = (
    ("commands", 0),
    ("messages", 5),
    ("compactions", 0),
    ("finished steps", 0),
    ("edits", 0),
    ("messages", 1),
    ("passed checks", 3),
    ("subagents", 0),
    ("commits", 1),
    ("failed calls", 3),
    ("passed checks", 0),
    ("commits", 0),
    ("jobs", 0),
)
# These fold whole, and even where they would fit: "9 files edited" reads at a glance, and nine names do not.
_ROUTINE: tuple[Group, ...] = ("commands", "finished steps", "edits")
_FAILING: tuple[Group, ...] = ("failed calls", "failing checks")
_OPEN: tuple[Group, ...] = ("open steps", "open items")
_URGENT = (*_FAILING, *_OPEN)


@dataclass(slots=True)
class Pile:
    """One counted node: what the task had folded already, and the items folded to fit."""

    groups: list[Group]
    earlier: list[Fold] = field(default_factory=list)
    items: list[Item] = field(default_factory=list)

    @property
    def count(self) -> int:
        return sum(fold.count for fold in self.earlier) + len(self.items)


@dataclass(slots=True)
class Layout:
    whole: dict[Group, list[Item]]  # each in the order in which it gives way
    piles: dict[Group, Pile]
    closing: Item | None
    room: int

    def excess(self) -> int:
        return sum(map(len, self.whole.values())) + len(self.piles) + bool(self.closing) - self.room

    def fold(self, group: Group, keep: int) -> None:
        whole, excess = self.whole.get(group, []), self.excess()
        new_node = group not in self.piles
        count = min(len(whole) - keep, excess + new_node)
        if group in _ROUTINE:
            count = len(whole)
        if excess > 0 and count > new_node:
            self.fold_oldest(group, count)

    def fold_oldest(self, group: Group, count: int) -> None:
        self.piles.setdefault(group, Pile([group])).items += self.whole[group][:count]
        del self.whole[group][:count]

    def merge(self, groups: Collection[Group]) -> None:
        """Put all that is left of several groups into one node."""
        present = [group for group in groups if self.whole.get(group) or group in self.piles]
        nodes = sum(len(self.whole.get(group, ())) + (group in self.piles) for group in present)
        if self.excess() <= 0 or nodes < 2:
            return
        merged = Pile([])
        for group in present:
            pile = self.piles.pop(group, None) or Pile([group])
            merged.groups += pile.groups
            merged.earlier += pile.earlier
            merged.items += pile.items + self.whole.pop(group, [])
        self.piles[present[-1]] = merged


def fit(
    whole: dict[Group, list[Item]],
    folds: dict[Group, Fold],
    closing: Item | None,
    flagged: Collection[str],
    max_nodes: int,
    unsaid: Collection[Group],
) -> Layout:
    """The goal always has a node. `flagged` items give way last in their group; `unsaid` groups go without a count."""
    whole["open items"].reverse()
    for items in whole.values():
        items.sort(key=lambda item: item.id in flagged)
    whole.get("open steps", []).reverse()  # the next step matters most
    whole.get("passed checks", []).sort(key=lambda item: item.failures > 0)
    layout = Layout(whole, {group: Pile([group], [fold]) for group, fold in folds.items()}, closing, max_nodes - 1)
    for group in _ROUTINE:
        if len(whole.get(group, ())) > max(4, max_nodes // 5):
            layout.fold_oldest(group, len(whole[group]))
    plain_passes = sum(not item.failures for item in whole.get("passed checks", ()))
    if plain_passes > max(3, max_nodes // 8):
        layout.fold_oldest("passed checks", plain_passes - 1)
    if (older := len(whole.get("messages", ())) - max(5, max_nodes // 4)) > 1:
        layout.fold_oldest("messages", older)
    for group, keep in _STEPS:
        layout.fold(group, keep)
        if group in unsaid:
            layout.piles.pop(group, None)
    routine = [group for group in dict.fromkeys([*layout.piles, *whole]) if group not in _URGENT]
    layout.merge([group for group in routine if group not in ("messages", "jobs")])
    layout.merge(routine)
    layout.fold("failed calls", 0)
    layout.fold("open steps", 0)
    _share(layout, "failing checks", "open items")
    layout.merge(_FAILING)
    layout.merge(_OPEN)
    if layout.excess() > 0 and layout.closing:
        whole.setdefault("messages", []).append(layout.closing)
        layout.closing = None
        layout.merge([*routine, "messages"] if "messages" not in routine else routine)
    everything = dict.fromkeys([*layout.piles, *whole])
    layout.merge([group for group in everything if group not in _FAILING])
    layout.merge(everything)
    return layout


def _share(layout: Layout, first: Group, second: Group) -> None:
    """Shorten the longer of two groups first, so that neither pushes the other off the map."""
    for keep in range(layout.room, -1, -1):
        if layout.excess() <= 0:
            return
        layout.fold(second, keep)
        layout.fold(first, keep)
