"""The rows that hold one value: a category, a common number, a default, or nothing."""

import numpy as np

from edgecount.base.arrays import Floats, Longs
from edgecount.kernels.jit import kernel
from edgecount.statistics.scan.sets import Bins, Family, Lines, Sets

MANY_VALUES = 20
"""With fewer, a column of numbers is a scale, on which 0 is no default and nothing is rounded."""
_MOST_LABELS, _MOST_NUMBERS = 120, 24
_DEFAULTS = (0, -1, -9, -99, -999, -9999, 99, 999, 9999, 99999)
_RARE = np.nan
"""Stands for all the labels that are too rare for a set of their own."""


def value_sets(lines: Lines, ordered: Floats, least: int) -> tuple[list[Sets], Longs]:
    """Also the number of distinct values in each line."""
    labelled = lines.labelled
    chosen = np.empty((len(labelled), _MOST_LABELS + 2))
    counts, distinct = np.zeros((2, len(labelled)), np.int64)
    _choose(ordered, labelled, least, chosen, counts, distinct)
    if not len(used := counts.nonzero()[0]):
        return [], distinct
    bins = np.empty((len(used), ordered.shape[1]), np.uint8)
    for j, out in zip(used, bins, strict=True):
        _look_up(lines.cells[j], chosen[j, : counts[j]], out)
    partition, place = np.nonzero(np.arange(chosen.shape[1]) < counts[used, None])
    line = used[partition]
    value = chosen[line, place]
    default = (
        (value[:, None] == _DEFAULTS).any(axis=1)
        & (distinct[line] >= MANY_VALUES)
        & ~labelled[line]
    )
    family = np.where(labelled[line], Family.CATEGORIES, Family.VALUES)
    family[np.isinf(value) | default] = Family.BLANKS
    lines = lines.without_cells()

    def describe(s: int) -> str:
        j = int(line[s])
        if not np.isfinite(value[s]):
            return f"{lines.name(j)} {'is missing' if np.isinf(value[s]) else 'has a rare label'}"
        return f"{lines.name(j)} is {'' if labelled[j] else 'exactly '}{lines.show(j, value[s])}"

    sets = Sets(bins, lines.alone()[used], partition, place + 1, place + 2, family, describe)
    return [sets], distinct


@kernel
def _choose(
    ordered: Floats,
    labelled: np.ndarray,
    least: int,
    chosen: Floats,
    counts: Longs,
    distinct: Longs,
) -> None:
    """Each line's commonest values in rising order, then its missing cells and rare labels."""
    size = ordered.shape[1]
    values, rows = np.empty(size // least + 1), np.empty(size // least + 1)
    for j in range(len(ordered)):
        line, common, begin = ordered[j], 0, 0
        present = np.searchsorted(line, np.inf)
        for end in range(1, present + 1):
            if end == present or line[end] != line[begin]:
                distinct[j] += 1
                if least <= end - begin <= size - least:
                    values[common], rows[common], common = line[begin], end - begin, common + 1
                begin = end
        if distinct[j] <= 2:  # the rarer of two values tells all
            order = np.argsort(rows[:common])[: max(distinct[j] - 1, 0)]
        else:
            for k in range(common):
                rows[k] += size * (not labelled[j] and values[k] in _DEFAULTS)
            order = np.argsort(-rows[:common], kind="mergesort")
            order = np.sort(order[: _MOST_LABELS if labelled[j] else _MOST_NUMBERS])
        count = len(order)
        chosen[j, :count] = values[order]
        if 0 < present < size:
            chosen[j, count], count = np.inf, count + 1
        rare = present - rows[order].sum()
        if labelled[j] and distinct[j] > len(order) + 1 and least <= rare <= size - least:
            chosen[j, count], count = _RARE, count + 1
        counts[j] = count


@kernel
def _look_up(cells: Floats, values: Floats, bins: Bins) -> None:
    has_rare = np.isnan(values[-1])
    listed = values[: len(values) - has_rare]
    for row in range(len(cells)):
        place, span = 0, len(listed)
        while span > 1:
            half = span // 2
            place += half * (listed[place + half] <= cells[row])
            span -= half
        found = len(listed) > 0 and listed[place] == cells[row]
        bins[row] = place + 1 if found else len(values) * has_rare
