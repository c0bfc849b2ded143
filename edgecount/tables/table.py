"""A parsed sample: one numeric array, and what its columns mean."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Literal
from unicodedata import normalize

import numpy as np
from numpy.typing import NDArray

from edgecount.base.arrays import Floats
from edgecount.base.errors import InvalidInput

MAX_ROWS = 50_000_000
MAX_COLUMNS = 50_000
MAX_CELLS = 1_000_000_000
MAX_TEXT = 1000
"""Characters in a column's name, and in a label as it is kept."""
MAX_GROUPS = 50
MIN_ROWS = 2

ColumnType = Literal["number", "boolean", "category", "date", "empty"]
Cells = NDArray[np.float32] | NDArray[np.float64]


@dataclass(frozen=True)
class Column:
    name: str
    type: ColumnType = "number"
    labels: tuple[str, ...] = ()
    """The names of the codes 0, 1, ... They are sorted, unless each row has its own."""
    single: bool = False
    """True if the source held float32."""
    problem: str | None = None
    """Why the column can serve only as labels, and a remedy. Comparing it unasked is an error."""


@dataclass(frozen=True)
class ColumnDescription:
    """A column as it was understood."""

    name: str
    """From the header, or else its position from 0."""
    type: ColumnType
    """What its cells were read as."""
    missing: int
    """How many of its cells are missing."""
    categories: int | None
    """For a category, how many different labels it has."""
    problem: str | None = None
    """Why a test refuses this column, unless it is listed in `categorical` or `exclude`."""


@dataclass(frozen=True)
class TableDescription:
    rows: int
    columns: list[ColumnDescription]
    notes: list[str]
    """What the reader worked out, such as a skipped title or decimal commas."""


@dataclass(frozen=True)
class Table:
    values: Cells
    """Rows by columns. NaN is missing, a category is its code and a date is in Unix seconds.

    A number may be infinite.
    """
    header: tuple[Column, ...] | None = None
    """None for a plain matrix, which has no NaN and whose columns are matched by position."""
    notes: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.values)

    @property
    def columns(self) -> tuple[Column, ...]:
        single = self.values.dtype == np.float32
        return _matrix_columns(self.values.shape[1], single) if self.header is None else self.header

    def describe(self) -> TableDescription:
        columns = [
            ColumnDescription(
                column.name,
                column.type,
                int(np.count_nonzero(np.isnan(self.values[:, j]))) if self.header else 0,
                len(column.labels) if column.type == "category" else None,
                column.problem,
            )
            for j, column in enumerate(self.columns)
        ]
        return TableDescription(len(self), columns, list(self.notes))


def check_size(name: str, rows: int, columns: int) -> None:
    for count, limit, what in (
        (rows, MAX_ROWS, "rows"),
        (columns, MAX_COLUMNS, "columns"),
        (rows * columns, MAX_CELLS, "cells"),
    ):
        if count > limit:
            raise InvalidInput(f"{name} has {count:,} {what}; the limit is {limit:,}")


def name_key(name: str) -> str:
    """What must agree for two column names to match: all but letter case, spaces and "_"."""
    return " ".join(normalize("NFKC", name).replace("_", " ").split()).casefold()


def shortened(name: str, most: int) -> str:
    """It loses its middle, visibly, since long names tend to differ at one of their ends."""
    half = most // 2
    return name if len(name) <= most else f"{name[:half]}…{name[half + 1 - most :]}"


def quoted(*names: str) -> str:
    """A few names for a message, cut short so that no message grows with the input."""
    shown = ", ".join(repr(shortened(name, 100 if len(names) <= 4 else 60)) for name in names[:8])
    return shown + (f" and {len(names) - 8} more" if len(names) > 8 else "")


def sample_name(name: str) -> str:
    """Quoted unless it is one word, lest it run into the words and numbers around it."""
    return name if name.isidentifier() else quoted(name)


def position_names(count: int) -> list[str]:
    """What columns are called when they have no names."""
    return [str(j) for j in range(count)]


def label_of(column: Column, value: float) -> str:
    """A cell as text."""
    if column.labels:
        return column.labels[int(value)]
    if column.type == "date":
        return str(np.datetime64(round(value), "s")).removesuffix("T00:00:00")
    return repr(float(value) + 0.0).removesuffix(".0")


def as_codes(column: Column, cells: Floats) -> tuple[str, ...]:
    """Turn the cells into codes in place, and return their labels."""
    if column.labels:
        return column.labels
    present = ~np.isnan(cells)
    values, cells[present] = np.unique(cells[present], return_inverse=True)
    return tuple(label_of(column, value) for value in values)


@lru_cache(maxsize=8)
def _matrix_columns(width: int, single: bool) -> tuple[Column, ...]:
    return tuple(Column(name, single=single) for name in position_names(width))
