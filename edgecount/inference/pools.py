"""Standard scores of features, pooled into one number and turned into a rough -log p."""

import numpy as np
from scipy.linalg.lapack import dtrtri
from scipy.special import log_ndtr

from edgecount.arrays import Floats, Indices
from edgecount.inference.features import Shorts
from edgecount.inference.statistics import ratio
from edgecount.jit import kernel

_RIDGE = 1e-4


class Largest:
    """The largest of several squared normal scores."""

    def __init__(self, columns: slice, varies: Floats) -> None:
        self._columns, self._count = columns, max(varies[columns].sum(), 1)

    def reduce(self, squares: Floats) -> Floats:
        return np.asarray(squares[self._columns].max(axis=0, initial=0))

    def surprise(self, square: Floats) -> Floats:
        """Bonferroni's bound, bent so that it stays below 1."""
        bound = log_ndtr(-np.sqrt(square)) + np.log(2 * self._count)
        return np.asarray(-bound if self._count == 1 else np.logaddexp(0, -bound))


class Total:
    """A weighted mean of correlated squares, taken to be a scaled chi-squared (Satterthwaite)."""

    def __init__(self, columns: slice, weights: Floats, sample: Floats) -> None:
        self._columns, self._weights = columns, ratio(weights, weights.sum())
        scaled = sample[:, columns] * np.sqrt(self._weights)
        gram = scaled.T @ scaled if scaled.shape[1] < len(scaled) else scaled @ scaled.T
        own = np.sum(np.sum(scaled**2, axis=1) ** 2)
        squared_eigenvalues = (np.sum(gram**2) - own) / max(len(sample) * (len(sample) - 1), 1)
        bounded = np.clip(squared_eigenvalues, max(np.sum(self._weights**2), 1e-9), 1)
        # Rounding hides the last bits, which a threaded matrix product may change.
        self._freedom = round(1 / float(bounded), 2)

    def reduce(self, squares: Floats) -> Floats:
        return np.asarray(np.einsum("i,ij->j", self._weights, squares[self._columns]))

    def surprise(self, total: Floats) -> Floats:
        return chi_squared(total, self._freedom)


class Whitened:
    """Hotelling's form. It sees a shift across the narrow directions of correlated columns."""

    def __init__(self, columns: slice, sample: Floats) -> None:
        """`sample` holds standardised rows of these columns, or none if there are too few."""
        self._columns, self._mixes = columns, np.empty((0, sample.shape[1]))
        if len(sample):
            correlation = sample.T @ sample / len(sample) + _RIDGE * np.eye(sample.shape[1])
            self._mixes = dtrtri(np.linalg.cholesky(correlation), lower=1)[0]

    def reduce(self, scores: Floats) -> Floats:
        mixed = self._mixes @ scores[self._columns]
        return np.asarray(np.einsum("ij,ij->j", mixed, mixed))

    def surprise(self, total: Floats, null_size: int) -> Floats:
        """The relabellings give the scale, since the correlations come from a few rows only."""
        freedom, middle = max(len(self._mixes), 1), null_size // 2
        median = np.partition(total[:, :null_size], middle)[:, middle, None]
        typical = np.where(median > 1e-9, median, freedom) / (1 - 2 / (9 * freedom)) ** 3
        return chi_squared(total / typical, freedom)


def chi_squared(share: Floats, freedom: float) -> Floats:
    """-log p of a chi-squared over its degrees of freedom, by the signed root of the deviance.

    Unlike the exact tail, this never underflows.
    """
    share = np.maximum(share, 1e-6)
    root = np.sign(share - 1) * np.sqrt(freedom * np.abs(share - 1 - np.log(share)))
    return np.asarray(-log_ndtr(-root - np.sqrt(2 / freedom) / 3))


@kernel
def standard_scores(
    sums: Floats, n1: Floats, rows: int, means: Floats, precision: Floats
) -> Floats:
    """In place. A sum over n1 of N rows has variance n1 n2 / (N)_2 times the sum of squares."""
    factor = np.empty(len(n1))
    for lane in range(len(n1)):
        factor[lane] = np.sqrt(rows * (rows - 1.0) / max(n1[lane] * (rows - n1[lane]), 1))
    for column in range(len(sums)):
        row, scale = sums[column], np.sqrt(precision[column])
        for lane in range(len(n1)):
            row[lane] = (row[lane] - means[column] * n1[lane]) * scale * factor[lane]
    return sums


@kernel
def column_moments(table: Shorts, counts: Indices) -> tuple[Floats, Floats]:
    """Over all rows, each column's mean and its sum of squared deviations."""
    totals, squares = np.zeros(table.shape[1]), np.zeros(table.shape[1])
    for node in range(len(table)):
        for column in range(table.shape[1]):
            change = float(table[node, column] - table[0, column])
            totals[column] += counts[node] * change
            squares[column] += counts[node] * change * change
    rows = counts.sum()
    for column in range(table.shape[1]):
        squares[column] -= totals[column] ** 2 / rows
        totals[column] = table[0, column] + totals[column] / rows
    return totals, squares
