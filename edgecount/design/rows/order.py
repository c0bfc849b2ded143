"""What explains the order of the rows: their labels, a clock, or having been sorted."""

import math

import numpy as np

from edgecount.base.arrays import Flags, Floats, Indices, Longs
from edgecount.design.gather import Gathered
from edgecount.tables.names import name_hint, names_a_clock

_RUNS_Z = 2.58
"""Labels that were dealt at random pass 99 times in 100."""
_PROBE = 64
_MOST_KEYS = 4


def runs_score(group_of_row: Indices | Longs) -> float:
    """Changes of label along the rows, as a standard score. Negative if labels come in runs."""
    rows = len(group_of_row)
    shares = np.bincount(group_of_row) / rows
    same, triple = float(np.sum(shares**2)), float(np.sum(shares**3))
    changes = np.count_nonzero(np.diff(group_of_row))
    return float(changes - rows * (1 - same)) / math.sqrt(
        rows * (same - 2 * triple + same**2) + 1e-9
    )


def labels_run(rows: Gathered) -> bool:
    """If they do not, single rows may be relabelled however much they depend on each other."""
    return rows.group_position is None or runs_score(rows.group_of_row) < -_RUNS_Z


def labels_look_dealt(rows: Gathered) -> bool:
    return rows.group_position is not None and abs(runs_score(rows.group_of_row)) < _RUNS_Z


def sorting(rows: Gathered, own: Longs, columns: list[int]) -> tuple[Longs, list[int]]:
    """For one sample's rows: runs that tie on the columns that it is sorted by, and its clocks.

    Sorting independent rows leaves them free to be relabelled, so only the order within these runs
    can show dependence.
    """
    starts, keys, clocks = np.zeros(len(own) - 1, np.bool_), set[int](), []
    head = rows.take_cells(own[:_PROBE], columns)
    for _ in range(_MOST_KEYS):
        found = len(keys)
        for k, j in enumerate(columns):
            text = bool(rows.columns[j].labels)
            if j in keys or not _in_order(head[:, k], starts[: _PROBE - 1], text):
                continue
            cells = rows.take_cells(own, [j])[:, 0]
            if _in_order(cells, starts, text) and (changes := _changes(cells)).any():
                keys.add(j)
                if _keeps_time(rows, j, cells, changes):
                    clocks.append(j)
                else:
                    starts |= changes
        if len(keys) == found:
            break
    return np.append(0, np.cumsum(starts)), clocks


def _changes(cells: Floats) -> Flags:
    filled = np.fmin(cells, np.inf)
    return np.asarray(filled[1:] != filled[:-1])


def _in_order(cells: Floats, starts: Flags, text: bool) -> bool:
    """Whether, between the starts, numbers only rise or only fall, or each label has one run."""
    if not text:
        rises, falls = cells[1:] > cells[:-1], cells[1:] < cells[:-1]
        return not (rises & ~starts).any() or not (falls & ~starts).any()
    firsts = np.append(True, starts | _changes(cells))
    runs = np.append(0, np.cumsum(starts))[firsts] + 1j * np.nan_to_num(cells[firsts], nan=-1)
    # Labels that never repeat have one run each in any order.
    return len(np.unique(runs)) == len(runs) and 2 * len(runs) <= len(cells)


def _keeps_time(rows: Gathered, position: int, cells: Floats, changes: Flags) -> bool:
    """A column that ticks at nearly every row, and is named like a clock or has even steps."""
    column, steps = rows.columns[position], np.diff(cells)
    if column.labels or changes.mean() < 0.5:
        return False
    named = column.type == "date" or names_a_clock(column.name) or name_hint(column.name) != "none"
    return named or bool(np.mean(np.isclose(steps, np.median(steps), 1e-3, 0) & changes) > 0.8)
