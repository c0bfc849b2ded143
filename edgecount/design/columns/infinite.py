"""Infinite cells, which a test sees as values beyond their column's finite ones."""

import math
from dataclasses import dataclass

import numpy as np

from edgecount.tables.table import Cells, Column


@dataclass(frozen=True)
class Unbounded(Column):
    finite: tuple[float, float] = (0.0, 0.0)
    """Its least and greatest finite values. Those beyond them stand for infinities."""


def with_stand_ins(
    pieces: tuple[Cells, ...], columns: tuple[Column, ...]
) -> tuple[tuple[Cells, ...], tuple[Column, ...]]:
    """An infinity lies one more width of the column beyond its end."""
    if not any(np.isinf(piece).any() for piece in pieces):
        return pieces, columns
    values, marked = np.concatenate(pieces, dtype=np.float64), list(columns)
    for j in np.flatnonzero(np.isinf(values).any(axis=0)):
        cells = values[:, j]
        finite = cells[np.isfinite(cells)].tolist() or [0.0]
        low, high = min(finite), max(finite)
        width, largest = high - low or abs(high) or 1.0, float(np.finfo(float).max)
        cells.clip(max(low - width, -largest), min(high + width, largest), out=cells)
        marked[j] = Unbounded(**vars(columns[j]), finite=(low, high))
    return tuple(
        np.split(values, np.cumsum([len(piece) for piece in pieces[:-1]], dtype=int))
    ), tuple(marked)


def given(column: Column, value: float) -> float:
    """The value as the caller had it."""
    if isinstance(column, Unbounded) and not column.finite[0] <= value <= column.finite[1]:
        return math.copysign(math.inf, value - column.finite[0])
    return value
