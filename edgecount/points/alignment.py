"""Rows as differences from the mean of their stratum (Hodges and Lehmann's alignment).

It uses no labels, so a test that relabels within the strata stays exact.
"""

import math

import numpy as np

from edgecount.base.arrays import Floats, Indices, Longs, ratio
from edgecount.kernels.jit import entry, kernel
from edgecount.points.scaling import extremes

_NOISE = 1e-9


def aligned(points: Floats, stratum_of_row: Longs | Indices, *, rescale: bool = False) -> Floats:
    """With `rescale`, each column gets back the spread that it had."""
    strata, moved = (
        np.ascontiguousarray(stratum_of_row, np.int64),
        np.array(points, np.float64, order="C"),
    )
    low, high = extremes(moved)
    unit = np.ldexp(1.0, -np.frexp(np.maximum(high, -low))[1].clip(-1000))
    moved *= unit
    moved -= low * unit
    sizes, totals = np.bincount(strata)[:, None], totals_by(moved, strata)
    means, centre = ratio(totals, sizes), totals.sum(axis=0, keepdims=True) / len(moved)
    spread = _deviations(moved, centre[0])
    # Rounding hides the last bits of the sums, which depend on the order of the rows.
    grid = np.ldexp(1.0, np.frexp(spread)[1] - 34)
    subtract_by(moved, strata, np.rint(means / grid) * grid)
    left = _deviations(moved, moved.mean(axis=0))
    factor = 1.0 * (left > _NOISE * spread)
    if rescale:
        factor = factor * ratio(spread, left).astype(np.float32)
    moved *= factor / unit
    moved += 0.0
    return np.asarray(moved)


@kernel
def totals_by(rows: Floats, codes: Longs) -> Floats:
    totals = np.zeros((codes.max() + 1, rows.shape[1]))
    for i in range(len(rows)):
        own, row = totals[codes[i]], rows[i]
        for j in range(len(row)):
            own[j] += row[j]
    return totals


@entry
def subtract_by(rows: Floats, codes: Longs, amounts: Floats) -> None:
    for i in range(len(rows)):
        amount, row = amounts[codes[i]], rows[i]
        for j in range(len(row)):
            row[j] -= amount[j]


@kernel
def _deviations(rows: Floats, centre: Floats) -> Floats:
    squares = np.zeros(len(centre))
    for row in rows:
        for j in range(len(row)):
            squares[j] += (row[j] - centre[j]) ** 2 * (1 / len(rows))
    for j in range(len(squares)):
        squares[j] = math.sqrt(squares[j])
    return squares
