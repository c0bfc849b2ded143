"""Some rows of each batch of the history, on which the sets are fitted."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from edgecount.base.arrays import Floats, Longs
from edgecount.monitor.reference.columns import Watched

_MOST_ROWS, _FEWEST_ROWS = 16_384, 2_048
_MOST_CELLS = 1 << 23
_WIDE = 100
"""With more columns of numbers, as in an embedding, single ones matter less than all together."""
_SMALLEST_SET = 0.002


def draw(batches: list[Longs], width: int) -> list[Longs]:
    """Equally many rows of each batch, where they have that many."""
    room = min(_MOST_ROWS, max(_MOST_CELLS // width, _FEWEST_ROWS))
    sizes = np.sort([len(rows) for rows in batches])
    share = np.max((room - np.cumsum(sizes) + sizes) // np.arange(len(sizes), 0, -1))
    return [rows[some_rows(len(rows), max(share, 2))] for rows in batches]


def some_rows(size: int, most: int) -> Longs:
    """A random choice in rising order, which is the same each time."""
    if size <= most:
        return np.arange(size)
    return np.sort(np.random.default_rng(size).choice(size, most, replace=False))


@dataclass(frozen=True)
class Sample:
    watched: list[Watched]
    lines: Floats
    """The rows come batch by batch."""
    starts: Longs
    """Of each batch's rows, and then their end."""

    def __len__(self) -> int:
        return len(self.starts) - 1

    def span(self, batch: int) -> slice:
        return slice(self.starts[batch], self.starts[batch + 1])

    @cached_property
    def batch_of_row(self) -> Longs:
        return np.arange(len(self)).repeat(np.diff(self.starts))

    @cached_property
    def wide(self) -> bool:
        return sum(own.aspect == "value" for own in self.watched) > _WIDE

    @property
    def least(self) -> int:
        """The fewest rows in a set."""
        return max(int(_SMALLEST_SET * self.lines.shape[1]), 5)

    @cached_property
    def ordered(self) -> Floats:
        return np.sort(self.lines)

    def quantiles(self, *levels: float) -> Floats:
        """By level and line, of the cells that are present. They are 0 where none is."""
        last = np.array([cells.searchsorted(np.inf) for cells in self.ordered]) - 1
        places = np.rint(np.outer(levels, last.clip(0))).astype(np.int64)
        return np.where(last >= 0, self.ordered[np.arange(len(last)), places], 0)

    @cached_property
    def spread(self) -> Floats:
        """Of each line, as a standard deviation that a few wild cells do not inflate."""
        low, high = self.quantiles(0.025, 0.975)
        return np.asarray(
            np.where(high > low, (high - low) / 4, np.ptp(self.quantiles(0, 1), axis=0))
        )
