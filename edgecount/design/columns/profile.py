"""Facts about one column, each worked out only if a rule asks."""

from functools import cached_property

import numpy as np

from edgecount.base.arrays import Floats, Longs
from edgecount.design.gather import Gathered
from edgecount.tables.names import name_hint

_PROBE = 64
_NEARLY_ALL = 0.95
"""Real keys have a few repeats."""
_DENSE = 0.8
"""Row numbers still fill this share of their range after some rows were removed."""


class Profile:
    def __init__(self, rows: Gathered, position: int) -> None:
        self.rows, self.position = rows, position
        self.column = rows.columns[position]
        self.name = self.column.name
        self.hint = name_hint(self.name)
        self.text = self.column.type == "category"

    @cached_property
    def cells(self) -> Floats:
        return self.rows.cells(self.position)

    def head(self, count: int) -> Floats:
        return np.asarray(self.rows.pieces[0][:count, self.position], np.float64)

    @cached_property
    def whole(self) -> bool:
        """Whether the cells are labels or whole numbers."""
        if self.column.type != "number":
            return self.text
        return not _has_fraction(self.head(_PROBE)) and not _has_fraction(self.cells)

    @cached_property
    def _coding(self) -> tuple[Floats, Longs]:
        present = ~np.isnan(self.cells)
        cells, codes = self.cells[present], np.full(len(present), -1)
        if self.whole and len(cells) and np.ptp(cells) < 4 * len(cells):
            offsets = (cells - cells.min()).astype(np.int64)
            used = np.bincount(offsets) > 0
            values, codes[present] = (
                np.flatnonzero(used) + cells.min(),
                np.cumsum(used)[offsets] - 1,
            )
        else:
            values, codes[present] = np.unique(cells, return_inverse=True)
        return values, codes

    @property
    def values(self) -> Floats:
        """The distinct ones, in order."""
        return self._coding[0]

    @property
    def codes(self) -> Longs:
        """Each row's place in `values`, or -1 if its cell is missing."""
        return self._coding[1]

    @cached_property
    def counts(self) -> Longs:
        """Rows by sample and value."""
        return tally(self.codes, self.rows.group_of_row, len(self.rows.sizes))

    @cached_property
    def values_per_sample(self) -> Longs:
        return np.asarray(np.count_nonzero(self.counts, axis=1))

    @cached_property
    def shared(self) -> int:
        """How many values occur in more than one sample."""
        return int(np.count_nonzero(np.count_nonzero(self.counts, axis=0) > 1))

    @cached_property
    def missing(self) -> int:
        return int(np.count_nonzero(np.isnan(self.cells)))

    @cached_property
    def unique(self) -> bool:
        """Whether hardly any value repeats within a sample."""
        return bool(np.all(self.values_per_sample >= _NEARLY_ALL * self.counts.sum(axis=1)))

    @property
    def apart(self) -> bool:
        """Whether each sample has several values, and hardly any of them is in another."""
        several = self.values_per_sample.min() > 1
        return bool(several and self.shared <= (1 - _NEARLY_ALL) * len(self.values))

    @cached_property
    def consecutive(self) -> bool:
        """Whether the numbers leave few gaps, in each sample or in all together."""
        if self.text or not self.whole:
            return False
        return _dense(self.values) or all(_dense(self.values[own > 0]) for own in self.counts)

    @cached_property
    def adjacent(self) -> bool:
        """Whether the rows of a value lie together in their sample."""
        runs = sum(1 + np.count_nonzero(np.diff(own)) for own in self.rows.by_sample(self.codes))
        return bool(_NEARLY_ALL * runs <= self.values_per_sample.sum() + self.missing)


def tally(codes: Longs, group_of_row: np.ndarray, groups: int) -> Longs:
    """Rows by sample and code. Those with the code -1 are not counted."""
    width = int(codes.max(initial=-1)) + 2
    cells = np.bincount(group_of_row * np.int64(width) + codes + 1, minlength=groups * width)
    return cells.reshape(groups, width)[:, 1:]


def _has_fraction(cells: Floats) -> bool:
    return bool(np.any(np.floor(cells) < cells))


def _dense(values: Floats) -> bool:
    return len(values) > 1 and bool(values[-1] - values[0] < len(values) / _DENSE - 1 + 1e-9)
