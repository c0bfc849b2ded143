"""Sets that two columns define: rare combinations, and the corners of two splits."""

from itertools import combinations
from typing import NamedTuple

import numpy as np

from edgecount.base.arrays import Flags, Floats, Longs
from edgecount.kernels.jit import kernel
from edgecount.statistics.scan.sets import Bins, Family, Lines, Sets
from edgecount.statistics.scan.tails import LOWER, cut_tails

_FITTED_ROWS = 1024
_LEVELS, _QUANTILES = 40, 12
_LINKED = 8.0
"""In standard deviations of the G statistic. Chance links between columns stay far below."""
_EXPLAINED = 0.1
"""The share of a column's entropy that its partner must account for."""
_MOST_SPLITS = 20
_CORNER_CELLS = 1 << 22
_EVEN = 0.15
"""A split is used if each side has this share of the rows."""


def rarity_sets(lines: Lines, ordered: Floats, least: int) -> list[Sets]:
    """For each column, the rows whose value is rarest given the column that says most about it."""
    size = lines.cells.shape[1]
    if len(lines.columns) < 2:
        return []
    grids = list(map(_grid, ordered, lines.labelled.tolist()))
    few = np.ascontiguousarray(lines.cells[:, :: -(-size // _FITTED_ROWS)])
    partner = _partners(np.array([_coarse(line, *g) for line, g in zip(few, grids, strict=True)]))
    own = np.flatnonzero(partner >= 0)
    if not len(own):
        return []
    codes = {j: _coarse(lines.cells[j], *grids[j]) for j in {*own, *partner[own]}}
    chances = np.array([_chances(codes[j], codes[partner[j]]) for j in own])
    bins, tails = cut_tails(chances, np.sort(chances), least, LOWER)
    lines = lines.without_cells()

    def describe(s: int) -> str:
        j = own[tails.line[s]]
        return f"{lines.name(int(j))} is unusual for its {lines.name(int(partner[j]))}"

    return [
        tails.as_sets(
            bins, lines.places[np.column_stack([own, partner[own]])], Family.RARITIES, describe
        )
    ]


def _grid(ordered: Floats, labelled: bool) -> tuple[Floats, bool]:
    """The commonest labels, or the cuts at some quantiles."""
    values = ordered[: ordered.searchsorted(np.inf)]
    if labelled:
        return np.argsort(-np.bincount(values.astype(np.int64)), stable=True)[: _LEVELS - 2].astype(
            float
        ), True
    count = min(_QUANTILES, int(np.sqrt(len(values) / 5)))
    cuts = {values.item(k * len(values) // count) for k in range(1, count)}
    return np.array(sorted(cuts), np.float64), False


@kernel
def _coarse(cells: Floats, grid: Floats, labelled: bool) -> Bins:
    codes = np.zeros(len(cells), np.uint8)
    for k in range(len(grid)):
        for row in range(len(cells)):
            codes[row] += (cells[row] == grid[k]) * (k + 1) if labelled else cells[row] > grid[k]
    for row in range(len(cells)):
        codes[row] = len(grid) + 1 if cells[row] == np.inf else codes[row]
    return codes


@kernel
def _partners(codes: Bins) -> Longs:
    """By mutual information, less what chance gives. -1 where no column says enough."""
    width, size = codes.shape
    terms = np.arange(size + 1) * np.log(np.maximum(np.arange(size + 1), 1))
    entropy, levels, span = np.full(width, terms[size]), np.zeros(width), np.zeros(width, np.int64)
    for j in range(width):
        for count in np.bincount(codes[j]):
            entropy[j], levels[j], span[j] = (
                entropy[j] - terms[count],
                levels[j] + (count > 0),
                span[j] + 1,
            )
    best, partner = _EXPLAINED * entropy, np.full(width, -1)
    table = np.zeros(_LEVELS * _LEVELS, np.int32)
    for j in range(width):
        for k in range(j):
            cells, joint = table[: span[j] * span[k]], terms[size]
            cells[:] = 0
            for row in range(size):
                cells[np.uint32(codes[j, row] * span[k] + codes[k, row])] += 1
            for count in cells:
                joint -= terms[count]
            freedom = max((levels[j] - 1) * (levels[k] - 1), 1)
            shared = entropy[j] + entropy[k] - joint - freedom / 2
            for a, b in ((j, k), (k, j)):
                if shared > best[a] and 2 * shared > _LINKED * np.sqrt(2 * freedom):
                    best[a], partner[a] = shared, b
    return partner


@kernel
def _chances(own: Bins, given: Bins) -> Floats:
    """Each row's chance of its own code, among the other rows that share its `given` one."""
    table = np.zeros((_LEVELS, _LEVELS))
    for row in range(len(own)):
        table[given[row], own[row]] += 1
    totals, chances = table.sum(axis=1), np.empty(len(own))
    for row in range(len(own)):
        chances[row] = (table[given[row], own[row]] - 0.5) / (totals[given[row]] + 1)
    return chances


class _Split(NamedTuple):
    imbalance: float
    line: int
    value: float
    below: float = 0
    """For a number, the largest value on the other side."""


def corner_sets(lines: Lines, ordered: Floats) -> list[Sets]:
    """Each column is split once, as evenly as it can be. Any two splits make four sets."""
    size = lines.cells.shape[1]
    found = map(_split, range(len(ordered)), ordered, lines.labelled.tolist())
    most = min(_MOST_SPLITS, max(int(np.sqrt(2 * _CORNER_CELLS / size)), 3))
    splits = sorted(split for split in found if split.imbalance <= 0.5 - _EVEN)[:most]
    if len(splits) < 2:
        return []
    used, values = np.array([split.line for split in splits]), [split.value for split in splits]
    pairs = np.array(list(combinations(range(len(splits)), 2)))
    bins = _corners(lines.cells, lines.labelled, used, np.array(values, np.float64), pairs)
    lines = lines.without_cells()
    partition, corner = np.divmod(np.arange(4 * len(bins)), 4)

    def describe(s: int) -> str:
        return " and ".join(
            _side(lines, splits[j], s >> k & 1) for k, j in enumerate(pairs[s // 4])
        )

    family = np.full(len(corner), Family.CORNERS.value)
    return [
        Sets(bins, lines.places[used[pairs]], partition, corner + 1, corner + 2, family, describe)
    ]


def _split(line: int, ordered: Floats, labelled: bool) -> _Split:
    size, value = len(ordered), ordered[len(ordered) // 2]
    present = int(ordered.searchsorted(np.inf))
    if 2 * present <= size + 1:
        return _Split(0.5, line, 0)
    if labelled:
        shares = np.bincount(ordered[:present].astype(np.int64)) / size
        level = int(np.abs(shares - 0.5).argmin())
        return _Split(abs(shares[level] - 0.5), line, level)
    places = [int(ordered.searchsorted(value, side)) for side in ("left", "right")]
    place = min(places, key=lambda place: abs(2 * place - present))
    return _Split(
        abs(place / present - 0.5), line, ordered[min(place, present - 1)], ordered[place - 1]
    )


@kernel
def _corners(cells: Floats, labelled: Flags, used: Longs, values: Floats, pairs: Longs) -> Bins:
    """For each pair of splits, a row's corner from 1 to 4, or 0 if it lacks either cell."""
    sides = np.empty((len(used), cells.shape[1]), np.uint8)
    for j in range(len(used)):
        line, out, value, by_label = cells[used[j]], sides[j], values[j], labelled[used[j]]
        for row in range(len(line)):
            inside = line[row] == value if by_label else line[row] >= value
            out[row] = 4 if line[row] == np.inf else inside
    bins = np.empty((len(pairs), cells.shape[1]), np.uint8)
    for k in range(len(pairs)):
        first, second, out = sides[pairs[k, 0]], sides[pairs[k, 1]], bins[k]
        for row in range(len(out)):
            corner = np.uint8(1 + first[row] + 2 * second[row])
            out[row] = corner if corner <= 4 else 0
    return bins


def _side(lines: Lines, split: _Split, inside: int) -> str:
    name = lines.name(split.line)
    if lines.columns[split.line].labels:
        return f"{name} {'is' if inside else 'is not'} {lines.show(split.line, split.value)}"
    cut = lines.show_cut(split.line, split.value, split.below)
    return f"{name} is {'at least' if inside else 'below'} {cut}"
