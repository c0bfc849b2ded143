"""The forms that a part of the adaptive test can take.

Each measures a few quantities under every labelling, and turns them into a surprise: -log of a
rough p-value. The relabellings calibrate the whole, so a rough law affects the power only.
"""

from abc import ABC, abstractmethod

import numpy as np
from scipy.linalg.lapack import dtrtri

from edgecount.base.arrays import Floats, Numbers, ratio
from edgecount.calibration.procedure import Labellings
from edgecount.statistics.adaptive.laws import chi_squared, largest_square
from edgecount.statistics.adaptive.material import FeatureBatch, Material
from edgecount.statistics.edge.edge_test import null_scores
from edgecount.statistics.scan.sets import Family

_RIDGE = 1e-4
_WHITENED_COLUMNS = range(2, 2049)


class Form(ABC):
    quantities = 1
    k: int | None = None
    """The number of neighbours that it looks at, if it looks at any."""

    @abstractmethod
    def measure(self, batch: FeatureBatch) -> list[Floats]:
        """Each of its quantities, per lane."""

    @abstractmethod
    def surprise(self, labellings: Labellings, place: int) -> Floats:
        """As (tested groups, labellings), from its quantities, which begin at `place`."""


class WeightedEdges(Form):
    """Zw on the k-NN graph: a quadratic form whose largest eigenvalues are near the mean degree."""

    quantities = 2

    def __init__(self, material: Material, k: int) -> None:
        self.k = k
        self._graph, self._shape = material.graph(k)

    def measure(self, batch: FeatureBatch) -> list[Floats]:
        return batch.edge_sums(self._graph, self._shape)

    def surprise(self, labellings: Labellings, place: int) -> Floats:
        shape = self._shape
        z = null_scores(shape, labellings, place).weighted
        freedom = max(2 * shape.residual_squares / (2 * shape.total / shape.rows) ** 2, 1)
        return chi_squared(1 + z * np.sqrt(2 / freedom), freedom)


class OnFeatures(Form):
    """One number from the standard scores of some features."""

    @abstractmethod
    def row_surprise(self, values: Floats, labellings: Labellings) -> Floats:
        """If the rows are independent."""

    def surprise(self, labellings: Labellings, place: int) -> Floats:
        surprise = self.row_surprise(labellings.sums[:, place], labellings)
        if labellings.dependent:
            return 1 + labellings.standardised(surprise)  # -log p has mean 1 and variance 1
        return surprise


class Largest(OnFeatures):
    """The largest of several squared normal scores."""

    def __init__(self, material: Material, columns: slice, k: int | None = None) -> None:
        self._columns, self._count, self.k = columns, max(material.varies[columns].sum(), 1), k

    def measure(self, batch: FeatureBatch) -> list[Floats]:
        return [batch.squares[self._columns].max(axis=0, initial=0)]

    def row_surprise(self, values: Floats, labellings: Labellings) -> Floats:
        return largest_square(values, self._count)


class Total(OnFeatures):
    """A weighted mean of correlated squares, taken to be a scaled chi-squared (Satterthwaite)."""

    def __init__(self, material: Material, columns: slice, weights: Numbers = 1.0) -> None:
        weights = material.varies[columns] * weights
        self._columns, self._weights = columns, ratio(weights, weights.sum())
        scaled = material.few_rows[:, columns] * np.sqrt(self._weights)
        gram = scaled.T @ scaled if scaled.shape[1] < len(scaled) else scaled @ scaled.T
        lengths, pairs = np.vecdot(scaled, scaled), max(len(scaled) * (len(scaled) - 1), 1)
        squared_eigenvalues = (np.vdot(gram, gram) - lengths @ lengths) / pairs
        bounded = min(max(squared_eigenvalues, self._weights @ self._weights, 1e-9), 1)
        # Rounding hides the last bits, which a threaded matrix product may change.
        self._freedom = round(1 / float(bounded), 2)

    def measure(self, batch: FeatureBatch) -> list[Floats]:
        return [np.einsum("i,ij->j", self._weights, batch.squares[self._columns])]

    def row_surprise(self, values: Floats, labellings: Labellings) -> Floats:
        return chi_squared(values, self._freedom)


class Whitened(OnFeatures):
    """Hotelling's form. It is left empty unless there are eight distinct rows for each column."""

    def __init__(self, material: Material, columns: slice) -> None:
        width = columns.stop - columns.start
        self._columns, self._mixes = columns, np.empty((0, width))
        if width in _WHITENED_COLUMNS and material.sums.pieces >= 8 * width:
            sample = material.sums.standard_rows(max(6 * width, 1024), columns)
            correlation = sample.T @ sample / len(sample) + _RIDGE * np.eye(width)
            self._mixes = dtrtri(np.linalg.cholesky(correlation), lower=1)[0]

    def measure(self, batch: FeatureBatch) -> list[Floats]:
        mixed = self._mixes @ batch.scores[self._columns]
        return [np.einsum("ij,ij->j", mixed, mixed)]

    def row_surprise(self, values: Floats, labellings: Labellings) -> Floats:
        """The relabellings give the scale, since the correlations come from a few rows only."""
        freedom, middle = max(len(self._mixes), 1), labellings.null_size // 2
        median = np.partition(values[:, : labellings.null_size], middle)[:, middle, None]
        typical = np.where(median > 1e-9, median, freedom) / (1 - 2 / (9 * freedom)) ** 3
        return chi_squared(values / typical, freedom)


class InSets(Form):
    """The weighted mean of 1 / p over one family of the scan's sets."""

    def __init__(self, family: Family) -> None:
        self.family = family

    def measure(self, batch: FeatureBatch) -> list[Floats]:
        return [batch.family_means[self.family]]

    def surprise(self, labellings: Labellings, place: int) -> Floats:
        return np.log(labellings.sums[:, place])
