"""The normal-theory baselines. Only their asymptotic p-values assume normal data."""

import numpy as np
from scipy.special import betaincc, chdtrc

from edgecount.base.arrays import Floats, Words, ratio
from edgecount.calibration.bit_lanes import count_rows
from edgecount.calibration.procedure import SMALLEST_P, Labellings
from edgecount.calibration.results import Statistic
from edgecount.statistics.classical.classical_test import ClassicalTest, whitened
from edgecount.work import Work


class Hotelling(ClassicalTest):
    """T^2 = (N - 2) V / (1 - V), where V is the share of whitened variance between the samples.

    V is a sum over x rows, squared, and for normal rows of rank r it is Beta(r/2, (N-r-1)/2).
    """

    def __init__(self, points: Floats, name: str, work: Work) -> None:
        super().__init__(points, name, work)
        self._basis = whitened(self.centred())

    def measure(self, bits: Words, group: int) -> Floats:
        return np.stack([count_rows(bits), np.sum(self.column_sums(bits, self._basis) ** 2, 0)])

    def evidence(self, labellings: Labellings) -> Floats:
        """N V, which is about chi-squared."""
        n1, squares = labellings.sums[:, 0], labellings.sums[:, 1]
        return np.asarray(ratio(self.rows**2 * squares, n1 * (self.rows - n1)).mean(axis=0))

    def tail(self, evidence: Floats, labellings: Labellings) -> Floats:
        rank = self._basis.shape[1]
        if rank == 0:
            return np.ones_like(evidence)
        share = np.clip(evidence / self.rows, 0, 1)
        return np.asarray(betaincc(rank / 2, (self.rows - rank - 1) / 2, share).clip(SMALLEST_P))

    def describe(self, labellings: Labellings, p_value: float) -> Statistic:
        share = float(self.evidence(labellings)[0]) / self.rows
        value = (self.rows - 2) * share / (1 - share) if share < 1 - 1e-14 else None
        return Statistic(value, None, None, None, p_value)


class ScaleLikelihoodRatio(ClassicalTest):
    """Do two spherical normal samples, each about its own mean, have one variance?

    With f_j = d (n_j - 1) and sums of squares S_j, the statistic is Bartlett's form of
    -2 log(likelihood ratio): f log(S / f) - sum f_j log(S_j / f_j), over its small-sample mean.
    """

    def __init__(self, points: Floats, name: str, work: Work) -> None:
        super().__init__(points, name, work)
        centred = self.centred()
        self._table = np.column_stack([np.sum(centred**2, axis=1), centred])
        self._total = float(self._table[:, 0].sum())

    def measure(self, bits: Words, group: int) -> Floats:
        sums = self.column_sums(bits, self._table)
        return np.stack([count_rows(bits), sums[0], np.sum(sums[1:] ** 2, axis=0)])

    def evidence(self, labellings: Labellings) -> Floats:
        n1, squares, offset = labellings.sums.transpose(1, 0, 2)
        if self._total == 0:
            return np.zeros(n1.shape[1])
        sizes = np.stack([n1, self.rows - n1])
        within = np.stack([squares, self._total - squares]) - offset / sizes
        within = np.maximum(within, 1e-12 * self._total)  # below that it is rounding error
        freedom = self.points.shape[1] * np.maximum(sizes - 1, 1)
        pooled = within.sum(axis=0) / freedom.sum(axis=0)
        statistic = np.sum(freedom * np.log(pooled * freedom / within), axis=0)
        correction = 1 + (np.sum(1 / freedom, axis=0) - 1 / freedom.sum(axis=0)) / 3
        return np.asarray(np.mean(statistic / correction, axis=0))

    def tail(self, evidence: Floats, labellings: Labellings) -> Floats:
        return np.asarray(chdtrc(1, np.maximum(evidence, 0)).clip(SMALLEST_P))

    def describe(self, labellings: Labellings, p_value: float) -> Statistic:
        return Statistic(float(self.evidence(labellings)[0]), None, None, None, p_value)
