"""Sums of features over the x rows as standard scores, under the design's own relabelling.

With t a unit's total of a feature, less its stratum's mean, and n of a stratum's m units in x, the
sum has mean 0 and variance sum n (m - n) / (m (m - 1)) t^2. So a column that depends on the subject
counts for little, and one that does not keeps all its power.
"""

from collections.abc import Callable
from functools import reduce
from typing import NamedTuple

import numpy as np

from edgecount.base.arrays import Flags, Floats, Indices, Longs, Words, ratio
from edgecount.calibration.column_sums import Table, sum_columns
from edgecount.calibration.means_bound import means_bound
from edgecount.kernels.jit import entry, kernel
from edgecount.points.alignment import subtract_by
from edgecount.statistics.adaptive.feature_fit import sample_of
from edgecount.statistics.adaptive.features import Unstored
from edgecount.statistics.ground import Ground
from edgecount.work import Work, spans

_BLOCK_NODES = 1 << 14
_ROUNDING = 1e-14
"""A share of a feature's own sum of squares."""


class _Block(NamedTuple):
    nodes: slice
    places: slice
    node_of_place: Indices
    """Counted within the block."""


class FeatureSums:
    """`table[index]` holds the features of the rows in `order`. `index` never falls."""

    def __init__(
        self, table: Table | Unstored, index: Indices, order: Indices, ground: Ground, work: Work
    ) -> None:
        self._table, self._rows, self._work = table, len(index), work
        self._blocks = []
        for begin, end in spans(len(table), _BLOCK_NODES):
            places = slice(*index.searchsorted(np.array([begin, end], np.int32)).tolist())
            self._blocks.append(_Block(slice(begin, end), places, index[places] - begin))
        origin = table[:1][0].astype(np.float64)
        totals, squares = self._added(
            work, lambda rows, block: _moments(rows, np.bincount(block.node_of_place), origin)
        )
        self._means, squares = origin + totals / len(index), squares - totals**2 / len(index)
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

    def scores(self, bits: Words, n1: Floats, work: Work) -> Floats:
        """Per feature and lane."""
        rows = self._rows
        by_lane = np.sqrt(rows * (rows - 1.0) / np.maximum(n1 * (rows - n1), 1))
        if self._fixed_factor:
            by_lane[:] = self._fixed_factor
        sums = self._added(
            work, lambda own, block: sum_columns(bits[block.places], own, block.node_of_place)
        )
        return _standardised(sums, n1, self._means, self._factors, by_lane)

    def standard_rows(self, most: int, columns: slice) -> Floats:
        """Some rows, or units, of these features, each feature with mean 0 and variance 1."""
        if self._unit_totals is None:
            step = -(-len(self._table) // most)
            centred, count = self._table[::step][:, columns] - self._means[columns], self._rows
        else:
            scales = np.sqrt(sample_of(self._unit_weights, most))[:, None]
            centred, count = sample_of(self._unit_totals, most)[:, columns] * scales, self.pieces
        return np.asarray(centred * (self._factors[columns] * np.sqrt(count)))

    def tail_bound(self, is_x: Flags, columns: slice) -> float:
        """That relabelling independent rows parts the means of these features at least so far."""

        def products(rows: Table, block: _Block) -> Floats:
            own = rows[:, columns][block.node_of_place] - self._means[columns]
            return np.vstack([own.T @ own, is_x[block.places] @ own])

        both = self._added(self._work, products)[:, self.varies[columns] > 0]
        return means_bound(
            both[:-1][self.varies[columns] > 0], both[-1], int(is_x.sum()), len(is_x)
        )

    def _added(self, work: Work, measure: Callable[[Table, _Block], Floats]) -> Floats:
        """Over the blocks, in an order that threads do not change."""
        parts = work.map(lambda block: measure(self._table[block.nodes], block), self._blocks)
        return reduce(np.add, parts)

    def _totals_by(self, code_of_place: Longs) -> Floats:
        totals = np.zeros((code_of_place.max() + 1, self._table.shape[1]))
        for block in self._blocks:
            _add_by(
                self._table[block.nodes], block.node_of_place, code_of_place[block.places], totals
            )
        return totals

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
        lone = units.stratified and len(present) == self._rows  # each unit is a row of the table
        totals = np.asarray(self._table, np.float64) if lone else self._totals_by(unit_of_place)
        if not units.stratified:
            totals -= np.outer(np.bincount(unit_of_place), self._means)
        whole = counts.sum(axis=1, keepdims=True)
        weights = ratio(counts * (whole - counts), whole * (whole - 1.0)).mean(axis=1)
        expected = stratum_rows @ (counts / whole)
        usual = np.mean(expected * (self._rows - expected)) / (self._rows * (self._rows - 1))
        self._unit_totals, self._unit_weights = totals, weights[strata] / usual
        if counts.shape[1] == 2:
            self._fixed_factor = float(usual**-0.5)
        return np.asarray(np.einsum("i,ij,ij->j", self._unit_weights, totals, totals))

    def _centre_within(self, stratum_of_place: Longs, stratum_rows: Longs) -> None:
        """In place: with strata, the table has a row of floats for each place."""
        means = ratio(self._totals_by(stratum_of_place), stratum_rows[:, None])
        subtract_by(np.asarray(self._table, np.float64), stratum_of_place, means)
        self._means[:] = 0


@entry
def _add_by(table: Table, index: Indices, codes: Longs, totals: Floats) -> None:
    for place in range(len(index)):
        own, row = totals[codes[place]], table[index[place]]
        for column in range(len(row)):
            own[column] += row[column]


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
def _moments(table: Table, counts: Longs, origin: Floats) -> Floats:
    """Over all rows, each column's sum of deviations from `origin`, and of their squares."""
    both = np.zeros((2, table.shape[1]))
    totals, squares = both[0], both[1]
    for node in range(len(table)):
        row, count = table[node], float(counts[node])
        for column in range(len(row)):
            change = row[column] - origin[column]
            totals[column] += count * change
            squares[column] += count * change * change
    return both
