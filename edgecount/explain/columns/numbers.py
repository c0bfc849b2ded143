"""Evidence from each numeric column on its own: a smooth test on its pooled ranks.

The scores are the first four Legendre polynomials of the rank, which answer to a shift, a change
of spread, of skew and of tails; and a fifth score marks missing cells.
"""

from typing import NamedTuple

import numpy as np

from edgecount.base.arrays import Floats, Longs, Singles
from edgecount.explain.columns.score_tests import Shuffle, test_scores
from edgecount.kernels.jit import kernel

SCORES = 5
# Coefficients of u to u^4. A constant term would change no test.
_POLYNOMIALS = (
    (1.0, 0.0, 0.0, 0.0),
    (0.0, 1.5, 0.0, 0.0),
    (-1.5, 0.0, 2.5, 0.0),
    (0.0, -3.75, 0.0, 4.375),
)


class Margins(NamedTuple):
    tests: Floats
    """Column, score, tested sample, then z and skewness."""
    quartiles: Floats
    """Column, sample, then the three quartiles and the number of missing cells."""
    steps: Floats
    """Per column, the widest gap between ranks, on a scale from -1 to 1."""
    own_ranks: Singles
    """Column and row: twice the centred rank within the row's sample, or NaN if missing."""

    @classmethod
    def blank(cls, width: int, shuffle: Shuffle) -> "Margins":
        groups = shuffle.sizes.shape[1]
        return cls(
            np.zeros((width, SCORES, groups - shuffle.first_tested, 2)),
            np.zeros((width, groups, 4)),
            np.zeros(width),
            np.empty((width, shuffle.bounds[-1]), np.float32),
        )

    def of(self, columns: slice | list[bool]) -> "Margins":
        return Margins._make(part[columns] for part in self)


def study_margins(lines: Floats, shuffle: Shuffle, margins: Margins) -> None:
    """Fill `margins`. `lines` holds a column per line, with infinity for a missing cell."""
    groups = shuffle.sizes.shape[1]
    group_of_row = np.repeat(np.arange(groups), np.diff(shuffle.bounds))
    _study(lines, np.argsort(lines), group_of_row, shuffle, margins)


@kernel
def _study(lines: Floats, orders: Longs, groups: Longs, shuffle: Shuffle, out: Margins) -> None:
    size = lines.shape[1]
    ranks, scores = np.empty(size), np.empty(size)
    for j in range(len(lines)):
        values, tests = lines[j], out.tests[j]
        present = np.zeros(shuffle.sizes.shape[1], np.int64)
        for group in range(len(present)):
            present[group] = shuffle.bounds[group + 1] - shuffle.bounds[group]
        count = size
        while count and values[orders[j, count - 1]] == np.inf:
            count -= 1
            row = orders[j, count]
            ranks[row], out.own_ranks[j, row] = 0.0, np.nan
            present[groups[row]] -= 1
            out.quartiles[j, groups[row], 3] += 1
        order = orders[j, :count]
        step = _rank(values, order, groups, present, ranks, out.own_ranks[j], out.quartiles[j])
        out.steps[j] = step
        for degree in range(1, SCORES):
            _legendre(values, ranks, count, degree, scores)
            test_scores(scores, min(step * degree, 1.5), shuffle, tests[degree - 1])
        if count < size:
            for row in range(size):
                scores[row] = values[row] == np.inf
            test_scores(scores, 1.0, shuffle, tests[SCORES - 1])


@kernel
def _rank(
    values: Floats,
    order: Longs,
    groups: Longs,
    present: Longs,
    ranks: Floats,
    own_ranks: Singles,
    quartiles: Floats,
) -> float:
    """Walk the sorted values run by run. Returns the widest gap between pooled ranks."""
    size = len(order)
    before, through = np.zeros_like(present), np.zeros_like(present)
    by_sample, starts = np.empty(size), np.zeros_like(present)
    for group in range(1, len(present)):
        starts[group] = starts[group - 1] + present[group - 1]
    begin, step, previous = 0, 0.0, 0.0
    for end in range(1, size + 1):
        row = order[end - 1]
        group = groups[row]
        by_sample[starts[group] + through[group]] = values[row]
        through[group] += 1
        if end < size and values[order[end]] == values[row]:
            continue
        rank = (begin + end - size) / size
        if end == begin + 1:
            ranks[row], own_ranks[row] = rank, 2 * through[group] - 1 - present[group]
            before[group] = through[group]
        else:
            for tied in order[begin:end]:
                group = groups[tied]
                ranks[tied], own_ranks[tied] = rank, before[group] + through[group] - present[group]
            for tied in order[begin:end]:
                before[groups[tied]] = through[groups[tied]]
        step = max(step, rank - previous) if begin else 0.0
        begin, previous = end, rank
    for group in range(len(present)):
        _quartiles(by_sample[starts[group] : starts[group] + present[group]], quartiles[group])
    return step


@kernel
def _quartiles(ordered: Floats, out: Floats) -> None:
    for k in range(3 if len(ordered) else 0):
        place, quarters = divmod((len(ordered) - 1) * (k + 1), 4)
        low, high = ordered[place], ordered[place + (quarters > 0)]
        out[k] = low if low == high else low * (1 - quarters / 4) + high * (quarters / 4)


@kernel
def _legendre(values: Floats, ranks: Floats, count: int, degree: int, scores: Floats) -> None:
    """Missing cells get the mean score, so that they count for nothing here."""
    c0, c1, c2, c3 = _POLYNOMIALS[degree - 1]
    for row in range(len(ranks)):
        u = ranks[row]
        scores[row] = (((c3 * u + c2) * u + c1) * u + c0) * u
    if count < len(ranks):
        total = 0.0
        for row in range(len(ranks)):
            total += scores[row]  # zero for a missing cell, whose rank is zero
        for row in range(len(ranks)):
            if values[row] == np.inf:
                scores[row] = total / max(count, 1)
