"""Cut a table into its batches, oldest first."""

import re
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from edgecount.base.arrays import Floats, Longs
from edgecount.base.errors import InvalidInput
from edgecount.base.notice import Notice
from edgecount.design.gather import find_columns
from edgecount.monitor.options import MAX_COLUMNS, MonitorOptions
from edgecount.tables.table import Column, Table, label_of, quoted

if TYPE_CHECKING:
    import polars as pl

_DIGITS = re.compile(r"(\d+)")
_DATES = 2.5e11
"""Seconds from 1970 to about the year 9900."""


@dataclass(frozen=True)
class Batches:
    table: Table
    rows: list[Longs]
    """Of each batch. A plain reference is one."""
    names: list[str]
    position: int | None
    """Of the column that tells the batches apart."""
    notices: list[Notice]

    def __len__(self) -> int:
        return len(self.rows)

    def take(self, chosen: slice) -> "Batches":
        return replace(self, rows=self.rows[chosen], names=self.names[chosen])

    def table_of(self, rows: Longs) -> Table:
        return Table(self.table.values[rows], self.table.header)


def split(table: Table, options: MonitorOptions) -> Batches:
    check_options(table.columns, options)
    if options.splitting_column is None:
        return Batches(table, [np.arange(len(table))], ["reference"], None, [])
    option = "batch_column" if options.period is None else "time_column"
    [position] = find_columns(table.columns, [options.splitting_column], option)
    column, cells = table.columns[position], table.values[:, position].astype(np.float64)
    if options.period is not None:
        cells = _period_starts(cells, options.period)
    kept = np.flatnonzero(~np.isnan(cells))
    if not len(kept):
        raise InvalidInput(f"{option} {quoted(column.name)} is empty; choose another column")
    kept = kept[np.argsort(cells[kept], stable=True)]
    rows = np.split(kept, np.flatnonzero(np.diff(cells[kept])) + 1)
    names = [label_of(column, cells[own[0]]) for own in rows]
    order = _in_time(names, rows) if column.labels else range(len(rows))
    notices = []
    if options.period and len(
        gaps := _empty_periods(cells[[own[0] for own in rows]], options.period)
    ):
        shown = quoted(*(label_of(column, start) for start in gaps))
        notices.append(Notice("periods_empty", f"Periods with no rows were skipped, from {shown}."))
    if lost := len(table) - len(kept):
        message = f"{lost:,} row(s) with no {quoted(column.name)} were left out."
        notices.append(Notice("rows_left_out", message))
    return Batches(table, [rows[k] for k in order], [names[k] for k in order], position, notices)


def check_options(columns: tuple[Column, ...], options: MonitorOptions) -> None:
    """What needs no pass over the rows."""
    if len(columns) > MAX_COLUMNS:
        raise InvalidInput(
            f"the history has {len(columns):,} columns; the limit is {MAX_COLUMNS:,}"
        )
    for option in ("columns", "exclude", "categorical", "batch_column", "time_column"):
        named = getattr(options, option)
        found = find_columns(columns, [named] if isinstance(named, str) else named or [], option)
        if option == "time_column" and found and (kind := columns[found[0]].type) != "date":
            raise InvalidInput(
                f"time_column {quoted(named)} has type {kind}, not date; write it as dates such "
                "as 2024-01-31 09:30, or name a column that labels the batches as batch_column"
            )


def _period_starts(seconds: Floats, period: str) -> Floats:
    return _seconds(_times(seconds).dt.truncate(period))


def _empty_periods(starts: Floats, period: str) -> Floats:
    """The start of each stretch of them."""
    ends = _seconds(_times(starts[:-1]).dt.offset_by(period))
    return ends[ends < starts[1:]]


def _times(seconds: Floats) -> "pl.Series":
    import polars as pl  # it takes 0.2 s

    known = np.where(np.abs(seconds) < _DATES, np.floor(seconds) * 1000, np.nan)
    return pl.Series(known, nan_to_null=True).cast(pl.Int64).cast(pl.Datetime("ms"))


def _seconds(times: "pl.Series") -> Floats:
    return np.asarray(times.dt.epoch("s").to_numpy(), np.float64)


def _in_time(labels: list[str], rows: list[Longs]) -> list[int]:
    """Labels such as `week 9` go by their numbers, and others as the table has them."""
    parts = [_DIGITS.split(label) for label in labels]
    if len({tuple(part[::2]) for part in parts}) == 1:
        return sorted(range(len(parts)), key=lambda k: list(map(int, parts[k][1::2])))
    return sorted(range(len(rows)), key=lambda k: rows[k][0])
