"""Bring the samples into one table: columns matched by name, and a sample for each row."""

from collections import Counter
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from edgecount.arrays import Floats, Indices, Longs
from edgecount.errors import InvalidInput
from edgecount.notice import Notice
from edgecount.samples.names import name_hint
from edgecount.samples.options import SampleOptions
from edgecount.samples.summary import LeftOut
from edgecount.samples.table import (
    MAX_GROUPS,
    Cells,
    Column,
    Table,
    check_size,
    name_key,
    position_names,
    quoted,
)
from edgecount.samples.validate import as_table, check_rows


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
    row_numbers: Longs | None = None
    left_out: list[LeftOut] = field(default_factory=list)
    warnings: list[Notice] = field(default_factory=list)

    def cells(self, position: int) -> Floats:
        parts = [piece[:, position] for piece in self.pieces]
        return np.asarray(parts[0] if len(parts) == 1 else np.concatenate(parts), np.float64)

    def by_sample(self, values: Floats) -> list[Floats]:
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


def label_of(column: Column, value: float) -> str:
    """A cell as text."""
    if column.labels:
        return column.labels[int(value)]
    if column.type == "date":
        return str(np.datetime64(round(value), "s")).removesuffix("T00:00:00")
    return repr(float(value) + 0.0).removesuffix(".0")


def gather_pair(x: Any, y: Any, options: SampleOptions) -> Gathered:
    first, second = as_table(x, "x"), as_table(y, "y")
    sizes = [len(first), len(second)]
    check_rows("x", sizes[0])
    check_rows("y", sizes[1])
    check_size("x with y", sum(sizes), first.values.shape[1])
    groups = two_groups(*sizes)
    pairs, left_out = _match_columns(first, second, options)
    if first.header is None and second.header is None:
        columns = (first if first.values.dtype == np.float32 else second).columns
        return Gathered((first.values, second.values), columns, False, groups, ("x", "y"), sizes)
    values = np.empty((sum(sizes), len(pairs)), order="F")
    ours, theirs, joined = first.columns, second.columns, []
    for k, (i, j) in enumerate(pairs):
        top, bottom = values[: sizes[0], k], values[sizes[0] :, k]
        top[:], bottom[:] = first.values[:, i], second.values[:, j]
        name = theirs[j].name if ours[i].name == str(i) else ours[i].name
        joined.append(replace(_join(ours[i], top, theirs[j], bottom), name=name))
    return Gathered((values,), tuple(joined), True, groups, ("x", "y"), sizes, left_out=left_out)


def _is_positional(table: Table) -> bool:
    return table.header is None or (
        [column.name for column in table.header] == position_names(len(table.header))
    )


def _match_columns(
    first: Table, second: Table, options: SampleOptions
) -> tuple[list[tuple[int, int]], list[LeftOut]]:
    widths = first.values.shape[1], second.values.shape[1]
    if widths[0] == widths[1] and (_is_positional(first) or _is_positional(second)):
        return [(j, j) for j in range(widths[0])], []
    if first.header is None or second.header is None:
        raise InvalidInput(
            f"x has {widths[0]} columns and y has {widths[1]}; a matrix is matched by position, "
            "so every row of both samples needs the same columns"
        )
    # Letter case tells columns apart only where one table has both spellings.
    clashes = {
        key
        for header in (first.header, second.header)
        for key, count in Counter(name_key(column.name) for column in header).items()
        if count > 1
    }
    ours, theirs = (
        {c.name if name_key(c.name) in clashes else name_key(c.name): j for j, c in enumerate(h)}
        for h in (first.header, second.header)
    )
    lone = {
        "x": [first.header[j] for key, j in ours.items() if key not in theirs],
        "y": [second.header[j] for key, j in theirs.items() if key not in ours],
    }
    pairs = [(j, theirs[key]) for key, j in ours.items() if key in theirs]
    return pairs, _excuse_lone_columns(lone, options)


def _excuse_lone_columns(lone: dict[str, list[Column]], options: SampleOptions) -> list[LeftOut]:
    """A column that one table lacks is an error, unless it would not have been used."""
    excluded = set(map(name_key, options.exclude or ()))
    needed = set(map(name_key, [*(options.columns or ()), options.cluster_column or ""]))
    left_out, complaints = [], []
    for side, columns in lone.items():
        unexcused = []
        for column in columns:
            key = name_key(column.name)
            if key not in needed and (options.columns or key in excluded):
                left_out.append(LeftOut(column.name, "excluded"))
            elif key not in needed and (key == "id" or name_hint(column.name) == "counter"):
                left_out.append(LeftOut(column.name, "id"))
            else:
                unexcused.append(column.name)
        if unexcused:
            complaints.append(f"only {side} has column {quoted(*unexcused)}")
    if complaints:
        raise InvalidInput(
            f"{', and '.join(complaints)}; give both tables the same columns, or choose with "
            "the option columns or exclude"
        )
    return left_out


def _join(ours: Column, top: Floats, theirs: Column, bottom: Floats) -> Column:
    """One description for both halves of a column, whose codes are rewritten to fit it."""
    problem = f"x: {ours.problem}" if ours.problem else theirs.problem and f"y: {theirs.problem}"
    types = {ours.type, theirs.type} - {"empty"}
    if "category" not in types or "empty" in (ours.type, theirs.type):
        kept = theirs if ours.type in ("empty", "boolean") and theirs.type != "empty" else ours
        if types == {"date", "number"} or types == {"date", "boolean"}:
            problem = _mismatch(ours, theirs)
        return replace(kept, single=ours.single or theirs.single, problem=problem)
    if not types <= {"category", "boolean"}:
        problem = problem or _mismatch(ours, theirs)
    left, right = (as_codes(*half) for half in ((ours, top), (theirs, bottom)))
    right = _respelled(right, left)
    labels = sorted({*left, *right})
    code = {label: float(k) for k, label in enumerate(labels)}
    for own, cells in ((left, top), (right, bottom)):
        lookup = np.array([*(code[label] for label in own), np.nan])
        cells[:] = lookup[np.nan_to_num(cells, nan=-1).astype(np.int64)]
    return Column(ours.name, "category", tuple(labels), problem=problem)


def _mismatch(ours: Column, theirs: Column) -> str:
    return (
        f"column {quoted(ours.name)} has type {ours.type} in x but {theirs.type} in y; "
        "write it the same way in both"
    )


def as_codes(column: Column, cells: Floats) -> tuple[str, ...]:
    """Turn the cells into codes in place, and return their labels."""
    if column.labels:
        return column.labels
    present = ~np.isnan(cells)
    values, cells[present] = np.unique(cells[present], return_inverse=True)
    return tuple(label_of(column, value) for value in values)


def _respelled(labels: tuple[str, ...], others: tuple[str, ...]) -> tuple[str, ...]:
    """MALE becomes the other table's male, unless letter case tells labels apart in either."""
    spelling = {label.casefold(): label for label in others}
    folded = [label.casefold() for label in labels]
    if len(spelling) < len(others) or len(set(folded)) < len(labels):
        return labels
    return tuple(map(spelling.get, folded, labels))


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
        (rows,), columns, named, group_of_row[kept], names, sizes, position, kept, [], warnings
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
