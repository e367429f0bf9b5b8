"""The fitted phrase list: how much each feature speaks for each kind of boundary, against none."""

from collections.abc import Iterable
from functools import cache
from math import exp, log
from typing import get_args

from canvasd.model.decision import BoundaryKind
from canvasd.prose.boundary.data import data_lines
from canvasd.prose.boundary.features import Features, share

KINDS: tuple[BoundaryKind, ...] = get_args(BoundaryKind)
SCALE = 100  # weights are whole hundredths of log-odds, and shares are rounded to hundredths too

# A feature's six weights lie side by side in one integer, so that one addition serves every kind.
# It matters in a backfill, which scores thousands of runs.
_BITS = 32
_HALF = 1 << (_BITS - 1)


class Weights:
    def __init__(self, lines: Iterable[str]) -> None:
        """Read the lines of `weights.txt`: "[group]", then for each feature one weight per kind and its name."""
        self._groups: dict[str, dict[str, str]] = {}
        for line in lines:
            if line.startswith("["):
                rows = self._groups[line.strip("[]")] = {}
            else:
                weights, _, feature = line.rpartition(" ")
                rows[feature] = weights

    def scores(self, run: Features, kinds: Iterable[BoundaryKind]) -> list[float]:
        """The log-odds of each kind against no boundary. The threshold is part of the starting score."""
        total = SCALE * _pack(self._groups["start"]["always"])
        for group, features in run.items():
            if features:
                added = sum(map(_pack, filter(None, map(self._groups[group].get, features))))
                total += round(SCALE * share(group, len(features))) * added
        return [_weight(total, kind) / SCALE**2 for kind in kinds]

    def support(self, run: Features, feature: str, kind: BoundaryKind) -> int:
        """A feature's weight for one kind, over all the groups in which the run has it."""
        rows = (self._groups[group].get(feature, "") for group in run if feature in run[group])
        return _weight(sum(map(_pack, rows)), kind)


def log_odds(scores: list[float]) -> float:
    """The log-odds of any kind of boundary. A run is one when this is above zero."""
    best = max(scores)
    return best + log(sum([exp(score - best) for score in scores]))


@cache
def shipped_weights() -> Weights:
    return Weights(data_lines("weights.txt"))


@cache  # each row is parsed when first met, which keeps loading quick
def _pack(weights: str) -> int:
    packed = 0
    for weight in reversed(weights.split()):
        packed = (packed << _BITS) + int(weight)
    return packed


_BIAS = _pack(f"{_HALF} " * len(KINDS))  # lifts every weight above zero, so that none borrows from its neighbour


def _weight(packed: int, kind: BoundaryKind) -> int:
    return ((packed + _BIAS) >> (_BITS * KINDS.index(kind))) % (2 * _HALF) - _HALF
