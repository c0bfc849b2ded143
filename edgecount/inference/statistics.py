"""The six edge-count statistics. Each is a function of two uncorrelated scores, Zw and Zd.

Everything here works on arrays, with one entry per labelling.
"""

from dataclasses import dataclass
from typing import get_args

import numpy as np
from scipy.special import chdtrc, ndtr

from edgecount.arrays import Floats
from edgecount.inference.moments import NullMoments, Numbers
from edgecount.options import EdgeStatistic, GraphKind

MAX_WEIGHT = 1.14
"""Zhang and Chen's weight of Zw against |Zd| in the `max` statistic."""

SMALLEST_P = float(np.finfo(np.float64).tiny)


def statistics_for(kind: GraphKind) -> list[EdgeStatistic]:
    return [name for name in get_args(EdgeStatistic) if kind == "knn" or name != "directed"]


def ratio(top: Numbers, bottom: Numbers) -> Floats:
    """top / bottom, and 0 where bottom is 0: a direction with no variance holds no evidence."""
    return np.asarray(top / np.where(np.asarray(bottom) > 0, bottom, np.inf))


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

    def z(self, name: EdgeStatistic) -> Floats | None:
        form = linear_form(name, self.moments)
        return None if form is None else self.standardised(*form[1:])

    def evidence(self, name: EdgeStatistic) -> Floats:
        """The statistic on a standard scale, turned so that large values speak against the null."""
        if name == "generalized":
            return self.weighted**2 + self.difference**2
        if name == "max":
            has_weighted, has_difference = self._directions()
            weighted = MAX_WEIGHT * self.weighted
            if not has_difference:
                return weighted
            difference = np.abs(self.difference)
            return np.maximum(weighted, difference) if has_weighted else difference
        if name == "weighted":
            return self.weighted
        if name == "difference":
            return np.abs(self.difference)
        return self.standardised(1, 1 if name == "original" else 0)

    def asymptotic_p(self, name: EdgeStatistic) -> Floats:
        """The p-value if (Zw, Zd) is standard normal."""
        return self.tail(name, self.evidence(name))

    def tail(self, name: EdgeStatistic, evidence: Floats) -> Floats:
        """The normal-theory chance of at least this evidence. It never rounds to 0."""
        has_weighted, has_difference = self._directions()
        form = linear_form(name, self.moments)
        varies = self.moments.variance(*form[1:]) > 0 if form else has_weighted or has_difference
        if not np.any(varies):
            return np.ones_like(evidence)
        if name == "generalized":
            tail = chdtrc(has_weighted + has_difference, evidence)
        elif name == "max":
            first = has_weighted * ndtr(-evidence / MAX_WEIGHT)
            second = has_difference * 2 * ndtr(-evidence)
            tail = first + second - first * second
        else:
            tail = ndtr(-evidence) * (2 if name == "difference" else 1)
        return np.asarray(np.clip(tail, SMALLEST_P, 1.0))

    def _directions(self) -> tuple[bool, bool]:
        shape = self.moments.shape
        return shape.residual_squares > 0, shape.degree_squares > 0


def linear_form(
    name: EdgeStatistic, moments: NullMoments
) -> tuple[Numbers, Numbers, Numbers] | None:
    """(c, a, b) such that the statistic's value is c + a R1 + b R2, if it has that form."""
    rows, total = moments.shape.rows, moments.shape.total
    forms: dict[str, tuple[Numbers, Numbers, Numbers]] = {
        # Every row sends out the same weight, K = S / N.
        "directed": (total / rows * moments.n1, -1, 0),
        "original": (total, -1, -1),
        "weighted": (0, (moments.n2 - 1) / (rows - 2), (moments.n1 - 1) / (rows - 2)),
        "difference": (0, 1, -1),
    }
    return forms.get(name)
