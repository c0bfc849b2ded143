"""The form in which sets of rows are held: runs of bins in partitions of the rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from edgecount.base.arrays import Floats, Longs
from edgecount.design.columns.infinite import given
from edgecount.tables.table import Column, label_of, quoted

Bins = NDArray[np.uint8]


class Family(IntEnum):
    BLANKS = 0
    CATEGORIES = 1
    VALUES = 2
    ROUNDNESS = 3
    TAILS = 4
    OUTLIERS = 5
    MISFITS = 6
    RARITIES = 7
    CORNERS = 8


@dataclass(frozen=True)
class Sets:
    """Set s holds the rows whose bin in `partition[s]` is from `low[s]` to below `high[s]`."""

    bins: Bins
    """Partitions by rows. Bin 0 is in no set."""
    columns: Longs
    """Per partition, its column and a second one, or -1."""
    partition: Longs
    """In rising order."""
    low: Longs
    high: Longs
    family: Longs
    describe: Callable[[int], str]
    """A clause that is true of a set's rows. It outlives the search, so it holds no cells."""


@dataclass(frozen=True)
class Lines:
    """Columns as they were given, one per line. Missing cells are infinite."""

    cells: Floats
    columns: list[Column]
    places: Longs
    """Of the lines, among all the compared columns."""

    @cached_property
    def labelled(self) -> NDArray[np.bool_]:
        return have_labels(self.columns)

    def take(self, chosen: NDArray[np.bool_] | Longs) -> "Lines":
        places = np.arange(len(self.columns))[chosen]
        if len(places) == len(self.columns):
            return self
        return Lines(self.cells[places], [self.columns[j] for j in places], self.places[places])

    def without_cells(self) -> "Lines":
        return Lines(np.empty((len(self.columns), 0)), self.columns, self.places)

    def name(self, line: int) -> str:
        return name_of(self.columns[line])

    def show(self, line: int, value: float) -> str:
        column = self.columns[line]
        if column.labels:
            return quoted(label_of(column, value))
        if column.type == "date":
            return label_of(column, value)
        return f"{given(column, value):{',' * int(abs(value) >= 1e4)}.12g}"

    def show_cut(self, line: int, inside: float, outside: float) -> str:
        """The shortest number that parts the same rows as `inside`, the value next to `outside`."""
        if self.columns[line].type == "date":
            return self.show(line, inside)
        for digits in range(3, 17):
            for near in (inside, inside / 2 + outside / 2):
                cut = float(f"{near:.{digits}g}")
                if cut != outside and min(inside, outside) <= cut <= max(inside, outside):
                    return repr(cut + 0.0).removesuffix(".0")
        return repr(float(inside))

    def alone(self) -> Longs:
        return np.array([(place, -1) for place in self.places.tolist()], np.int64).reshape(-1, 2)


def have_labels(columns: Sequence[Column]) -> NDArray[np.bool_]:
    return np.array([bool(column.labels) for column in columns], np.bool_)


def name_of(column: Column) -> str:
    prefix = {"length": "the length of ", "characters": "a score of the characters in "}
    return prefix.get(getattr(column, "aspect", ""), "") + quoted(column.name)
