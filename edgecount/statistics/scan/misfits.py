"""The rows in which a number does not fit the other columns.

Each number, as a normal score, is regressed on all the other columns. One inverse correlation
matrix P gives every residual: (P z)_j / P_jj.
"""

import numpy as np
from scipy.special import ndtr, ndtri

from edgecount.base.arrays import Floats, Longs, ratio
from edgecount.kernels.jit import kernel
from edgecount.statistics.scan.sets import Family, Lines, Sets
from edgecount.statistics.scan.tails import UPPER, cut_tails
from edgecount.work import spans

_FITTED_ROWS = 2048
_LEVELS = ndtr(np.linspace(-3.6, 3.6, 128))
"""Normal scores are interpolated between these quantiles. Their number is a power of two."""
_MOST_LEVELS = 40
_RIDGE = 1e-3
_EXPLAINED = 0.15
"""Where the others explain less of a column, its residual is little more than the column itself."""
_ROWS_AT_ONCE = 1 << 14


class _Coordinates:
    """Normal scores of the numbers, and indicators of the commoner labels."""

    def __init__(self, lines: Lines, few: Floats, least: int) -> None:
        self._maps: list[tuple[Floats, Floats | None]] = []
        budget = few.shape[1] // 4 - len(few)  # coordinates that the rows can fit
        knots, ranks = _knots(np.sort(few), _LEVELS)
        for column, cells, *numeric in zip(lines.columns, few, knots, ndtri(ranks), strict=True):
            if not column.labels:
                self._maps.append((numeric[0], numeric[1]))
                continue
            counts = np.bincount(cells[cells < np.inf].astype(np.int64))
            kept = np.argsort(-counts, stable=True)[1 : 2 + max(min(_MOST_LEVELS, budget), 0)]
            kept = kept[counts[kept] >= min(least, 3)]
            self._maps.append((kept.astype(np.float64), None))
            budget -= len(kept) - 1
        widths = [len(values) if scores is None else 1 for values, scores in self._maps]
        self.owner: Longs = np.repeat(np.arange(len(widths)), widths)

    def of(self, cells: Floats) -> Floats:
        return np.concatenate([self._of(j, line) for j, line in enumerate(cells)], dtype=np.float64)

    def mixed(self, cells: Floats, mixes: Floats) -> Floats:
        """`mixes @ self.of(cells)`, without spelling out the indicators."""
        total = np.zeros((len(mixes), cells.shape[1]))
        for j, (values, scores) in enumerate(self._maps):
            own = mixes[:, self.owner == j]
            if scores is not None:
                total += own * self._of(j, cells[j])
            elif len(values):
                levels = np.arange(values.max() + 2)  # the last stands for all higher codes
                codes = np.minimum(cells[j], levels[-1]).astype(np.int64)
                total += (own @ self._of(j, levels)).take(codes, axis=1)
        return total

    def _of(self, j: int, line: Floats) -> Floats:
        values, scores = self._maps[j]
        if scores is None:
            return np.asarray(line == values[:, None])
        return _interpolated(np.ascontiguousarray(line), values, scores)


@kernel
def _interpolated(line: Floats, knots: Floats, scores: Floats) -> Floats:
    """As one row, with 0 for a missing cell. The search has no branch, unlike numpy's."""
    found = np.empty((1, len(line)))
    for i in range(len(line)):
        place, step = np.uint64(0), len(_LEVELS) // 2
        while step:
            place += np.uint64(step * (knots[place + np.uint64(step)] <= line[i]))
            step //= 2
        after = min(place + np.uint64(1), np.uint64(len(_LEVELS) - 1))
        rise, run = max(line[i] / 2 - knots[place] / 2, 0.0), knots[after] / 2 - knots[place] / 2
        score = scores[place] + (scores[after] - scores[place]) * (rise / run if run else 0.0)
        found[0, i] = score if line[i] < np.inf else 0.0
    return found


@kernel
def _knots(ordered: Floats, levels: Floats) -> tuple[Floats, Floats]:
    """Per line, its quantiles and their midranks as shares."""
    knots, ranks = np.zeros((len(ordered), len(levels))), np.full((len(ordered), len(levels)), 0.5)
    for j, line in enumerate(ordered):
        present, first, last = np.searchsorted(line, np.inf), 0, 0
        for k in range(len(levels) if present else 0):
            value = knots[j, k] = line[int(levels[k] * present)]
            while line[first] < value:
                first += 1
            while last < present and line[last] <= value:
                last += 1
            ranks[j, k] = (first + last) / 2 / present
    return knots, ranks


def misfit_sets(lines: Lines, distinct: Longs, least: int) -> list[Sets]:
    size = lines.cells.shape[1]
    few = lines.cells[:, :: -(-size // _FITTED_ROWS)]
    numeric = ~lines.labelled & (distinct > 2)
    if len(few) < 2 or not numeric.any() or 4 * len(few) > few.shape[1]:
        return []
    coordinates = _Coordinates(lines, few, least)
    fitted = coordinates.of(few)
    mean = fitted.sum(axis=1, keepdims=True) / few.shape[1]
    standard = fitted - mean
    factor = ratio(1.0, np.sqrt(np.vecdot(standard, standard) / few.shape[1]))[:, None]
    standard *= factor
    correlation = standard @ standard.T / few.shape[1]
    np.fill_diagonal(correlation, 1 + _RIDGE)
    precision = np.linalg.inv(correlation)
    unexplained = few.shape[1] / (few.shape[1] - len(fitted)) / precision.diagonal()
    chance = 4 * np.sqrt(2 * len(fitted)) / few.shape[1]
    targets = np.flatnonzero(numeric[coordinates.owner] & (1 - unexplained > _EXPLAINED + chance))
    if not len(targets):
        return []
    own, mixes = coordinates.owner[targets], precision[targets] / np.diag(precision)[targets, None]
    residuals, weights = np.empty((len(targets), size)), mixes * factor.T
    for begin, end in spans(size, _ROWS_AT_ONCE):
        mixed = coordinates.mixed(lines.cells[:, begin:end], weights)
        # Rounding keeps equal rows equal, whatever a matrix product does to their last bits.
        residuals[:, begin:end] = (mixed - weights @ mean).round(6)
    residuals[np.isinf(lines.cells[own])] = np.inf
    links = np.where(coordinates.owner == own[:, None], 0, np.abs(mixes * correlation[targets]))
    by_column = links @ (coordinates.owner[:, None] == np.arange(len(few)))
    partner = by_column.argmax(axis=1)
    return [_tails(lines, own, partner, residuals, least, signed) for signed in (True, False)]


def _tails(
    lines: Lines, own: Longs, partner: Longs, residuals: Floats, least: int, signed: bool
) -> Sets:
    cells = residuals if signed else np.abs(residuals)
    bins, tails = cut_tails(cells, np.sort(cells), least, *(() if signed else (UPPER,)))
    lines = lines.without_cells()

    def describe(s: int) -> str:
        line = tails.line[s]
        how = ("is high for" if tails.upper[s] else "is low for") if signed else "does not fit"
        rest = " and the other columns" if len(lines.columns) > 2 else ""
        return f"{lines.name(int(own[line]))} {how} {lines.name(int(partner[line]))}{rest}"

    return tails.as_sets(
        bins, lines.places[np.column_stack([own, partner])], Family.MISFITS, describe
    )
