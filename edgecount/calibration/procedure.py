"""What a test must provide, so that all tests share one calibration."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from edgecount.base.arrays import Flags, Floats, Indices, Longs, Words, ratio
from edgecount.calibration.results import Statistic

SMALLEST_P = float(np.finfo(np.float64).tiny)
TIE = 1e-9
"""Standardised values this close are equal. Fractional weights make exact comparison unsafe."""


@dataclass(frozen=True)
class Labellings:
    """A test's sums under some labellings, the observed one first."""

    sums: Floats
    """(tested groups, quantities, labellings). Quantity 0 is the number of rows in the group."""
    chances: Floats | None = None
    """The null probability of each leading labelling. None if the null law is a formula."""
    dependent: bool = False
    """True if units of several rows were relabelled, so that row-level moments do not hold."""

    @property
    def null_size(self) -> int:
        return 0 if self.chances is None else len(self.chances)

    def null_mean(self, values: Floats) -> Floats:
        assert self.chances is not None
        weighted = values[..., : len(self.chances)] * self.chances
        return np.asarray(weighted.sum(axis=-1, keepdims=True))

    def null_variance(self, values: Floats) -> Floats:
        return self.null_mean((values - self.null_mean(values)) ** 2)

    def standardised(self, z: Floats) -> Floats:
        """Under dependence, rescale by the relabellings.

        The observed labelling counts like any other, so the test stays exact.
        """
        if not self.dependent:
            return z
        spread = np.sqrt(self.null_variance(z))
        return ratio(z - self.null_mean(z), np.where(spread > TIE, spread, 0))

    def p_value(self, evidence: Floats, observed: Floats | None = None) -> float:
        """The null probability of evidence as strong as the observed, ties included."""
        assert self.chances is not None
        extreme = evidence[: len(self.chances)] >= _lowest_tie(
            evidence[0] if observed is None else observed
        )
        if self.chances[0] > 0:  # equally likely labellings: counting avoids rounding at alpha
            return int(np.count_nonzero(extreme)) / len(extreme)
        return 1.0 if extreme.all() else float(np.clip(self.chances[extreme].sum(), SMALLEST_P, 1))


def count_as_extreme(null: Floats, candidates: Floats) -> Longs:
    """For each candidate, how many of the null values are at least as large."""
    return len(null) - np.searchsorted(np.sort(null), _lowest_tie(candidates))


def _lowest_tie(values: Floats) -> Floats:
    return values - TIE * np.maximum(1.0, np.abs(values))


class Procedure(ABC):
    """A statistic on fixed pooled rows, as a function of their labels."""

    order: Indices
    """The rows that take part, in an order that depends on content alone."""
    salt: str
    """A hash of the content, for the seed. Without it, all data sets of one size would get the same
    relabellings, and their sampling error would be a lasting bias of the level."""

    @abstractmethod
    def measure(self, bits: Words, group: int) -> Floats:
        """(quantities, lanes): what the statistic needs of each labelling, its x count first.

        `group` is the sample that counts as x.
        """

    def measure_on(self, threads: int, bits: Words, group: int) -> Floats:
        """The same, where one batch has several threads to itself."""
        return self.measure(bits, group)

    @abstractmethod
    def evidence(self, labellings: Labellings) -> Floats:
        """Per labelling, a standardised value that is large when the samples differ."""

    @abstractmethod
    def statistics(self, labellings: Labellings, p_value: float) -> dict[str, Statistic]:
        """The observed statistics, given the p-value of the chosen one."""

    def tail(self, evidence: Floats, labellings: Labellings) -> Floats:
        """The large-sample chance of at least this evidence."""
        raise NotImplementedError

    def formula_p(self, is_x: Flags, labellings: Labellings) -> Floats:
        """The p-value of each labelling, with no relabelling."""
        return self.tail(self.evidence(labellings), labellings)

    def bound(self, group_of_row: Indices) -> float:
        """A rigorous p-value for independent rows, to go below the floor of the relabellings."""
        return 1.0

    def prefers_formula(self, n1: int, alpha: float, relabellings: int) -> bool:
        """Whether `auto` calibration should use `formula_p`."""
        return False

    def exact_law(self, n1: int) -> tuple[Floats, Floats] | None:
        """All values that the sums can take, with their null probabilities, if those are known."""
        return None
