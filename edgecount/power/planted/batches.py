"""Two disjoint batches of a table's rows, with a change planted in the second."""

import math
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from edgecount.base.arrays import Floats, Longs
from edgecount.base.errors import InvalidInput
from edgecount.design.gather import find_columns
from edgecount.power.planted.spec import PlantSpec
from edgecount.tables.table import Column, Table, quoted

_DAY = 86_400
_DECIMALS = range(-3, 7)


class Batches:
    """Rows are drawn without replacement, and subjects whole."""

    def __init__(self, table: Table, plant: PlantSpec, subjects: str | None) -> None:
        self._table, self._plant = table, plant
        [self._position] = find_columns(table.columns, [plant.column], "plant.column")
        self._cells = table.values[:, self._position].astype(np.float64)
        self.column = table.columns[self._position]
        self._changed, self._value = _read_value(self.column, plant)
        self._step = _step_of(self._cells)
        self._held = np.count_nonzero(self._cells == self._value) if plant.change == "lose" else 0
        if plant.change == "lose" and not self._held:
            raise InvalidInput(
                f"plant.value: no row has {quoted(plant.value or '')} in {quoted(self.column.name)}"
            )
        self._subject_of_row: Longs | None = None
        self._largest_subject = 0
        if subjects is not None:
            [position] = find_columns(table.columns, [subjects], "cluster_column")
            ids = table.values[:, position]
            self._subject_of_row = np.unique(ids, return_inverse=True, equal_nan=False)[1]
            self._largest_subject = int(np.bincount(self._subject_of_row).max())

    @property
    def most_rows(self) -> int:
        """The largest n1 + n2 that can always be drawn."""
        return len(self._table) - int(self._held) - self._largest_subject

    def draw(self, n1: int, n2: int, share: float, random: Generator) -> tuple[Table, Table]:
        first, rest = self._split(n1, n2, random)
        marked = random.random(len(rest)) < share
        if self._plant.change == "lose":
            rest, marked = rest[~(marked & (self._cells[rest] == self._value))], marked & False
        rows, marked = rest[:n2], marked[:n2]
        x, y = (self._table.values[taken].astype(np.float64) for taken in (first, rows))
        y[marked, self._position] = self._new(self._cells[rows[marked]], random)
        header = list(self._table.columns)
        header[self._position] = self._changed
        return Table(x, tuple(header)), Table(y, tuple(header))

    def _split(self, n1: int, n2: int, random: Generator) -> tuple[Longs, Longs]:
        """The rows of x, and enough others for y."""
        subject, size = self._subject_of_row, len(self._table)
        if subject is None:
            order = random.choice(size, n1 + n2 + self._held, replace=False)
            return order[:n1], order[n1:]
        order = np.argsort(random.permutation(size)[subject], stable=True)
        rest = order[n1:]
        return order[:n1], rest[subject[rest] != subject[order[n1 - 1]]]

    def _new(self, cells: Floats, random: Generator) -> Floats | float:
        plant = self._plant
        if plant.amount is None:
            return self._value
        if plant.change == "scale":
            moved = cells * plant.amount
        else:
            moved = cells + plant.amount * (_DAY if self.column.type == "date" else 1)
        if self._step is None:
            return moved
        # New digits would give the change away. Rounding at random keeps its mean.
        steps = np.floor((moved * 10.0**self._step).round(6) + random.random(len(moved)))
        written = steps / 10**self._step if self._step > 0 else steps * 10**-self._step
        return np.asarray(written.astype(self._table.values.dtype), np.float64)


def _read_value(column: Column, plant: PlantSpec) -> tuple[Column, float]:
    """The column with any label that is new to it, and `value` as a cell."""
    name, value = quoted(column.name), plant.value
    kinds = ("number", "date") if plant.change == "shift" else ("number",)
    if plant.amount is not None and column.type not in kinds:
        raise InvalidInput(f"plant: {name} has no numbers to {plant.change}; blank, fill or lose")
    if value is None:
        return column, math.nan
    if column.labels:
        labels = column.labels if value in column.labels else (*column.labels, value)
        new = {} if labels is column.labels else {"labels": labels, "type": "category"}
        return replace(column, **new), labels.index(value)  # type: ignore[arg-type]
    try:
        if column.type == "date":
            return column, float(np.datetime64(value, "s").astype(np.int64))
        return column, float(np.float32(value) if column.single else value)
    except ValueError:
        raise InvalidInput(
            f"plant.value: {quoted(value)} is not a {column.type}, as the cells of {name} are"
        ) from None


def _step_of(cells: Floats) -> int | None:
    """The decimals to which a column is written, if it is rounded."""
    present = cells[np.isfinite(cells)][:10_000]
    rounded = (d for d in _DECIMALS if np.allclose(present, present.round(d), 1e-7, 0))
    return next(rounded, None) if present.any() else 0
