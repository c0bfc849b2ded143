"""The six edge-count statistics. Each is a function of two uncorrelated scores, Zw and Zd.

Everything here works on arrays, with one entry per labelling. scipy is imported on first use,
because the API process reads this module too.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from edgecount.base.arrays import Floats, Numbers, ratio
from edgecount.calibration.procedure import SMALLEST_P
from edgecount.statistics.edge.moments import NullMoments

MAX_WEIGHT = 1.14
"""Zhang and Chen's weight of Zw against |Zd| in the `max` statistic."""

LinearForm = tuple[Numbers, Numbers, Numbers]
"""(c, a, b) of a value c + a R1 + b R2."""


@dataclass(frozen=True)
class Scores:
    """The standardised weighted and difference counts."""

    moments: NullMoments
    weighted: Floats
    difference: Floats

    @classmethod
    def from_sums(cls, moments: NullMoments, within_x: Numbers, excess: Numbers) -> "Scores":
        """From R1 and the x rows' summed excess degree, which is Rd - E Rd."""
        weighted = within_x - moments.mean(1, 0) - moments.loadings(1, 0)[1] * excess
        return cls(
            moments,
            ratio(weighted, np.sqrt(moments.weighted_variance)),
            ratio(excess, np.sqrt(moments.difference_variance)),
        )

    @classmethod
    def from_counts(cls, moments: NullMoments, within_x: Numbers, within_y: Numbers) -> "Scores":
        return cls.from_sums(moments, within_x, within_x - within_y - moments.mean(1, -1))

    def standardised(self, a: Numbers, b: Numbers) -> Floats:
        """Z(a, b): a R1 + b R2, less its null mean, over its null standard deviation."""
        return ratio(self.deviation(a, b), np.sqrt(self.moments.variance(a, b)))

    def deviation(self, a: Numbers, b: Numbers) -> Floats:
        """a R1 + b R2, less its null mean."""
        moments = self.moments
        on_weighted, on_difference = moments.loadings(a, b)
        weighted = np.sqrt(moments.weighted_variance) * self.weighted
        difference = np.sqrt(moments.difference_variance) * self.difference
        return np.asarray(on_weighted * weighted + on_difference * difference)

    @property
    def directions(self) -> tuple[bool, bool]:
        """Whether Zw and Zd vary at all."""
        shape = self.moments.shape
        return shape.residual_squares > 0, shape.degree_squares > 0


@dataclass(frozen=True)
class EdgeStatistic(ABC):
    name: str
    needs_directed_graph: bool = False
    one_sided: bool = False

    @abstractmethod
    def evidence(self, scores: Scores) -> Floats:
        """The statistic on a standard scale, turned so that large values speak against the null."""

    @abstractmethod
    def _normal_tail(self, scores: Scores, evidence: Floats) -> Floats: ...

    def _varies(self, scores: Scores) -> bool:
        return any(scores.directions)

    def tail(self, scores: Scores, evidence: Floats) -> Floats:
        """The normal-theory chance of at least this evidence. It never rounds to 0."""
        if not self._varies(scores):
            return np.ones_like(evidence)
        return np.asarray(np.clip(self._normal_tail(scores, evidence), SMALLEST_P, 1.0))

    def asymptotic_p(self, scores: Scores) -> Floats:
        return self.tail(scores, self.evidence(scores))


@dataclass(frozen=True, kw_only=True)
class LinearCount(EdgeStatistic):
    """A weighted count of edges, whose standard score is normal."""

    form: Callable[[NullMoments], LinearForm]
    score: Callable[[Scores], Floats]

    def evidence(self, scores: Scores) -> Floats:
        return self.score(scores) if self.one_sided else np.abs(self.score(scores))

    def _varies(self, scores: Scores) -> bool:
        return bool(np.any(scores.moments.variance(*self.form(scores.moments)[1:]) > 0))

    def _normal_tail(self, scores: Scores, evidence: Floats) -> Floats:
        from scipy.special import ndtr

        return np.asarray(ndtr(-evidence) * (1 if self.one_sided else 2))


class Generalized(EdgeStatistic):
    """Zw^2 + Zd^2 (Chen and Friedman)."""

    def evidence(self, scores: Scores) -> Floats:
        return scores.weighted**2 + scores.difference**2

    def _normal_tail(self, scores: Scores, evidence: Floats) -> Floats:
        from scipy.special import chdtrc

        return np.asarray(chdtrc(sum(scores.directions), evidence))


class MaxType(EdgeStatistic):
    """max(1.14 Zw, |Zd|) (Zhang and Chen)."""

    def evidence(self, scores: Scores) -> Floats:
        has_weighted, has_difference = scores.directions
        weighted = MAX_WEIGHT * scores.weighted
        if not has_difference:
            return weighted
        difference = np.abs(scores.difference)
        return np.maximum(weighted, difference) if has_weighted else difference

    def _normal_tail(self, scores: Scores, evidence: Floats) -> Floats:
        from scipy.special import ndtr

        has_weighted, has_difference = scores.directions
        first = has_weighted * ndtr(-evidence / MAX_WEIGHT)
        second = has_difference * 2 * ndtr(-evidence)
        return np.asarray(first + second - first * second)


DIRECTED = LinearCount(
    "directed",
    # Edges from x to y. Every row sends out the same weight, K = S / N.
    form=lambda null: (null.shape.total / null.shape.rows * null.n1, -1, 0),
    score=lambda scores: scores.standardised(1, 0),
    one_sided=True,
    needs_directed_graph=True,
)
ORIGINAL = LinearCount(
    "original",
    form=lambda null: (null.shape.total, -1, -1),
    score=lambda scores: scores.standardised(1, 1),
    one_sided=True,
)
WEIGHTED = LinearCount(
    "weighted",
    form=lambda null: (
        0,
        (null.n2 - 1) / (null.shape.rows - 2),
        (null.n1 - 1) / (null.shape.rows - 2),
    ),
    score=lambda scores: scores.weighted,
    one_sided=True,
)
DIFFERENCE = LinearCount(
    "difference", form=lambda null: (0, 1, -1), score=lambda scores: scores.difference
)
GENERALIZED = Generalized("generalized")
MAX = MaxType("max")

EDGE_STATISTICS = (DIRECTED, ORIGINAL, WEIGHTED, DIFFERENCE, GENERALIZED, MAX)
