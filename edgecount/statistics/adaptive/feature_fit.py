"""How a row becomes features: clipped columns, their orthogonal polynomials, axes and pairs."""

import math
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from edgecount.base.arrays import Flags, Floats, Indices, Longs, ratio
from edgecount.kernels.jit import inlined, kernel

Element = TypeVar("Element", bound=np.generic)

_FITTED_ROWS = 2048
_FITTED_CELLS = 1 << 16
_FENCE_ROWS = 100
_FENCE = 1.4
"""Interquartile ranges past the quartiles at which a column is clipped: 2.56 normal deviations."""
_LIGHT_EXCESS = 3.0
"""Standard deviations past a fence."""
_SHAPE_COLUMNS = 32
_DIRECTIONS = 10
_PAIRS = 20
_PAIR_COLUMNS = range(5, 257)
"""Narrower rows need no pairs beside their axes, and wider ones have too many to search."""
_PIVOTS = 64
_DEGENERATE = 1e-6


class FeatureFit(NamedTuple):
    """Per column, with z = (clipped value * unit - centre) * factor."""

    low: Floats
    high: Floats
    unit: Floats
    centre: Floats
    factor: Floats
    light: Flags
    """No fitted row is far out. Clipping would only blur such a column's link to the others."""
    recurrence: Floats
    """(3, 3, columns): a, b and c of p[n + 1] = c ((z - a) p[n] - b p[n - 1]), p[1] being z."""
    radius: Floats
    """The weights that add the quadratic polynomials up to a squared distance from the centre."""
    directions: Floats
    """Principal axes of z, scaled to unit variance."""
    pairs: Longs
    """(pairs, 2): the most correlated columns."""
    contrasts: Floats
    """(pairs, 2): the mix of each pair that varies least, scaled to unit variance."""


def sample_of(values: NDArray[Element], most: int = _FITTED_ROWS) -> NDArray[Element]:
    """Evenly spaced entries. Nodes are in an order set by content, so these are too."""
    return values[:: -(-len(values) // most)]


def fit_features(points: Floats, rows: Indices) -> FeatureFit:
    columns = points.shape[1]
    most = min(_FITTED_ROWS, max(_FITTED_CELLS // columns, _FENCE_ROWS))
    z = np.asarray(points[sample_of(rows, most)], np.float64)
    ordered = np.sort(sample_of(z, _FENCE_ROWS).T)
    quarter = ordered.shape[1] // 4
    fences = _standardise(z, ordered[:, quarter].copy(), ordered[:, -1 - quarter].copy())
    recurrence, radius = _fit_polynomials(z, 3 if columns <= _SHAPE_COLUMNS else 1)
    return FeatureFit(*fences, recurrence, radius, _directions(z), *_pairs(z))


@kernel
def _standardise(
    z: Floats, first: Floats, third: Floats
) -> tuple[Floats, Floats, Floats, Floats, Floats, Flags]:
    """Clip, centre and scale in place, given the quartiles. Returns the first six of a fit."""
    rows, columns = z.shape
    low, high, unit = np.empty(columns), np.empty(columns), np.zeros(columns)
    centre, factor, excess = np.zeros(columns), np.zeros(columns), np.zeros(columns)
    for i in range(rows):
        for j in range(columns):
            unit[j] = max(unit[j], abs(z[i, j]))
    for j in range(columns):
        unit[j] = math.ldexp(1.0, -max(math.frexp(unit[j])[1], -1000))
        # A column that is mostly one value has no fences to speak of.
        reach = _FENCE * (third[j] * unit[j] - first[j] * unit[j]) or 1e6
        low[j], high[j] = first[j] * unit[j] - reach, third[j] * unit[j] + reach
    for i in range(rows):
        for j in range(columns):
            value = z[i, j] * unit[j]
            excess[j] = max(excess[j], low[j] - value, value - high[j])
            z[i, j] = min(max(value, low[j]), high[j]) - first[j] * unit[j]
            centre[j] += z[i, j]
            factor[j] += z[i, j] ** 2
    for j in range(columns):
        centre[j] /= rows
        variance = factor[j] / rows - centre[j] ** 2
        factor[j] = 1 / math.sqrt(variance) if variance > 0 else 1.0
    for i in range(rows):
        for j in range(columns):
            z[i, j] = (z[i, j] - centre[j]) * factor[j]
    for j in range(columns):
        centre[j] += first[j] * unit[j]
    return low, high, unit, centre, factor, excess * factor < _LIGHT_EXCESS


@kernel
def _fit_polynomials(z: Floats, steps: int) -> tuple[Floats, Floats]:
    """Stieltjes' recurrence. A column with few values runs out of polynomials; the rest are 0."""
    rows, columns = z.shape
    recurrence, radius, powers = (
        np.zeros((3, 3, columns)),
        np.zeros(columns),
        np.empty((4, columns)),
    )
    for step in range(steps):
        sums = np.zeros((3, columns))
        for i in range(rows):
            _raise(z[i], recurrence, powers)
            for j in range(columns):
                square = powers[step, j] ** 2
                sums[0, j] += square
                sums[1, j] += square * z[i, j]
                sums[2, j] += square * z[i, j] ** 2
        for j in range(columns):
            before = 1.0 if step == 0 else 1 / max(recurrence[step - 1, 2, j], _DEGENERATE)
            centre = sums[1, j] / rows
            variance = sums[2, j] / rows - centre**2 - before**2
            if sums[0, j] > 0 and variance > _DEGENERATE:
                recurrence[step, 0, j], recurrence[step, 1, j] = centre, before
                recurrence[step, 2, j] = 1 / math.sqrt(variance)
                if step == 0:
                    radius[j] = math.sqrt(variance) / columns**0.75 / 2
    return recurrence, radius


def _directions(z: Floats) -> Floats:
    """Where a change of correlation shows: the axes of most variance, and of least if known."""
    rows, columns = z.shape
    if columns == 1:
        return np.empty((0, 1))
    if columns <= _SHAPE_COLUMNS:
        basis = np.eye(columns)
    else:
        basis = z[np.arange(_DIRECTIONS) * rows // _DIRECTIONS].T
        basis = np.linalg.qr(z.T @ (z @ (z.T @ (z @ basis))))[0]
    projected = z @ basis
    variances, axes = np.linalg.eigh(projected.T @ projected / rows)
    usable = np.flatnonzero(variances > 1e-9)
    if len(usable) > _DIRECTIONS:
        least = _DIRECTIONS // 2 if rows > 3 * columns else 0
        usable = np.append(usable[:least], usable[least - _DIRECTIONS :])
    return np.ascontiguousarray((basis @ axes[:, usable] / np.sqrt(variances[usable] + 1e-3)).T)


def _pairs(z: Floats) -> tuple[Longs, Floats]:
    """Two columns that are correlated in either sample are so in the pooled rows too."""
    rows, columns = z.shape
    if columns not in _PAIR_COLUMNS:
        return np.empty((0, 2), np.int64), np.empty((0, 2))
    return _strongest((z.T @ z / rows).round(6), min(columns, _PAIRS))


@kernel
def _strongest(correlation: Floats, count: int) -> tuple[Longs, Floats]:
    """The first so many pairs that are as strong as the one of that rank, and their mixes."""
    top = np.zeros(count)
    for i in range(len(correlation)):
        for value in correlation[i, i + 1 :]:
            strength = abs(value)
            for rank in range(count if strength > top[-1] else 0):
                top[rank], strength = max(top[rank], strength), min(top[rank], strength)
    pairs, mixes, found = np.empty((count, 2), np.int64), np.empty((count, 2)), 0
    for i in range(len(correlation)):
        for j in range(i + 1, len(correlation)):
            if abs(correlation[i, j]) >= max(top[-1], 1e-6) and found < count:
                factor = 1 / math.sqrt(2 * (1.001 - abs(correlation[i, j])))
                pairs[found, 0], pairs[found, 1] = i, j
                mixes[found, 0], mixes[found, 1] = factor, math.copysign(factor, -correlation[i, j])
                found += 1
    return pairs[:found], mixes[:found]


@inlined
def polynomials(row: Floats, fit: FeatureFit, powers: Floats) -> None:
    """Fill `powers` with each column's polynomials of degree 1 to 4."""
    z = powers[0]
    for j in range(len(row)):
        clipped = min(max(row[j] * fit.unit[j], fit.low[j]), fit.high[j])
        z[j] = (clipped - fit.centre[j]) * fit.factor[j]
    _raise(z, fit.recurrence, powers)


@inlined
def _raise(z: Floats, steps: Floats, powers: Floats) -> None:
    for j in range(len(z)):
        powers[0, j] = z[j]
    for step in range(3 if len(z) <= _SHAPE_COLUMNS else 1):
        a, b, c = steps[step, 0], steps[step, 1], steps[step, 2]
        before, current, following = powers[max(step - 1, 0)], powers[step], powers[step + 1]
        for j in range(len(z)):
            following[j] = c[j] * ((z[j] - a[j]) * current[j] - b[j] * (before[j] if step else 1))


def embed(distances: Floats, rows: Indices) -> Floats:
    """Coordinates for `rows` from their distances to a few of them (pivot scaling)."""
    squares = distances[np.ix_(rows, sample_of(rows, _PIVOTS))]
    squares = ratio(squares, squares.max()) ** 2
    squares -= squares.mean(axis=0)
    squares -= squares.mean(axis=1, keepdims=True)
    strengths, axes = np.linalg.eigh(squares.T @ squares)
    kept = strengths > 1e-8 * strengths[-1]
    if not kept.any():
        return np.zeros((len(rows), 1))
    return np.asarray(squares @ axes[:, kept] / strengths[kept] ** 0.25)
