"""Checks on what callers pass as a sample. Messages count rows and columns from 0."""

from collections.abc import Mapping, Sequence
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np

from edgecount.base.arrays import Floats
from edgecount.base.errors import InvalidInput
from edgecount.tables.table import MIN_ROWS, Cells, Table, check_size
from edgecount.work import spans

_CELLS_AT_ONCE = 1 << 18
_TILE = 512
# Distances computed in float32, or by the expanded square, are symmetric only this closely.
_DISTANCE_TOLERANCE = 1e-6


def as_table(sample: Any, name: str) -> Table:
    """A matrix, flat list, list of records, mapping of columns or data frame as a `Table`."""
    if isinstance(sample, Table):
        return sample
    if _is_frame(sample):
        from edgecount.tables.frames import frame_table  # polars takes 0.2 s to import

        return frame_table(sample, name)
    cells = _as_cells(sample, name)
    _refuse(np.isnan, cells, name, "NaN; for missing cells, send a table or records")
    return Table(cells)


def _is_frame(sample: Any) -> bool:
    if isinstance(sample, np.ndarray):
        typed = bool(sample.dtype.names) or sample.dtype.kind in "mM"
        return sample.ndim in (1, 2) and (typed or np.ma.is_masked(sample))
    if isinstance(sample, list | tuple):
        return bool(sample) and isinstance(sample[0], Mapping)
    library = type(sample).__module__.partition(".")[0]
    known = library in ("pandas", "polars", "pyarrow")
    return known or isinstance(sample, Mapping) or hasattr(sample, "columns")


def as_matrix(sample: Any, name: str) -> Cells:
    """A finite, two-dimensional float array. It is a copy only where it has to be."""
    cells = _as_cells(sample, name)
    _refuse(np.isnan, cells, name, "NaN or masked; give finite numbers only")
    _refuse(np.isinf, cells, name, "infinite; give finite numbers only")
    return cells


def _as_cells(sample: Any, name: str) -> Cells:
    if np.ma.is_masked(sample):
        sample = np.ma.filled(sample.astype(np.float64), np.nan)
    try:
        array = np.asarray(sample)
    except ValueError:
        raise InvalidInput(_first_flaw(sample, name)) from None
    if array.ndim not in (1, 2):
        raise InvalidInput(
            f"{name} must be a list of rows, a flat list of numbers or a table; "
            f"it has {array.ndim} dimensions"
        )
    if array.dtype.kind not in "fiub" and (flaw := _first_flaw(sample, name)):
        raise InvalidInput(flaw)
    matrix = array[:, None] if array.ndim == 1 else array
    check_size(name, *matrix.shape)
    if matrix.shape[1] == 0:
        raise InvalidInput(f"{name} has no columns; each row needs at least one number")
    single = matrix.dtype.kind == "f" and matrix.itemsize <= 4
    try:
        return np.asarray(matrix, np.float32) if single else np.asarray(matrix, np.float64)
    except (OverflowError, ValueError):
        raise InvalidInput(f"{name} holds a number that does not fit in float64") from None


def check_rows(name: str, rows: int) -> None:
    if rows < MIN_ROWS:
        raise InvalidInput(
            f"{name} has {rows} row{'s' * (rows != 1)}; "
            f"each sample needs at least {MIN_ROWS} rows (the minimum)"
        )


def as_distances(distances: Any, n1: int | None) -> Floats:
    """A symmetric float64 matrix with a zero diagonal, whose first `n1` rows are sample x."""
    given = as_matrix(distances.values if isinstance(distances, Table) else distances, "distances")
    size, width = given.shape
    if size != width:
        raise InvalidInput(f"distances must be square; it has {size} rows and {width} columns")
    if n1 is None:
        raise InvalidInput("distances needs n1, the number of leading rows that are sample x")
    if not isinstance(n1, int | np.integer) or not MIN_ROWS <= n1 <= size - MIN_ROWS:
        raise InvalidInput(
            f"n1 must be a whole number that leaves each sample at least {MIN_ROWS} "
            f"of the {size} rows of distances"
        )
    slack = _DISTANCE_TOLERANCE * max(float(given.max()), 0.0)
    if given.min() < -slack:
        row, column = np.unravel_index(given.argmin(), given.shape)
        raise InvalidInput(f"{_place('distances', row, column)} is negative")
    if given.diagonal().max() > slack:
        row = given.diagonal().argmax()
        raise InvalidInput(
            f"{_place('distances', row, row)} is on the diagonal and must be 0; "
            "give distances, not similarities"
        )
    return _symmetrised(given, slack)


def _symmetrised(given: Cells, slack: float) -> Floats:
    result = np.empty(given.shape)
    for top, bottom in spans(len(given), _TILE):
        for left, right in spans(bottom, _TILE):
            tile, mirror = given[top:bottom, left:right], given[left:right, top:bottom].T
            uneven = np.abs(tile - mirror) > slack
            if uneven.any():
                row, column = np.argwhere(uneven)[0] + (top, left)
                raise InvalidInput(
                    f"{_place('distances', row, column)} differs from row {column}, "
                    f"column {row}; the matrix must be symmetric"
                )
            larger = np.maximum(np.maximum(tile, mirror), 0.0) + 0.0
            result[top:bottom, left:right] = larger
            result[left:right, top:bottom] = larger.T
    np.fill_diagonal(result, 0.0)
    return result


def _place(name: str, row: Any, column: Any) -> str:
    return f"{name}: row {row}, column {column} (counting from 0)"


def _refuse(flawed: np.ufunc, cells: Cells, name: str, what: str) -> None:
    for begin, end in spans(len(cells), max(1, _CELLS_AT_ONCE // cells.shape[1])):
        flaws = flawed(cells[begin:end])
        if flaws.any():
            row, column = np.argwhere(flaws)[0] + (begin, 0)
            raise InvalidInput(f"{_place(name, row, column)} is {what}")


def _first_flaw(rows: Any, name: str) -> str | None:
    """Why numpy did not see a matrix of numbers."""
    width = None
    for i, row in enumerate(rows):
        nested = isinstance(row, Sequence | np.ndarray) and not isinstance(row, str | bytes)
        cells = row if nested else [row]
        if width is None:
            width, first_nested = len(cells), nested
        if len(cells) != width or nested != first_nested:
            found = f"has {len(cells)} columns" if nested else "is not a list"
            return (
                f"{name}: row {i} (counting from 0) {found}, unlike row 0; "
                f"every row needs the same {width} columns"
            )
        for j, cell in enumerate(cells):
            if not isinstance(cell, Real | Decimal | np.bool_):
                return (
                    f"{_place(name, i, j)} is not a number. "
                    "For text or missing cells, send a table or records"
                )
    return None
