"""The rank tests for one column. Their p-values for independent rows come from scipy."""

import warnings
from abc import abstractmethod

import numpy as np
from scipy.special import kolmogorov, ndtr

from edgecount.base.arrays import Flags, Floats, Words, ratio
from edgecount.calibration.bit_lanes import count_rows
from edgecount.calibration.procedure import SMALLEST_P, Labellings
from edgecount.calibration.results import Statistic
from edgecount.kernels.ranks import centred_ranks
from edgecount.statistics.classical.classical_test import ClassicalTest
from edgecount.work import Work


class RankTest(ClassicalTest):
    def __init__(self, points: Floats, name: str, work: Work) -> None:
        super().__init__(points, name, work)
        ascending = np.argsort(self.points[:, 0], kind="stable")
        self.order, self.values = self.order[ascending], self.points[ascending, 0]
        self.last_of_value = np.flatnonzero(np.append(self.values[1:] != self.values[:-1], True))

    @abstractmethod
    def scipy_p(self, x: Floats, y: Floats) -> float:
        """It imports scipy.stats when called, since that is slow and rarely needed."""

    def formula_p(self, is_x: Flags, labellings: Labellings) -> Floats:
        if len(self.last_of_value) == 1:
            return np.ones(len(is_x))
        with warnings.catch_warnings(action="ignore"):  # about its switch to the limiting law
            found = [self.scipy_p(self.values[x], self.values[~x]) for x in is_x[:, self.order]]
        return np.asarray(np.clip(found, SMALLEST_P, 1))

    def prefers_formula(self, n1: int, alpha: float, relabellings: int) -> bool:
        """scipy's laws assume no ties, or few."""
        return len(self.last_of_value) == self.rows


class KolmogorovSmirnov(RankTest):
    """The largest gap between the two empirical distribution functions."""

    def measure(self, bits: Words, group: int) -> Floats:
        return self.lane_by_lane(bits, self._gap)

    def scipy_p(self, x: Floats, y: Floats) -> float:
        from scipy.stats import ks_2samp

        return float(ks_2samp(x, y).pvalue)

    def _gap(self, is_x: Flags, lane: int) -> float:
        x_below = np.cumsum(is_x)[self.last_of_value]
        y_below = self.last_of_value + 1 - x_below
        return float(np.abs(x_below / x_below[-1] - y_below / y_below[-1]).max())

    def evidence(self, labellings: Labellings) -> Floats:
        n1, gap = labellings.sums[:, 0], labellings.sums[:, 1]
        return np.asarray(np.mean(gap * np.sqrt(n1 * (self.rows - n1) / self.rows), axis=0))

    def tail(self, evidence: Floats, labellings: Labellings) -> Floats:
        return np.asarray(kolmogorov(evidence))

    def describe(self, labellings: Labellings, p_value: float) -> Statistic:
        return Statistic(float(labellings.sums[0, 1, 0]), None, None, None, p_value)


class MannWhitney(RankTest):
    """U, the number of pairs with x above y (ties count half); two-sided."""

    def __init__(self, points: Floats, name: str, work: Work) -> None:
        super().__init__(points, name, work)
        self._ranks = centred_ranks(self.values)[:, None].copy()

    def measure(self, bits: Words, group: int) -> Floats:
        return np.stack([count_rows(bits), self.column_sums(bits, self._ranks)[0]])

    def scipy_p(self, x: Floats, y: Floats) -> float:
        from scipy.stats import mannwhitneyu

        return float(mannwhitneyu(x, y).pvalue)

    def _variance(self, n1: Floats) -> Floats:
        share = n1 * (self.rows - n1) / (self.rows * (self.rows - 1))
        return np.asarray(share * np.sum(self._ranks**2))

    def evidence(self, labellings: Labellings) -> Floats:
        n1, excess = labellings.sums[:, 0], labellings.sums[:, 1]
        return np.asarray(np.abs(ratio(excess, np.sqrt(self._variance(n1)))).mean(axis=0))

    def tail(self, evidence: Floats, labellings: Labellings) -> Floats:
        return np.asarray(np.minimum(2 * ndtr(-evidence), 1))

    def describe(self, labellings: Labellings, p_value: float) -> Statistic:
        n1, excess = labellings.sums[0]
        mean, variance = float(n1[0] * (self.rows - n1[0]) / 2), float(self._variance(n1)[0])
        if labellings.dependent:
            variance = labellings.null_variance(excess).item()
        z = float(excess[0] / variance**0.5) if variance > 0 else None
        return Statistic(mean + float(excess[0]), mean, variance, z, p_value)
