"""How a new batch ranks among those of the history, and whether to learn from it."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from edgecount.base.arrays import Flags, Floats, Singles
from edgecount.monitor.reference.sets import Sets
from edgecount.monitor.variation import Scores, score

FEWEST_TO_RANK = 4

_FAR, _ODD, _VERY_FAR = 1.5, 2.0, 3.0
"""Times the history's 95th percentile. A history that took in every batch would learn a lasting
fault, and one that took in no alarm would narrow until most batches alarmed."""
_LEAST_SCORE = 1.0
"""Where all batches are alike, a batch must still be a standard deviation away to alarm."""
_HINDSIGHT = 1.05
"""A batch of the history is scored with later batches on hand too, which a new one cannot be. So
its score is raised by this, and halfway to its score on arrival if that was higher."""


class Entry(NamedTuple):
    """One batch."""

    number: int
    """0 for those that the monitor was made from."""
    rows: int
    shares: Singles
    era: int = 0
    """It rises each time a new normal is accepted."""
    on_arrival: float = 0.0


@dataclass(frozen=True)
class Ranking:
    """The last of some batches among the others."""

    scores: Scores
    others: Floats
    """Their scores, highest first."""

    @classmethod
    def of(cls, entries: list[Entry], sets: Sets) -> "Ranking":
        scores = _scores(entries, sets)
        now = scores.overall[:-1]
        others = _HINDSIGHT * (now + np.maximum(now, [one.on_arrival for one in entries[:-1]])) / 2
        # The two batches of a new era have one gap between them, which must not count twice.
        if sum(entry.era == entries[-1].era for entry in entries) == 2:
            others[-1] = 0
        return cls(scores, -np.sort(-others.clip(_LEAST_SCORE)))

    @property
    def own(self) -> float:
        return float(self.scores.overall[-1])

    @property
    def p_value(self) -> float:
        return (1 + int(np.count_nonzero(self.others >= self.own))) / (1 + len(self.others))

    def threshold(self, alpha: float) -> float:
        """A higher score has a p-value of at most alpha, if any has."""
        return float(self.others[max(math.floor(alpha * (1 + len(self.others)) + 1e-9), 1) - 1])

    @property
    def is_only_odd(self) -> bool:
        """Not so far out that it could not be ordinary, as a stormy day is, if it soon passes."""
        return self.own < _ODD * _high(self.scores.overall[:-1])

    def is_far_out(self, *, again: bool = False) -> bool:
        """A fault that was far out need only stay unusual to be so `again`."""
        return bool(_far_out(self.scores, self.scores.overall[:-1], again=again)[-1])


def far_out_ones(entries: list[Entry], sets: Sets, spare: int) -> list[int]:
    """Places of at most `spare` batches of a first history that are too unusual to learn from."""
    scores = _scores(entries, sets)
    worst = np.argsort(-scores.overall)[:spare]
    return sorted(worst[_far_out(scores, scores.overall, again=False)[worst]].tolist())


def _far_out(scores: Scores, usual: Floats, *, again: bool) -> Flags:
    high = _high(usual)
    return np.asarray(
        (scores.material > high * (1 if again else _FAR)) | (scores.overall > high * _VERY_FAR)
    )


def _high(scores: Floats) -> float:
    return max(float(np.quantile(scores, 0.95)), _LEAST_SCORE)


def _scores(entries: list[Entry], sets: Sets) -> Scores:
    _, sizes, shares, eras, _ = map(np.array, zip(*entries, strict=True))
    return score(shares.astype(np.float64), sizes, eras, sets)
