"""Column scaling on the pooled rows.

Two properties matter more than the last digits of a standard deviation:

- The result is bit-identical under any row order, because sums are taken without rounding.
- Equal gaps stay equal, so that tied distances on a grid stay tied. Each column is shifted by a
  round number and multiplied by a factor of 32 significant bits, which is exact for counts.
"""

import math
from typing import NamedTuple

import numpy as np

from edgecount.base.arrays import Floats, Longs, Points
from edgecount.kernels.jit import kernel
from edgecount.kernels.ranks import centred_ranks
from edgecount.points.options import Scale
from edgecount.work import Work, row_slices

_NORMAL_IQR = 1.3489795003921634
_FACTOR_BITS = 32
# Adding and subtracting these rounds to multiples of 2^-26 and 2^-52. Up to 2^26 such terms,
# none above 1 or 2^-26, add up exactly.
_COARSE = 1.5 * 2.0**26
_FINE = 1.5
# A scaled outlier is held here, so that its squared distances stay finite.
_FARTHEST = 1e100
_TRIMMED_ONE_IN = 200
_WILD = 3.0
"""The factor by which the outermost cells must widen a column. Lognormal rows stay under it."""
_FEWEST_TO_TRIM = 12


class Moments(NamedTuple):
    """Per column. `mean` and `deviation` describe values times `unit`, which lie in [-1, 1]."""

    unit: Floats
    mean: Floats
    deviation: Floats
    """Zero exactly for a constant column."""
    reach: Floats
    """From the mean to the farthest value."""


def scale_columns(points: Floats, scale: Scale) -> Floats:
    """Columns of about unit spread, centred near zero. With `none`, the input itself."""
    points = np.require(points, np.float64, ["C", "W"])
    if scale == "none":
        return points
    scaled = np.empty_like(points)
    moments = column_moments(points)
    if scale == "standard":
        disregard_wild_cells(points, moments)
    scale_into(scaled, points, np.arange(points.shape[1]), moments, scale, Work())
    return scaled


def scale_into(
    out: Points, points: Points, chosen: Longs, moments: Moments, scale: Scale, work: Work
) -> None:
    """Write the chosen columns, scaled, to the first columns of `out`, which may be `points`."""
    unit, centre, spread, _ = (values[chosen] for values in moments)
    if scale == "robust":
        for k, j in enumerate(chosen):
            low, centre[k], high = np.quantile(np.sort(points[:, j] * unit[k]), (0.25, 0.5, 0.75))
            if high > low:
                spread[k] = (high - low) / _NORMAL_IQR
    elif scale != "standard":
        unit, centre, spread = np.ones_like(unit), np.zeros_like(unit), np.ones_like(unit)
    limit = np.inf if scale in ("none", "rank") else min(_FARTHEST, float(np.finfo(out.dtype).max))
    work.map(
        lambda own: _transform(out[own], points[own], chosen, unit, centre, spread, limit),
        row_slices(out),
    )
    if scale == "rank":
        factor = _short(math.sqrt(12) / len(out))
        for k in range(len(chosen)):
            out[:, k] = centred_ranks(np.ascontiguousarray(out[:, k])) * factor


def disregard_wild_cells(points: Floats, moments: Moments) -> None:
    """Where a few cells make most of a column's spread, take its moments without them.

    Otherwise one 9999 would flatten the column, and the graph would not see it.
    """
    size = len(points)
    trimmed = max(size // _TRIMMED_ONE_IN, 1)
    # A column can pass the test below only if its farthest cell is at least this far out.
    wild = moments.reach**2 > (1 - _WILD**-2) * size / (2 * trimmed) * moments.deviation**2
    for j in np.flatnonzero(wild) if size >= _FEWEST_TO_TRIM else ():
        rest = np.sort(points[:, j])[trimmed:-trimmed, None]
        unit, mean, deviation, _ = column_moments(rest)
        factor = moments.unit[j] / unit[0]
        if 0 < _WILD * deviation[0] * factor < moments.deviation[j]:
            moments.mean[j], moments.deviation[j] = mean[0] * factor, deviation[0] * factor


def column_moments(points: Floats) -> Moments:
    return Moments(*_moments(points))


@kernel
def extremes(points: Floats) -> tuple[Floats, Floats]:
    low, high = points[0].astype(np.float64), points[0].astype(np.float64)
    for i in range(len(points)):
        for j in range(points.shape[1]):
            low[j] = min(low[j], points[i, j])
            high[j] = max(high[j], points[i, j])
    return low, high


@kernel
def _moments(points: Floats) -> tuple[Floats, Floats, Floats, Floats]:
    size, width = points.shape
    low, high = extremes(points)
    unit, middle, zoom = np.empty(width), np.empty(width), np.empty(width)
    for j in range(width):
        unit[j] = math.ldexp(1.0, -max(math.frexp(max(-low[j], high[j]))[1], -1000))
        middle[j] = (low[j] * unit[j] + high[j] * unit[j]) / 2
        zoom[j] = math.ldexp(1.0, -math.frexp(high[j] * unit[j] - low[j] * unit[j])[1])
    sums = np.zeros((4, width))
    for i in range(size):
        for j in range(width):
            value = (points[i, j] * unit[j] - middle[j]) * zoom[j]
            coarse = (value + _COARSE) - _COARSE
            sums[0, j] += coarse
            sums[1, j] += ((value - coarse) + _FINE) - _FINE
            square = value * value
            coarse = (square + _COARSE) - _COARSE
            sums[2, j] += coarse
            sums[3, j] += ((square - coarse) + _FINE) - _FINE
    deviation = np.empty(width)
    for j in range(width):
        mean = (sums[0, j] + sums[1, j]) / size
        variance = (sums[2, j] + sums[3, j]) / size - mean * mean
        middle[j] += mean / zoom[j]
        deviation[j] = math.sqrt(max(variance, 0.0)) / zoom[j]
    return unit, middle, deviation, np.maximum(high * unit - middle, middle - low * unit)


@kernel
def _short(value: float) -> float:
    fraction, exponent = math.frexp(value)
    return math.ldexp(np.rint(fraction * 2.0**_FACTOR_BITS), exponent - _FACTOR_BITS)


@kernel
def _transform(
    out: Floats,
    points: Floats,
    chosen: Longs,
    unit: Floats,
    centre: Floats,
    spread: Floats,
    limit: float,
) -> None:
    width = len(chosen)
    shift, factor, row = np.empty(width), np.empty(width), np.empty(width)
    for k in range(width):
        usable = max(spread[k], 1e-300)
        grid = math.ldexp(1.0, math.frexp(usable)[1] - 4)
        shift[k] = np.rint(centre[k] / grid) * grid
        factor[k] = _short(1 / usable) if spread[k] > 0 else 0.0
    for i in range(len(points)):
        for k in range(width):
            row[k] = points[i, chosen[k]]
        for k in range(width):
            value = (row[k] * unit[k] - shift[k]) * factor[k]
            out[i, k] = min(max(value, -limit), limit) + 0.0  # adding zero turns -0.0 into 0.0
