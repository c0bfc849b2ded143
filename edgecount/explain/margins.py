"""Evidence from each numeric column on its own: a smooth test on its pooled ranks.

The scores are the first four Legendre polynomials of the rank, which answer to a shift, a change
of spread, of skew and of tails; and a fifth score marks missing cells.
"""

from typing import NamedTuple

import numpy as np

from edgecount.arrays import Floats, Longs, Singles
from edgecount.explain.scores import Shuffle, test_scores
from edgecount.jit import kernel

SCORES = 5


class Margins(NamedTuple):
    tests: Floats
    """Column, score, tested sample, then z and skewness."""
    quartiles: Floats
    """Column, sample, then the three quartiles and the number of missing cells."""
    steps: Floats
    """Per column, the widest gap between ranks, on a scale from -1 to 1."""
    own_ranks: Singles
    """Column and row: twice the centred rank within the row's sample, or NaN if missing."""


def study_margins(lines: Floats, shuffle: Shuffle) -> Margins:
    """`lines` holds a column per line, with infinity for a missing cell."""
    width, groups = len(lines), shuffle.sizes.shape[1]
    margins = Margins(
        np.zeros((width, SCORES, groups - shuffle.first_tested, 2)),
        np.zeros((width, groups, 4)),
        np.zeros(width),
        np.empty(lines.shape, np.float32),
    )
    group_of_row = np.repeat(np.arange(groups), np.diff(shuffle.bounds))
    _study(lines, np.argsort(lines), group_of_row, shuffle, margins)
    return margins


@kernel
def _study(lines: Floats, orders: Longs, groups: Longs, shuffle: Shuffle, out: Margins) -> None:
    size = lines.shape[1]
    ranks, scores = np.empty(size), np.empty(size)
    for j in range(len(lines)):
        values, tests = lines[j], out.tests[j]
        present = np.zeros(shuffle.sizes.shape[1], np.int64)
        for row in range(size):
            present[groups[row]] += values[row] < np.inf
            ranks[row], out.own_ranks[j, row] = 0.0, np.nan
        count = 0
        for group in range(len(present)):
            count += present[group]
            rows = shuffle.bounds[group + 1] - shuffle.bounds[group]
            out.quartiles[j, group, 3] = rows - present[group]
        order = orders[j, :count]
        step = _rank(values, order, groups, present, ranks, out.own_ranks[j], out.quartiles[j])
        out.steps[j] = step
        for degree in range(1, SCORES):
            _legendre(values, ranks, degree, scores)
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
    begin, step, previous = 0, 0.0, 0.0
    for end in range(1, size + 1):
        row = order[end - 1]
        group = groups[row]
        _add_to_quartiles(quartiles, group, values[row], through[group], present[group])
        through[group] += 1
        if end < size and values[order[end]] == values[row]:
            continue
        rank = (begin + end - size) / size
        for place in range(begin, end):
            tied = order[place]
            group = groups[tied]
            ranks[tied] = rank
            own_ranks[tied] = before[group] + through[group] - present[group]
        for place in range(begin, end):
            before[groups[order[place]]] = through[groups[order[place]]]
        step = max(step, rank - previous) if begin else 0.0
        begin, previous = end, rank
    return step


@kernel
def _add_to_quartiles(quartiles: Floats, group: int, value: float, place: int, size: int) -> None:
    for k in range(3):
        weight = 1 - abs((size - 1) * (k + 1) / 4 - place)
        if weight > 0:
            quartiles[group, k] += weight * value


@kernel
def _legendre(values: Floats, ranks: Floats, degree: int, scores: Floats) -> None:
    """Missing cells get the mean score, so that they count for nothing here."""
    total, count = 0.0, 0
    for row in range(len(ranks)):
        u = ranks[row]
        if degree < 3:
            scores[row] = u if degree == 1 else 1.5 * u * u
        else:
            scores[row] = (2.5 * u * u - 1.5) * u if degree == 3 else (4.375 * u * u - 3.75) * u * u
        total += scores[row]  # zero for a missing cell, whose rank is zero
        count += values[row] < np.inf
    if count < len(ranks):
        for row in range(len(ranks)):
            if values[row] == np.inf:
                scores[row] = total / max(count, 1)
