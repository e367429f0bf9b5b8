"""The fitted phrase list: how much each feature speaks for each kind of boundary, against none."""

from dataclasses import dataclass
from functools import cache
from math import exp, log
from typing import get_args

from canvasd.model.decision import BoundaryKind
from canvasd.trigger.boundary.data import data_lines
from canvasd.trigger.boundary.features import Group

KINDS: tuple[BoundaryKind, ...] = get_args(BoundaryKind)
SCALE = 100  # weights are whole hundredths of log-odds

Row = tuple[int, ...]  # one weight for each of KINDS


@dataclass(frozen=True, slots=True)
class Weights:
    start: Row  # the score of a run with no known feature; the threshold is folded into it
    groups: dict[str, dict[str, Row]]

    def scores(self, run: list[Group]) -> list[float]:
        """The log-odds of each kind against no boundary."""
        totals: list[float] = list(self.start)
        for group in run:
            known = self.groups[group.name]
            if rows := [known[feature] for feature in group.features if feature in known]:
                share = group.share
                for kind, column in enumerate(zip(*rows, strict=True)):
                    totals[kind] += share * sum(column)
        return [total / SCALE for total in totals]


def log_odds(scores: list[float]) -> float:
    """The log-odds of any kind of boundary. A run is one when this is above zero."""
    best = max(scores)
    return best + log(sum(exp(score - best) for score in scores))


@cache
def shipped_weights() -> Weights:
    groups: dict[str, dict[str, Row]] = {}
    for line in data_lines("weights.txt"):
        if line.startswith("["):
            rows = groups[line.strip("[]")] = {}
        else:
            *numbers, feature = line.split()
            rows[feature] = tuple(map(int, numbers))
    return Weights(groups.pop("start")["always"], groups)
