"""Both tails of some numbers, from half of the rows down to a few; and rows beyond a gap."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from edgecount.base.arrays import Floats, Longs
from edgecount.kernels.jit import kernel
from edgecount.statistics.scan.sets import Bins, Family, Lines, Sets

LOWER, UPPER = 1, 2

_SHRINK = 1.7
"""From one tail to the next. Any tail then has 88% of its z in one of these."""
_COARSE_SHRINK = 4.0
_GAP = 0.5
"""A gap sets rows apart if it is this share of the way from the median to them."""
_MOST_OUTLIERS = 0.1


class Tails(NamedTuple):
    """Set s holds a line's values that are at most `inner[s]`, or at least that if `upper[s]`."""

    line: Longs
    low: Longs
    high: Longs
    upper: np.ndarray
    inner: Floats
    outer: Floats
    """The nearest value that is not in the set."""
    single: np.ndarray
    """Whether the set holds one value alone."""
    isolated: np.ndarray

    def as_sets(
        self, bins: Bins, columns: Longs, family: Longs | int, describe: Callable[[int], str]
    ) -> Sets:
        families = np.full(len(self.line), family)
        return Sets(bins, columns, self.line, self.low, self.high, families, describe)


def cut_tails(
    cells: Floats, ordered: Floats, least: int, sides: int = LOWER | UPPER, *, coarse: bool = False
) -> tuple[Bins, Tails]:
    """`ordered` is `cells` with each line sorted. No set has fewer than `least` rows."""
    shrink = _COARSE_SHRINK if coarse else _SHRINK
    room = 2 * math.ceil(math.log(max(cells.shape[1] / least, 2), shrink)) + 4
    below, isolated = np.zeros((2, len(cells), room), np.int64)
    present, bins = np.zeros(len(cells), np.int64), np.empty(cells.shape, np.uint8)
    _cut(cells, ordered, least, shrink, sides, below, isolated, present, bins)
    line, cut = np.nonzero(below)
    place = below[line, cut]
    upper = (
        2 * place > present[line] if sides == LOWER | UPPER else np.full(len(cut), sides == UPPER)
    )
    top = np.bincount(line)[line] + 2
    low, high = np.where(upper, cut + 2, 1), np.where(upper, top, cut + 2)
    inner, outer = ordered[line, place - 1 + upper], ordered[line, place - upper]
    single = inner == ordered[line, (present[line] - 1) * upper]
    return bins, Tails(line, low, high, upper, inner, outer, single, isolated[line, cut] > 0)


def column_tails(lines: Lines, ordered: Floats, least: int, coarse: bool) -> Sets:
    bins, tails = cut_tails(lines.cells, ordered, least, coarse=coarse)
    lines = lines.without_cells()

    def describe(s: int) -> str:
        line, side = int(tails.line[s]), "least" if tails.upper[s] else "most"
        if tails.single[s]:
            return f"{lines.name(line)} is exactly {lines.show(line, tails.inner[s])}"
        cut = lines.show_cut(line, tails.inner[s], tails.outer[s])
        return f"{lines.name(line)} is at {side} {cut}"

    families = np.where(tails.isolated, Family.OUTLIERS.value, Family.TAILS.value)
    return tails.as_sets(bins, lines.alone(), families, describe)


@kernel
def _cut(
    cells: Floats,
    ordered: Floats,
    least: int,
    shrink: float,
    sides: int,
    below: Longs,
    isolated: Longs,
    present: Longs,
    bins: Bins,
) -> None:
    """For each line, list how many values lie below each cut, and put the rows in their bins."""
    wanted = np.empty(below.shape[1], np.int64)
    for j in range(len(cells)):
        size = present[j] = int(np.searchsorted(ordered[j], np.inf))
        values, count, rows = ordered[j, :size], 0, size / 2
        while rows >= least:
            if sides & LOWER:
                wanted[count], count = _between_values(values, int(rows)), count + 1
            if sides & UPPER:
                wanted[count], count = _between_values(values, size - int(rows)), count + 1
            rows /= shrink
        gaps = _widest_gap(values, least, False), _widest_gap(values, least, True)
        wanted[count], wanted[count + 1] = gaps[0] * (sides & LOWER), gaps[1] * (sides >> 1)
        cuts = 0
        for place in np.sort(wanted[: count + 2]):
            if least <= place <= size - least and (cuts == 0 or place != below[j, cuts - 1]):
                below[j, cuts], isolated[j, cuts] = place, place == gaps[0] or place == gaps[1]
                cuts += 1
        _fill_bins(cells[j], values, below[j, :cuts], bins[j])


@kernel
def _between_values(values: Floats, place: int) -> int:
    """The nearest place that parts no equal values, and that has values on both sides."""
    first, last = (
        np.searchsorted(values, values[place]),
        np.searchsorted(values, values[place], "right"),
    )
    if first == 0 or (last < len(values) and last - place < place - first):
        return int(last)
    return int(first)


@kernel
def _widest_gap(values: Floats, least: int, upper: bool) -> int:
    """The place of the gap that sets some of the outer rows apart most clearly, or 0."""
    size, best, found = len(values), _GAP, 0
    for rows in range(least, int(_MOST_OUTLIERS * size)):
        place = size - rows if upper else rows
        inner = abs(values[place - upper] - values[size // 2])
        if inner > 0 and values[place] - values[place - 1] > best * inner:
            best, found = (values[place] - values[place - 1]) / inner, place
    return found


@kernel
def _fill_bins(cells: Floats, values: Floats, below: Longs, bins: Bins) -> None:
    for begin in range(0, len(cells), 2048):
        some, out = cells[begin : begin + 2048], bins[begin : begin + 2048]
        out[:] = 1
        for place in below:
            cut = values[place]
            for row in range(len(some)):
                out[row] += some[row] >= cut
        for row in range(len(some)):
            out[row] *= some[row] < np.inf
