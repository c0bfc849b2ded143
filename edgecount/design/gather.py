"""Bring the samples into one table: columns matched by name, and a sample for each row."""

from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from edgecount.base.arrays import Floats, Indices, Longs
from edgecount.base.errors import InvalidInput
from edgecount.base.notice import Notice
from edgecount.design.column_matching import match_columns, stack_tables
from edgecount.design.columns.infinite import with_stand_ins
from edgecount.design.options import SampleOptions
from edgecount.design.summary import LeftOut
from edgecount.tables.convert import as_distances, as_table, check_rows
from edgecount.tables.table import (
    MAX_GROUPS,
    MIN_ROWS,
    Cells,
    Column,
    check_size,
    label_of,
    name_key,
    quoted,
)

Element = TypeVar("Element", bound=np.generic)


@dataclass(frozen=True)
class Gathered:
    """The pooled rows before encoding."""

    pieces: tuple[Cells, ...]
    """To be stacked: the two samples if they are plain matrices, and otherwise one array."""
    columns: tuple[Column, ...]
    named: bool
    """False for plain matrices, which have no ids and no missing cells."""
    group_of_row: Indices
    group_names: tuple[str, ...]
    sizes: list[int]
    group_position: int | None = None
    kept_rows: Longs | None = None
    """With one table, those of its rows that are in a sample."""
    left_out: list[LeftOut] = field(default_factory=list)
    warnings: list[Notice] = field(default_factory=list)
    distances: Floats | None = None
    """Between the rows, if those were given. The columns are then only labels."""
    notes: tuple[str, ...] = ()

    @property
    def row_numbers(self) -> Longs:
        """Where the caller had each row: in its own sample, or in the one table."""
        return (
            self.kept_rows
            if self.kept_rows is not None
            else np.concatenate([*map(np.arange, self.sizes)])
        )

    def cells(self, position: int) -> Floats:
        parts = [piece[:, position] for piece in self.pieces]
        return np.asarray(parts[0] if len(parts) == 1 else np.concatenate(parts), np.float64)

    def take_cells(self, rows: Longs, positions: list[int]) -> Floats:
        """Some columns of some rows, all of which are in one sample."""
        if len(self.pieces) > 1 and rows[0] >= self.sizes[0]:
            return np.asarray(self.pieces[1][rows[:, None] - self.sizes[0], positions], np.float64)
        return np.asarray(self.pieces[0][rows[:, None], positions], np.float64)

    def by_sample(self, values: NDArray[Element]) -> list[NDArray[Element]]:
        if self.group_position is None:
            return [values[: self.sizes[0]], values[self.sizes[0] :]]
        return [values[self.group_of_row == group] for group in range(len(self.sizes))]

    def find(self, names: list[str] | None, option: str) -> list[int]:
        """Positions of the named columns, except those that are already left out."""
        gone = {name_key(entry.column) for entry in self.left_out}
        wanted = [name for name in names or () if name_key(name) not in gone]
        return find_columns(self.columns, wanted, option)


def find_columns(columns: tuple[Column, ...], wanted: list[str], option: str) -> list[int]:
    if not wanted:
        return []
    exact = {column.name: j for j, column in enumerate(columns)}
    loose = {name_key(name): j for name, j in exact.items()}
    if unknown := [name for name in wanted if name_key(name) not in loose]:
        raise InvalidInput(
            f"{option}: no column is named {quoted(*unknown)}; the columns are {quoted(*exact)}"
        )
    return [exact.get(name, loose[name_key(name)]) for name in wanted]


def two_groups(n1: int, n2: int) -> Indices:
    group_of_row = np.zeros(n1 + n2, np.int32)
    group_of_row[n1:] = 1
    return group_of_row


def gather(
    *, x: Any, y: Any, data: Any, distances: Any, n1: int | None, options: SampleOptions
) -> Gathered:
    """`x` with `y`, the groups of `data`, or `distances` split after `n1` or labelled by `data`."""
    given = "".join(str(int(value is not None)) for value in (x, y, data, distances))
    if given not in ("1100", "0010", "0001", "0011"):
        raise InvalidInput(
            "give x and y, or data with group_column, or distances with either n1 or data"
        )
    if n1 is not None and given != "0001":
        raise InvalidInput("n1 goes with distances alone; leave it out")
    if distances is not None:
        return _gather_distances(distances, n1, data, options)
    if data is None and options.group_column is not None:
        raise InvalidInput("group_column splits one table; leave it out when giving x and y")
    rows = gather_pair(x, y, options) if data is None else gather_groups(data, options)
    pieces, columns = with_stand_ins(rows.pieces, rows.columns)
    return replace(rows, pieces=pieces, columns=columns)


def _gather_distances(
    distances: Any, n1: int | None, labels: Any, options: SampleOptions
) -> Gathered:
    needs_labels = ["group_column", "cluster_column", "strata_column", "exclude"]
    for name in ("columns", "categorical", *(needs_labels if labels is None else ())):
        if getattr(options, name) is not None:
            remedy = "give a table of labels as data" if name in needs_labels else "leave it out"
            raise InvalidInput(f"{name} needs a table, and distances have no columns; {remedy}")
    if labels is None:
        matrix = as_distances(distances, n1)
        assert n1 is not None
        sizes, nothing = [int(n1), len(matrix) - int(n1)], np.empty((len(matrix), 0))
        return Gathered(
            (nothing,), (), False, two_groups(*sizes), ("x", "y"), sizes, distances=matrix
        )
    table = as_table(labels, "data")
    rows, matrix = gather_groups(table, options), as_distances(distances, MIN_ROWS)
    if len(matrix) != len(table):
        raise InvalidInput(
            f"data has {len(table):,} rows and distances has {len(matrix):,}; give one row of "
            "labels for each row of distances, in the same order"
        )
    kept = rows.row_numbers
    return replace(
        rows, distances=matrix if len(kept) == len(matrix) else matrix[np.ix_(kept, kept)]
    )


def gather_pair(x: Any, y: Any, options: SampleOptions) -> Gathered:
    first, second = as_table(x, "x"), as_table(y, "y")
    sizes = [len(first), len(second)]
    check_rows("x", sizes[0])
    check_rows("y", sizes[1])
    check_size("x with y", sum(sizes), first.values.shape[1])
    groups = two_groups(*sizes)
    pairs, left_out = match_columns(first, second, options)
    notes = (*(f"x: {note}" for note in first.notes), *(f"y: {note}" for note in second.notes))
    if first.header is None and second.header is None:
        columns = (first if first.values.dtype == np.float32 else second).columns
        return Gathered((first.values, second.values), columns, False, groups, ("x", "y"), sizes)
    both = stack_tables(first, second, pairs)
    return Gathered(
        (both.values,),
        both.columns,
        True,
        groups,
        ("x", "y"),
        sizes,
        left_out=left_out,
        notes=notes,
    )


def gather_groups(data: Any, options: SampleOptions) -> Gathered:
    table = as_table(data, "data")
    if options.group_column is None:
        raise InvalidInput("one table needs group_column, which says which sample each row is in")
    columns = table.columns
    [position] = find_columns(columns, [options.group_column], "group_column")
    cells = table.values[:, position]
    values, names = _choose_groups(columns[position], cells, options)
    group_of_row = np.full(len(cells), -1, np.int32)
    for group, value in enumerate(values):
        group_of_row[cells == value] = group
    kept = np.flatnonzero(group_of_row >= 0)
    sizes = np.bincount(group_of_row[kept]).tolist()
    for name, size in zip(names, sizes, strict=True):
        check_rows(f"group {quoted(name)}", size)
    warnings = []
    if unassigned := np.count_nonzero(np.isnan(cells)):
        message = f"{unassigned} row(s) with no {quoted(columns[position].name)} were left out."
        warnings.append(Notice("rows_left_out", message))
    rows = table.values if len(kept) == len(cells) else table.values.T.take(kept, axis=1).T
    named = table.header is not None
    return Gathered(
        (rows,),
        columns,
        named,
        group_of_row[kept],
        names,
        sizes,
        position,
        kept,
        warnings=warnings,
        notes=table.notes,
    )


def _choose_groups(
    column: Column, cells: Cells, options: SampleOptions
) -> tuple[list[float], tuple[str, ...]]:
    values = np.unique(cells[~np.isnan(cells)])
    count = len(options.groups or values)
    if not 2 <= count <= MAX_GROUPS:
        raise InvalidInput(
            f"group_column {quoted(column.name)} gives {count} group(s); a test needs 2 to "
            f"{MAX_GROUPS}. Choose another column, or pick values with the option groups"
        )
    found = {label_of(column, value): value for value in values}
    loose = {name_key(label): label for label in found}
    if column.type == "boolean":
        loose |= {"false": column.labels[0], "true": column.labels[1]}
    names = [n if n in found else loose.get(name_key(n), n) for n in options.groups or found]
    if unknown := [name for name in names if name not in found]:
        raise InvalidInput(
            f"groups: no row has {quoted(*unknown)} in {quoted(column.name)}; "
            f"the groups are {quoted(*found)}"
        )
    if len(set(names)) < len(names):
        raise InvalidInput("groups names the same group twice")
    return [found[name] for name in names], tuple(names)
