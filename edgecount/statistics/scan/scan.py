"""All the sets of some pooled rows."""

import math
from dataclasses import replace
from functools import cached_property
from itertools import accumulate
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edgecount.base.arrays import Flags, Floats, Indices, Longs, offsets, ratio
from edgecount.kernels.jit import kernel
from edgecount.points.pooled import Source
from edgecount.statistics.scan.misfits import misfit_sets
from edgecount.statistics.scan.roundness import roundness_sets
from edgecount.statistics.scan.sets import Bins, Family, Lines, Sets
from edgecount.statistics.scan.tails import column_tails
from edgecount.statistics.scan.two_columns import corner_sets, rarity_sets
from edgecount.statistics.scan.values import MANY_VALUES, value_sets
from edgecount.work import Work, spans

_MOST_COLUMNS, _MOST_CELLS = 2048, 1 << 26
_RELATED_COLUMNS, _RELATED_CELLS = 64, 1 << 23
"""Among so many columns, sets that involve several of them are looked for."""
_FEWEST_COLUMNS = 8
_WIDE = 100
"""With more columns, each gets fewer tails."""
_TASK_CELLS = 1 << 21
_COPIES = 4
_TELLING = 0.01
"""A set is worth having if its chance of lying wholly in the smaller sample is below this."""


class Scan:
    """Rows are in `order`. Within each family, every partition has the same weight."""

    def __init__(self, source: Source, order: Indices, smallest_share: float, work: Work) -> None:
        self.source, self.order = source, order
        least = max(math.ceil(math.log(_TELLING) / math.log(smallest_share)), 2)
        blocks = _find_sets(source, order.astype(np.int64), least, work)

        def joined(name: str) -> NDArray[Any]:
            return np.concatenate([getattr(block, name) for block in blocks])

        starts = accumulate((len(block.bins) for block in blocks), initial=0)
        self.bins: Bins = joined("bins")
        self.columns: Longs = joined("columns")
        self.partition = np.concatenate(
            [block.partition + start for block, start in zip(blocks, starts, strict=False)]
        )
        self.low, self.high, self.family = map(joined, ("low", "high", "family"))
        self._wordings = [(len(block.partition), block.describe) for block in blocks]
        tops = np.ones(len(self.bins), np.int64)
        np.maximum.at(tops, self.partition, self.high)
        self.first_bin: Longs = offsets(tops)
        """Where each partition's bins begin, when all bins are listed in a row."""
        _drop_unused(self.bins, tops)
        self.sizes = self.totals(np.zeros(len(order), np.int64), np.ones(len(order)))[0]

    def __len__(self) -> int:
        return len(self.partition)

    @cached_property
    def weights(self) -> Floats:
        """They add up to 1 in each family."""
        cell = self.partition * len(Family) + self.family
        own = 1 / np.bincount(cell)[cell] if len(self) else np.empty(0)
        return ratio(own, np.bincount(self.family, own)[self.family])

    @cached_property
    def on_a_table(self) -> bool:
        """Whether some values are shared by many rows, as they are not in continuous data."""
        return bool((self.family <= Family.VALUES.value).any())

    def totals(self, code_of_place: Longs, weights: Floats) -> Floats:
        """By code and set, the sum of its rows' weights."""
        running = _running_totals(self.bins, self.first_bin, code_of_place, weights)
        begin = self.first_bin[self.partition] - 1
        return np.asarray(running[begin + self.high] - running[begin + self.low]).T

    def members(self, number: int) -> Flags:
        bins = self.bins[self.partition[number]]
        return np.asarray((bins >= self.low[number]) & (bins < self.high[number]))

    def describe(self, number: int) -> str:
        for count, describe in self._wordings:
            if number < count:
                return describe(number)
            number -= count
        raise IndexError(number)


def _find_sets(source: Source, rows: Longs, least: int, work: Work) -> list[Sets]:
    def lines_of(places: Longs) -> tuple[Lines, Floats]:
        cells, columns = source.cells(rows, places), [source.columns[j] for j in places.tolist()]
        ordered = np.sort(cells)
        return _with_flags_labelled(Lines(cells, columns, places), ordered), ordered

    places = _spread(len(source.columns), min(_MOST_COLUMNS, _MOST_CELLS // len(rows)))
    related = _spread(len(places), min(_RELATED_COLUMNS, _RELATED_CELLS // len(rows)))
    wide = len(places) > _WIDE
    if len(related) == len(places):
        lines, ordered = lines_of(places)
        alone, distinct = _on_one_column(lines, ordered, least, wide)
    else:
        pieces = spans(len(places), max(_TASK_CELLS // len(rows), 1))
        found = work.map(
            lambda span: _on_one_column(*lines_of(places[slice(*span)]), least, wide), pieces
        )
        alone = [block for blocks, _ in found for block in blocks]
        distinct = np.concatenate([counts for _, counts in found])[related]
        lines, ordered = lines_of(places[related])
    return [
        *alone,
        *misfit_sets(lines, distinct, least),
        *rarity_sets(lines, ordered, least),
        *corner_sets(lines, ordered),
    ]


def _with_flags_labelled(lines: Lines, ordered: Floats) -> Lines:
    """A number that takes two values becomes two labels, as a boolean is. It recodes in place."""
    probe = ordered[:, :: max(ordered.shape[1] // 8, 1)]
    steady, columns = (probe[:, 1:] != probe[:, :-1]).sum(axis=1) <= 2, lines.columns.copy()
    for j in (steady & ~lines.labelled).nonzero()[0].tolist():
        present = ordered[j, : np.searchsorted(ordered[j], np.inf)]
        if np.count_nonzero(present[1:] != present[:-1]) == 1:
            low, high = present[[0, -1]]
            labels = lines.show(j, low), lines.show(j, high)
            columns[j] = replace(columns[j], labels=labels)
            for cells in (lines.cells[j], ordered[j]):
                cells[cells < np.inf] = cells[cells < np.inf] == high
    return Lines(lines.cells, columns, lines.places)


def _spread(count: int, most: int) -> Longs:
    kept = min(count, max(most, _FEWEST_COLUMNS))
    return np.arange(kept) * count // max(kept, 1)


def _on_one_column(
    lines: Lines, ordered: Floats, least: int, wide: bool
) -> tuple[list[Sets], Longs]:
    values, distinct = value_sets(lines, ordered, least)
    numeric = ~lines.labelled
    written = [
        column.type == "number" and not hasattr(column, "aspect") for column in lines.columns
    ]
    tails = column_tails(
        lines.take(numeric), ordered if numeric.all() else ordered[numeric], least, wide
    )
    rounded = roundness_sets(
        lines.take(np.array(written, np.bool_) & (distinct >= MANY_VALUES)), least
    )
    return [*values, tails, *rounded], distinct


@kernel
def _drop_unused(bins: Bins, tops: Longs) -> None:
    for partition in range(len(bins)):
        line, top = bins[partition], np.uint8(tops[partition])
        for place in range(len(line)):
            line[place] *= line[place] < top


@kernel
def _running_totals(bins: Bins, first_bin: Longs, codes: Longs, weights: Floats) -> Floats:
    """By bin and code: the weight in that bin and in those before it in its partition."""
    totals = np.zeros((first_bin[-1], codes.max() + 1))
    # Neighbouring rows share bins. In separate copies, their sums need not wait for each other.
    width, offsets = totals.shape[1] * _COPIES, np.empty(len(codes), np.uint32)
    for place in range(len(codes)):
        offsets[place] = codes[place] * _COPIES + place % _COPIES
    cells = np.empty(256 * width)
    for partition in range(len(bins)):
        own, line = totals[first_bin[partition] : first_bin[partition + 1]], bins[partition]
        cells[: len(own) * width] = 0
        for place in range(len(line)):
            cells[np.uint64(line[place] * width) + offsets[place]] += weights[place]
        for k in range(len(own)):
            for code in range(own.shape[1]):
                total = own[k - 1, code] if k else 0.0
                for copy in range(_COPIES):
                    total += cells[k * width + code * _COPIES + copy]
                own[k, code] = total
    return totals
