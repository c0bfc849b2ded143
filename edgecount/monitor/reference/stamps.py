"""Which columns only say when a row was taken. They change with every batch, and must not alarm."""

import re

import numpy as np

from edgecount.base.arrays import Floats
from edgecount.design.columns.roles import EPOCH_NUMBERS
from edgecount.tables.names import name_hint, names_a_clock
from edgecount.tables.table import Column, name_key

_CALENDAR = re.compile(
    r"(.* )?(date|day|dow|doy|month|period|quarter|week|weekday|year|yr|batch)"
    r"( ?(of )?(week|month|year|id|name|no|num|number))?"
)
_NOT_NOW = re.compile(r".*(birth|born|dob|expir|per (day|week|month|year)).*")
_NEARLY_ALL = 0.9
_RISING = 0.75
_BINS, _LITTLE_OVERLAP = 8, 0.6
_FEWEST_TO_RISE = 5


def is_stamp(column: Column, batches: list[Floats]) -> bool:
    """`batches` hold the column's cells, oldest first. A plain reference is one."""
    key = name_key(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", column.name))
    present = [own for cells in batches if len(own := cells[~np.isnan(cells)])]
    if not present or _NOT_NOW.fullmatch(key):
        return False
    calendar = bool(_CALENDAR.fullmatch(key)) and _is_discrete(present[0])
    if len(present) < _FEWEST_TO_RISE:  # Too few batches to tell by how the column behaves.
        return column.type == "date" or calendar or _is_running_clock(column, present)
    lows, highs = (np.array([end(cells) for cells in present]) for end in (np.min, np.max))
    if np.mean(lows == highs) >= _NEARLY_ALL and max(map(len, present)) > 2:
        # One that changed just once, such as a model's version, is worth an alarm.
        changes = np.count_nonzero(np.diff(lows[lows == highs]))
        return bool(calendar or column.type == "date" or changes > 1)
    if (calendar or names_a_clock(column.name)) and _overlap(present) < _LITTLE_OVERLAP:
        return calendar or column.type == "date" or _rises(present)
    return not column.labels and _rises(present, strictly=column.type != "date")


def _is_discrete(cells: Floats) -> bool:
    return bool(np.all(cells == np.floor(cells)))


def _is_running_clock(column: Column, batches: list[Floats]) -> bool:
    """A number named like a time stamp, that counts from 1970 or goes up with the rows."""
    if column.labels or name_hint(column.name) != "time":
        return False
    cells = np.concatenate(batches)
    steps = np.diff(cells)
    return bool(
        cells.min() > EPOCH_NUMBERS or np.sum(steps > 0) > _NEARLY_ALL * np.count_nonzero(steps)
    )


def _rises(batches: list[Floats], *, strictly: bool = False) -> bool:
    """Whether the middle half of nearly each batch lies beyond that of the one before.

    Dates that lag their batch, such as those of delivery, need only rise in their medians.
    """
    low, middle, high = np.array([np.quantile(cells, (0.25, 0.5, 0.75)) for cells in batches]).T
    if strictly:
        return bool(np.mean(low[1:] > high[:-1]) >= _NEARLY_ALL)
    half = len(middle) // 2
    return bool(np.mean(middle[half:, None] > middle[:half]) >= _RISING)


def _overlap(batches: list[Floats]) -> float:
    """The mean share that a batch's distribution has in common with the pooled one."""
    every = np.concatenate(batches)
    cuts = np.unique(np.quantile(every, np.arange(1, _BINS) / _BINS, method="lower"))
    codes = cuts.searchsorted(every)
    pooled = np.bincount(codes) / len(codes)
    shares = (
        np.bincount(own, minlength=len(pooled)) / len(own)
        for own in np.split(codes, np.cumsum([len(cells) for cells in batches[:-1]]))
    )
    return float(np.mean([np.minimum(own, pooled).sum() for own in shares]))
