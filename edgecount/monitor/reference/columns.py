"""The columns that a monitor watches, and a batch's cells in their terms."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from edgecount.base.arrays import Floats, Longs, Words
from edgecount.base.errors import InvalidInput
from edgecount.design.column_matching import stack_tables
from edgecount.design.columns.roles import Role, assign_roles
from edgecount.design.columns.text import COORDINATES, text_features
from edgecount.design.gather import Gathered, find_columns, two_groups
from edgecount.design.options import SampleOptions
from edgecount.design.summary import LeftOut, Reason
from edgecount.kernels.hashing import row_hashes
from edgecount.monitor.batches import Batches
from edgecount.monitor.options import MonitorOptions
from edgecount.monitor.reference.stamps import is_stamp
from edgecount.tables.names import name_hint
from edgecount.tables.table import (
    Column,
    ColumnType,
    Table,
    as_codes,
    name_key,
    position_names,
    quoted,
)

Aspect = Literal["value", "labels", "length", "characters", "presence"]

LARGEST = 1e300
"""Infinite cells are held here, since infinity marks a missing cell."""


@dataclass(frozen=True)
class Watched(Column):
    """One line of cells: an aspect of the column whose name it bears."""

    aspect: Aspect = "value"
    part: int = 0
    """Which of a text's features."""


@dataclass(frozen=True)
class Cells:
    lines: Floats
    """One per `Watched`. A missing cell is infinite. New labels share one more code, and differ
    in its fraction."""
    keys: Words
    """A hash of each row, as the batch has it."""
    positions: dict[str, int]
    """Where the batch has each column that has no flaw."""
    flaws: dict[str, str]
    """What keeps a column from being compared."""
    added: list[str]
    """Columns that the history does not have."""


@dataclass(frozen=True)
class Columns:
    watched: list[Watched]
    left_out: list[LeftOut]
    every: list[str]
    """The history's columns in order, for a matrix to be matched with."""
    splitting: str | None

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys(one.name for one in self.watched))

    @property
    def compared(self) -> list[str]:
        """Those of which more is watched than how often they are missing."""
        left_out = {one.column for one in self.left_out}
        return [name for name in self.names if name not in left_out]

    def read(self, batch: Table) -> Cells:
        positions = self._match(batch)
        lines = np.full((len(self.watched), len(batch)), np.nan)
        flaws, numbers, texts = {}, {}, {}
        for line, own in enumerate(self.watched):
            if (j := positions.get(own.name)) is None:
                flaws[own.name] = f"column {quoted(own.name)} is absent"
            elif own.aspect == "presence":
                lines[line] = np.where(np.isnan(batch.values[:, j]), np.nan, 0)
            elif own.aspect == "labels":
                lines[line] = _codes(own, batch, j)
            elif own.aspect != "value":
                if own.name not in texts:
                    texts[own.name] = _text_features(batch, j)
                lines[line] = texts[own.name][:, own.part]
            elif flaw := _type_flaw(own, batch.columns[j]):
                flaws[own.name] = flaw
            else:
                numbers[line] = j
        lines[list(numbers)] = batch.values[:, list(numbers.values())].T
        np.fmin(lines.clip(-LARGEST, LARGEST, out=lines), np.inf, out=lines)
        matched = set(positions.values())
        added = [column.name for j, column in enumerate(batch.columns) if j not in matched]
        there = [positions[name] for name in self.names if name in positions]
        sound = {name: j for name, j in positions.items() if name not in flaws}
        keys = row_hashes(np.asarray(batch.values[:, there], np.float64))
        return Cells(lines, keys, sound, flaws, added if matched else [])

    def _match(self, batch: Table) -> dict[str, int]:
        """By name, or by position if either side has no names."""
        theirs = [column.name for column in batch.columns]
        if theirs == position_names(len(theirs)) or self.every == position_names(len(self.every)):
            unsplit = [name for name in self.every if name != self.splitting]
            for ours in (self.every, unsplit, self.names):
                if len(ours) == len(theirs):
                    return dict(zip(ours, range(len(ours)), strict=True))
            return {}
        exact = dict(zip(theirs, range(len(theirs)), strict=True))
        loose = {name_key(name): j for name, j in exact.items() if name not in self.every}
        found = {name: exact.get(name) for name in self.every}
        found |= {name: loose.get(name_key(name)) for name, j in found.items() if j is None}
        return {name: j for name, j in found.items() if j is not None}


def choose_columns(batches: Batches, sample: list[Longs], options: MonitorOptions) -> Columns:
    """`sample` has some rows of each batch. Labels that are not among them count as new."""
    table = batches.table
    every = [column.name for column in table.columns]
    asked = {*find_columns(table.columns, options.columns or [], "columns")}
    asked |= {*find_columns(table.columns, options.categorical or [], "categorical")}
    excluded = {*find_columns(table.columns, options.exclude or [], "exclude")}
    cells = table.values[np.concatenate(sample)].astype(np.float64, copy=False)
    ends = np.cumsum([len(rows) for rows in sample[:-1]], dtype=int)
    stamps = {batches.position} - {None} | {
        j
        for j, column in enumerate(table.columns)
        if table.header and j not in asked | excluded and not options.columns
        if _may_stamp(column, cells[:, j], ends) and is_stamp(column, np.split(cells[:, j], ends))
    }
    roles, left_out = _roles(batches, [every[j] for j in range(len(every)) if j in stamps], options)
    watched = [
        one for j, role in roles.items() for one in _lines(table.columns[j], cells[:, j], role)
    ]
    left_out |= {j: "time_index" for j in range(len(every)) if j in stamps}
    watched += [
        Watched(every[j], aspect="presence")
        for j, reason in left_out.items()
        if reason in ("id", "empty") and name_hint(every[j]) != "counter"
    ]
    if not watched:
        raise InvalidInput("no column is left to watch; name some in the option columns")
    reasons = [LeftOut(every[j], reason) for j, reason in sorted(left_out.items())]
    splitting = None if batches.position is None else every[batches.position]
    return Columns(watched, reasons, every, splitting)


def _may_stamp(column: Column, cells: Floats, ends: Longs) -> bool:
    """A quick look, which spares the hundreds of columns of an embedding."""
    if name_hint(column.name) == "counter":
        return False
    if column.type != "number" or name_hint(column.name) == "time" or not len(ends):
        return True
    first, last = cells[: ends[0]], cells[ends[-1] :]
    return not (first.max() > last.min() and np.any(cells != np.floor(cells)) and np.ptp(first) > 0)


def _roles(
    batches: Batches, stamps: list[str], options: MonitorOptions
) -> tuple[dict[int, Role], dict[int, Reason]]:
    """As a test of the history's older half against its newer one would assign them."""
    table, rows = batches.table, np.concatenate(batches.rows)
    sizes = [len(rows) // 2, len(rows) - len(rows) // 2]
    values = table.values if len(batches) == 1 else table.values[rows]
    halves = Gathered(
        (values,), table.columns, table.header is not None, two_groups(*sizes), ("x", "y"), sizes
    )
    exclude = [*(options.exclude or ()), *stamps]
    roles = assign_roles(
        halves,
        SampleOptions(columns=options.columns, exclude=exclude, categorical=options.categorical),
    )
    return roles.compared, roles.left_out


def _lines(column: Column, cells: Floats, role: Role) -> list[Watched]:
    name, lines = column.name, []
    if role != "text" and (column.labels or role == "category"):
        codes = cells.astype(np.float64)
        labels = as_codes(column, codes)
        if column.type != "boolean":
            labels = tuple(labels[k] for k in np.unique(codes[~np.isnan(codes)]).astype(int))
        kind: ColumnType = "boolean" if column.type == "boolean" else "category"
        lines.append(Watched(name, kind, labels, aspect="labels" if labels else "presence"))
    elif role != "text":
        lines.append(Watched(name, column.type, single=column.single))
    if role in ("text", "category_and_text"):
        lines.append(Watched(name, aspect="length"))
        lines += [Watched(name, aspect="characters", part=1 + k) for k in range(COORDINATES)]
    return lines


def _type_flaw(ours: Column, theirs: Column) -> str | None:
    if theirs.type in (ours.type, "empty") or {theirs.type, ours.type} == {"number", "boolean"}:
        return None if theirs.problem is None else theirs.problem
    return theirs.problem or (
        f"column {quoted(ours.name)} has type {theirs.type}, and in the history {ours.type}"
    )


def _codes(ours: Watched, batch: Table, position: int) -> Floats:
    """Labels are matched as a test matches those of two samples."""
    known = Table(np.empty((0, 1)), (Column(ours.name, ours.type, ours.labels),))
    joined = stack_tables(known, batch, [(0, position)])
    [column], cells = joined.columns, np.asarray(joined.values[:, 0], np.float64)
    if ours.type == "boolean" and column.type != "category":
        return np.where(np.isin(cells, (0, 1)) | np.isnan(cells), cells, 2)
    code = dict(zip(ours.labels, range(len(ours.labels)), strict=True))
    labels = as_codes(column, cells)
    codes = [code.get(label, len(code) + k / len(labels)) for k, label in enumerate(labels)]
    return _looked_up(np.array(codes, np.float64), cells)


def _text_features(batch: Table, position: int) -> Floats:
    cells = batch.values[:, position].astype(np.float64)
    labels = as_codes(batch.columns[position], cells)
    present = ~np.isnan(cells)
    used, cells[present] = np.unique(cells[present], return_inverse=True)
    return _looked_up(text_features(tuple(labels[int(k)] for k in used)), cells)


def _looked_up(by_code: Floats, cells: Floats) -> Floats:
    missing = np.full((1, *by_code.shape[1:]), np.nan)
    return np.concatenate([by_code, missing])[np.nan_to_num(cells, nan=-1).astype(np.int64)]
