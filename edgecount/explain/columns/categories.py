"""Evidence from a column of categories: each level's share, with missing as the last level."""

from typing import NamedTuple

import numpy as np

from edgecount.base.arrays import Floats, Longs
from edgecount.explain.columns.score_tests import Shuffle, test_scores, two_sided_p

_TESTED_LEVELS = 4


class Level(NamedTuple):
    """The level that differs most."""

    code: int
    group: int
    z: float
    p_value: float
    """Corrected for all the levels and samples of this column."""
    counts: Longs
    """Its rows in each sample."""


def count_levels(codes: Floats, group_of_row: Longs, levels: int, groups: int) -> Longs:
    """Rows by level and sample. A missing code is NaN or infinite."""
    cells = np.fmin(codes, levels).astype(np.int64) * groups + group_of_row
    return np.bincount(cells, minlength=(levels + 1) * groups).reshape(-1, groups)


def study_levels(codes: Floats, levels: int, shuffle: Shuffle) -> Level:
    sizes = np.diff(shuffle.bounds)
    counts = count_levels(codes, np.repeat(np.arange(len(sizes)), sizes), levels, len(sizes))
    used = np.flatnonzero(counts.any(axis=1))
    expected = counts[used].sum(axis=1, keepdims=True) * sizes / len(codes)
    surprise = (np.maximum(np.abs(counts[used] - expected) - 0.5, 0) ** 2 / expected).sum(axis=1)
    # Of two levels one tells all; the second is the one to name: true, or missing.
    distinct = len(used) if len(used) > 2 else 1
    tested = (
        used[np.argsort(-surprise, stable=True)[:_TESTED_LEVELS]] if distinct > 1 else used[-1:]
    )
    if distinct == 1 and not counts[used[0]].all() and used[-1] < levels:
        tested = used[:1]
    tests = np.zeros((len(tested), len(sizes) - shuffle.first_tested, 2))
    filled = np.fmin(codes, levels)
    for code, out in zip(tested, tests, strict=True):
        test_scores((filled == code).astype(np.float64), 1.0, shuffle, out)
    p_values = two_sided_p(tests)
    best = np.lexsort((-np.abs(tests[..., 0]).ravel(), p_values.ravel()))[0]
    k, sample = divmod(int(best), tests.shape[1])
    p_value = float(p_values[k, sample]) * distinct * tests.shape[1]
    code = int(tested[k])
    return Level(code, shuffle.first_tested + sample, tests[k, sample, 0], p_value, counts[code])
