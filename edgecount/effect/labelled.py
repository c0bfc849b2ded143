"""Two samples' rows with their labels, in an order that depends on content alone."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import ndtri, stdtrit

from edgecount.base.arrays import Flags, Floats, Indices, Longs, ratio
from edgecount.statistics.ground import Ground, Scanned


@dataclass(frozen=True)
class Labelled:
    """Arrays are by place in `order`."""

    ground: Ground
    order: Indices
    is_x: Flags
    cluster: Longs | None
    """Rows that are not independent of each other share a number."""

    @property
    def scanned(self) -> Scanned:
        return self.ground.scanned(self.order)

    @cached_property
    def _scanned_places(self) -> Longs:
        """The scan may list equal rows in another order."""
        return _inverse(self.order)[self.scanned.scan.order]

    def totals(self, codes: Longs, weights: Floats) -> Floats:
        """By code and set of the scan, the sum of its rows' weights."""
        return self.scanned.scan.totals(codes[self._scanned_places], weights[self._scanned_places])

    def members(self, number: int) -> Flags:
        inside = np.empty(len(self.order), np.bool_)
        inside[self._scanned_places] = self.scanned.scan.members(number)
        return inside

    @cached_property
    def prior(self) -> Floats:
        """The share of x in each row's stratum."""
        if (strata := self.ground.stratum_of_row) is None:
            return np.full(len(self.is_x), np.count_nonzero(self.is_x) / len(self.is_x))
        strata = strata[self.order]
        return ratio(np.bincount(strata, self.is_x), np.bincount(strata))[strata]

    @cached_property
    def weights(self) -> Floats:
        """Mantel and Haenszel's: the other sample's share of each row's stratum."""
        return np.where(self.is_x, 1 - self.prior, self.prior)

    @cached_property
    def pieces(self) -> int:
        """How many independent ones there are."""
        return len(self.is_x) if self.cluster is None else len(np.unique(self.cluster))

    def quantile(self, tail: float) -> float:
        """Student's, if variances are estimated from clusters."""
        if self.cluster is None:
            return float(-ndtri(tail))
        return float(-stdtrit(max(self.pieces - 2, 1), tail))


def _inverse(order: Indices) -> Longs:
    places = np.empty(len(order), np.int64)
    places[order] = np.arange(len(order))
    return places
