"""The columns that a test sees in place of those that cannot be compared as they are."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from edgecount.base.arrays import Floats
from edgecount.design.columns.roles import Roles
from edgecount.design.columns.text import text_features
from edgecount.design.gather import Gathered
from edgecount.tables.table import Column, as_codes

_MANY_LEVELS = 24


@dataclass(frozen=True)
class Derived(Column):
    """One aspect of the column whose name it bears."""

    aspect: Literal["labels", "presence", "length", "characters"] = "labels"


@dataclass(frozen=True)
class Aspects:
    rows: Gathered
    """With the derived columns after the table's own."""
    of_values: dict[int, list[int]]
    """For each compared column, the positions that stand for it."""
    of_presence: dict[int, int]
    """For an id with missing cells, the position that marks them."""


def derive_columns(rows: Gathered, roles: Roles, ids: list[int]) -> Aspects:
    """`ids` are the columns whose values some test leaves out."""
    added: list[tuple[Derived, Floats]] = []

    def place(*columns: tuple[Derived, Floats]) -> list[int]:
        added.extend(columns)
        end = len(rows.columns) + len(added)
        return list(range(end - len(columns), end))

    of_values, of_presence = {}, {}
    for j, role in roles.compared.items():
        of_values[j] = [] if role == "text" else [j]
        if role == "category" and not rows.columns[j].labels:
            column, codes = _labels(rows.columns[j], rows.cells(j).copy())
            # Too many numbers to compare one by one may still lie in another range.
            ranged = j in roles.profiles and len(column.labels) > _MANY_LEVELS
            of_values[j] = [j] * ranged + place((column, codes))
        elif role in ("text", "category_and_text"):
            of_values[j] += place(*_text(rows.columns[j], rows.cells(j)))
    for j in ids:
        if (missing := np.isnan(rows.cells(j))).any():
            marks = Derived(rows.columns[j].name, "category", ("present",), aspect="presence")
            [of_presence[j]] = place((marks, np.where(missing, np.nan, 0.0)))
    return Aspects(_extended(rows, added), of_values, of_presence)


def _labels(column: Column, cells: Floats) -> tuple[Derived, Floats]:
    return Derived(column.name, "category", as_codes(column, cells)), cells


def _text(column: Column, cells: Floats) -> list[tuple[Derived, Floats]]:
    features = text_features(column.labels)
    # The length marks missing cells, so the other coordinates need not.
    for_missing = np.append(np.nan, np.zeros(features.shape[1] - 1))
    length, *characters = np.vstack([features, for_missing])[
        np.nan_to_num(cells, nan=-1).astype(np.int64)
    ].T
    return [
        (Derived(column.name, aspect="length"), length),
        *((Derived(column.name, aspect="characters"), values) for values in characters),
    ]


def _extended(rows: Gathered, added: list[tuple[Derived, Floats]]) -> Gathered:
    if not added:
        return rows
    width = len(rows.columns)
    values = np.empty((len(rows.group_of_row), width + len(added)), order="F")
    np.concatenate(rows.pieces, out=values[:, :width])
    for j, (_, cells) in enumerate(added, width):
        values[:, j] = cells
    columns = (*rows.columns, *(column for column, _ in added))
    return replace(rows, pieces=(values,), columns=columns, named=True)
