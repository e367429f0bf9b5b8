"""The fitted phrase list: how much each feature speaks for each kind of boundary, against none."""

from collections.abc import Iterable
from functools import cache
from math import exp, fsum, log
from typing import get_args

from canvasd.model.decision import BoundaryKind
from canvasd.prose.boundary.features import Features, share
from canvasd.prose.vocabulary import data_lines

KINDS: tuple[BoundaryKind, ...] = get_args(BoundaryKind)
SCALE = 100  # the file holds whole hundredths of log-odds


class Weights:
    def __init__(self, lines: Iterable[str]) -> None:
        """Read the lines of `weights.txt`: "[group]", then for each feature one weight per kind and its name."""
        self._weights: dict[tuple[str, str, BoundaryKind], float] = {}
        for line in lines:
            if line.startswith("["):
                group = line.strip("[]")
            else:
                *weights, feature = line.split()
                for kind, weight in zip(KINDS, weights, strict=True):
                    self._weights[group, feature, kind] = int(weight) / SCALE

    def scores(self, run: Features, kinds: Iterable[BoundaryKind]) -> list[float]:
        """The log-odds of each kind against no boundary. The threshold is part of the starting score."""
        return [
            self._weights["start", "always", kind] + sum(self._of(group, run[group], kind) for group in run)
            for kind in kinds
        ]

    def support(self, run: Features, feature: str, kind: BoundaryKind) -> float:
        """A feature's weight for one kind, over all the groups in which the run has it."""
        return sum(self._of(group, run[group] & {feature}, kind) for group in run)

    def _of(self, group: str, features: set[str], kind: BoundaryKind) -> float:
        return share(group, len(features)) * fsum(self._weights.get((group, name, kind), 0) for name in features)


def log_odds(scores: list[float]) -> float:
    """The log-odds of any kind of boundary. A run is one when this is above zero."""
    best = max(scores)
    return best + log(sum([exp(score - best) for score in scores]))


@cache
def shipped_weights() -> Weights:
    return Weights(data_lines("weights.txt"))
