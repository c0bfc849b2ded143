"""Rows as differences from the mean of their stratum (Hodges and Lehmann's alignment).

It uses no labels, so a test that relabels within the strata stays exact.
"""

import numpy as np

from edgecount.base.arrays import Floats, Indices, Longs, ratio
from edgecount.kernels.jit import kernel

_NOISE = 1e-9


def aligned(points: Floats, stratum_of_row: Longs | Indices, *, rescale: bool = False) -> Floats:
    """With `rescale`, each column gets back the spread that it had."""
    strata = np.ascontiguousarray(stratum_of_row, np.int64)
    unit = np.ldexp(1.0, -np.frexp(np.abs(points).max(axis=0))[1].clip(-1000))
    moved = points * unit
    moved -= moved.min(axis=0)
    spread = moved.std(axis=0)
    means = ratio(totals_by(moved, strata), np.bincount(strata)[:, None])
    # Rounding hides the last bits of the sums, which depend on the order of the rows.
    grid = np.ldexp(1.0, np.frexp(spread)[1] - 34)
    moved -= (np.rint(means / grid) * grid)[strata]
    left = moved.std(axis=0)
    factor = 1.0 * (left > _NOISE * spread)
    if rescale:
        factor = factor * ratio(spread, left).astype(np.float32)
    return np.asarray(moved * (factor / unit) + 0.0)


@kernel
def totals_by(rows: Floats, codes: Longs) -> Floats:
    totals = np.zeros((codes.max() + 1, rows.shape[1]))
    for i in range(len(rows)):
        for j in range(rows.shape[1]):
            totals[codes[i], j] += rows[i, j]
    return totals
