"""Sums of features over the x rows as standard scores, under the design's own relabelling.

With t a unit's total of a feature, less its stratum's mean, and n of a stratum's m units in x, the
sum has mean 0 and variance sum n (m - n) / (m (m - 1)) t^2. So a column that depends on the subject
counts for little, and one that does not keeps all its power.
"""

import numpy as np

from edgecount.base.arrays import Floats, Indices, Longs, Words, ratio
from edgecount.calibration.column_sums import Table, sum_columns
from edgecount.kernels.jit import kernel
from edgecount.statistics.adaptive.feature_fit import sample_of
from edgecount.statistics.ground import Ground

_ROUNDING = 1e-14
"""A share of a feature's own sum of squares."""


class FeatureSums:
    """`table[index]` holds the features of the rows in `order`."""

    def __init__(self, table: Table, index: Indices, order: Indices, ground: Ground) -> None:
        self._table, self._index, self._rows = table, index, len(index)
        self._means, squares = _moments(table, np.bincount(index))
        self._unit_totals: Floats | None = None
        self._fixed_factor = 0.0
        if ground.units is not None:
            between = self._squares_between_units(order, ground)
            squares = np.where(between > _ROUNDING * squares, between, 0)
        self.varies = (squares > 0).astype(np.float64)
        self._factors = np.sqrt(ratio(1.0, squares))

    @property
    def pieces(self) -> int:
        """Distinct rows, or units."""
        return len(self._table if self._unit_totals is None else self._unit_totals)

    def scores(self, bits: Words, n1: Floats) -> Floats:
        """Per feature and lane."""
        rows = self._rows
        by_lane = np.sqrt(rows * (rows - 1.0) / np.maximum(n1 * (rows - n1), 1))
        if self._fixed_factor:
            by_lane[:] = self._fixed_factor
        sums = sum_columns(bits, self._table, self._index)
        return _standardised(sums, n1, self._means, self._factors, by_lane)

    def standard_rows(self, most: int, columns: slice) -> Floats:
        """Some rows, or units, of these features, each feature with mean 0 and variance 1."""
        if self._unit_totals is None:
            step = -(-len(self._table) // most)
            centred, count = self._table[::step, columns] - self._means[columns], self._rows
        else:
            centred, count = sample_of(self._unit_totals, most)[:, columns], self.pieces
        return np.asarray(centred * (self._factors[columns] * np.sqrt(count)))

    def _squares_between_units(self, order: Indices, ground: Ground) -> Floats:
        """Scaled so that they are the plain sums of squares if units are rows."""
        units, counts = ground.units, ground.unit_counts
        assert units is not None and counts is not None
        present, first, unit_of_place = np.unique(units.unit_of_row[order], True, True)
        # Numbered as they come in `order`, so that a sample of them depends on content alone.
        by_content = np.argsort(first)
        unit_of_place = np.argsort(by_content)[unit_of_place]
        strata = units.stratum_of_unit[present[by_content]].astype(np.int64)
        stratum_rows = np.bincount(strata[unit_of_place], minlength=len(counts))
        if units.stratified:
            self._centre_within(strata[unit_of_place], stratum_rows)
        totals = _totals(self._table, self._index, unit_of_place)
        totals -= np.outer(np.bincount(unit_of_place), self._means)
        whole = counts.sum(axis=1, keepdims=True)
        weights = ratio(counts * (whole - counts), whole * (whole - 1.0)).mean(axis=1)
        expected = stratum_rows @ (counts / whole)
        usual = np.mean(expected * (self._rows - expected)) / (self._rows * (self._rows - 1))
        totals *= np.sqrt(weights[strata] / usual)[:, None]
        self._unit_totals = totals
        if counts.shape[1] == 2:
            self._fixed_factor = float(usual**-0.5)
        return np.asarray(np.einsum("ij,ij->j", totals, totals))

    def _centre_within(self, stratum_of_place: Longs, stratum_rows: Longs) -> None:
        means = ratio(_totals(self._table, self._index, stratum_of_place), stratum_rows[:, None])
        self._table = self._table[self._index] - means[stratum_of_place]
        self._index, self._means = np.arange(self._rows, dtype=np.int32), 0 * self._means


@kernel
def _totals(table: Table, index: Indices, codes: Longs) -> Floats:
    totals = np.zeros((codes.max() + 1, table.shape[1]))
    for place in range(len(index)):
        for column in range(table.shape[1]):
            totals[codes[place], column] += table[index[place], column]
    return totals


@kernel
def _standardised(
    sums: Floats, n1: Floats, means: Floats, by_column: Floats, by_lane: Floats
) -> Floats:
    """In place."""
    for column in range(len(sums)):
        row = sums[column]
        for lane in range(len(n1)):
            row[lane] = (row[lane] - means[column] * n1[lane]) * by_column[column] * by_lane[lane]
    return sums


@kernel
def _moments(table: Table, counts: Longs) -> tuple[Floats, Floats]:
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
