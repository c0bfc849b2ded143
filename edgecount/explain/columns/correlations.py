"""Evidence that the correlation of two columns differs between the samples.

Ranks are taken within each sample, so a change in one column alone leaves them as they were. With
a and b the standardised ranks and r their pooled correlation, the score is ab - r (a^2 + b^2) / 2.
All pairs are screened by matrix products, and the most promising are tested.
"""

import itertools
from typing import NamedTuple

import numpy as np

from edgecount.base.arrays import Floats, Longs, Singles
from edgecount.explain.columns.score_tests import Shuffle, test_scores
from edgecount.kernels.jit import kernel
from edgecount.work import spans

_TESTED_PAIRS = 24
_ROWS_AT_ONCE = 4096


class Pairs(NamedTuple):
    columns: Longs
    """Pair, then its two lines."""
    tests: Floats
    """Pair, tested sample, then z and skewness."""
    correlations: Floats
    """Pair and sample: Spearman's correlation."""


def study_pairs(own_ranks: Singles, steps: Floats, shuffle: Shuffle) -> Pairs:
    width, groups = len(own_ranks), shuffle.sizes.shape[1]
    count = min(_TESTED_PAIRS, width, width * (width - 1) // 2)
    products = np.empty((groups, width, width))
    for group, (first, last) in enumerate(itertools.pairwise(shuffle.bounds)):
        for begin, end in spans(last - first, _ROWS_AT_ONCE):
            # Whole numbers add up exactly, so the products do not depend on BLAS or its threads.
            block = own_ranks[:, first + begin : first + end].astype(np.float64)
            block[np.isnan(block)] = 0.0
            if begin:
                products[group] += block @ block.T
            else:
                np.matmul(block, block.T, out=products[group])
    pairs = Pairs(
        np.zeros((count, 2), np.int64),
        np.zeros((count, groups - shuffle.first_tested, 2)),
        np.zeros((count, groups)),
    )
    _screen(products, shuffle.bounds, pairs.columns)
    _test(own_ranks, steps, shuffle, pairs)
    return pairs


@kernel
def _screen(products: Floats, bounds: Longs, chosen: Longs) -> None:
    """Choose the pairs whose correlations vary most between samples, on Fisher's scale."""
    groups, width, _ = products.shape
    inverse = np.empty((groups, width))
    for group in range(groups):
        for j in range(width):
            inverse[group, j] = 1 / np.sqrt(products[group, j, j] + 1e-9)
    best = np.full(len(chosen), -1.0)
    for j in range(width):
        for k in range(j + 1, width):
            mean = square = 0.0
            for group in range(groups):
                share = (bounds[group + 1] - bounds[group]) / bounds[-1]
                r = products[group, j, k] * inverse[group, j] * inverse[group, k]
                mean, square = mean + share * r, square + share * r * r
            evidence = max(square - mean * mean, 0.0) / (1.001 - mean * mean) ** 2
            place = len(best)
            while place and evidence > best[place - 1]:
                place -= 1
                if place + 1 < len(best):
                    best[place + 1] = best[place]
                    chosen[place + 1, 0], chosen[place + 1, 1] = chosen[place, 0], chosen[place, 1]
            if place < len(best):
                best[place], chosen[place, 0], chosen[place, 1] = evidence, j, k


@kernel
def _test(own_ranks: Singles, steps: Floats, shuffle: Shuffle, out: Pairs) -> None:
    size, bounds = own_ranks.shape[1], shuffle.bounds
    a, b, scores = np.empty(size), np.empty(size), np.empty(size)
    for pair in range(len(out.columns)):
        j, k = out.columns[pair, 0], out.columns[pair, 1]
        pooled = weight = 0.0
        defined = True
        for group in range(len(bounds) - 1):
            part = slice(bounds[group], bounds[group + 1])
            r, count = _standardise(own_ranks[j, part], own_ranks[k, part], a[part], b[part])
            out.correlations[pair, group] = r
            pooled, weight, defined = pooled + r * count, weight + count, defined and count > 0
        if not defined:
            continue
        largest = 0.0
        for row in range(size):
            scores[row] = a[row] * b[row] - pooled / weight * (a[row] ** 2 + b[row] ** 2) / 2
            largest = max(largest, abs(scores[row]))
        test_scores(scores, min(steps[j] + steps[k], 1.0) * largest, shuffle, out.tests[pair])


@kernel
def _standardise(first: Singles, second: Singles, a: Floats, b: Floats) -> tuple[float, int]:
    """Over the rows that have both; the others get 0. Returns the correlation and their count."""
    count, sum_a, sum_b, aa, bb, ab = 0, 0.0, 0.0, 0.0, 0.0, 0.0
    for row in range(len(a)):
        u, v = np.float64(first[row]), np.float64(second[row])
        if not np.isnan(u + v):
            count, sum_a, sum_b = count + 1, sum_a + u, sum_b + v
            aa, bb, ab = aa + u * u, bb + v * v, ab + u * v
    if count < 3:
        return 0.0, 0
    mean_a, mean_b = sum_a / count, sum_b / count
    variance_a, variance_b = aa / count - mean_a**2, bb / count - mean_b**2
    if min(variance_a, variance_b) < 1e-3:
        return 0.0, 0
    per_a, per_b = 1 / np.sqrt(variance_a), 1 / np.sqrt(variance_b)
    for row in range(len(a)):
        both = not np.isnan(first[row] + second[row])
        a[row] = (first[row] - mean_a) * per_a if both else 0.0
        b[row] = (second[row] - mean_b) * per_b if both else 0.0
    return (ab / count - mean_a * mean_b) * per_a * per_b, count
