"""How a row becomes features: clipped columns, their orthogonal polynomials, and a few directions."""

from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from edgecount.arrays import Floats, Indices
from edgecount.inference.statistics import ratio
from edgecount.jit import compiled

Element = TypeVar("Element", bound=np.generic)

_FITTED_ROWS = 2048
_FENCE = 1.4
"""Interquartile ranges past the quartiles at which a column is clipped: 2.56 normal deviations."""
_SHAPE_COLUMNS = 32
_DIRECTIONS = 10
_PIVOTS = 64
_DEGENERATE = 1e-6


class Recipe(NamedTuple):
    """Per column, with z = (clipped value * unit - centre) * factor."""

    low: Floats
    high: Floats
    unit: Floats
    centre: Floats
    factor: Floats
    recurrence: Floats
    """(3, 3, columns): a, b and c of p[n + 1] = c ((z - a) p[n] - b p[n - 1]), p[1] being z."""
    radius: Floats
    """The weights that add the quadratic polynomials up to a squared distance from the centre."""
    directions: Floats
    """Principal axes of z, scaled to unit variance."""
    with_shape: bool


def sample_of(values: NDArray[Element], most: int = _FITTED_ROWS) -> NDArray[Element]:
    """Evenly spaced entries. Nodes are in an order set by content, so these are too."""
    return values[:: -(-len(values) // most)]


def fit_recipe(points: Floats, rows: Indices) -> Recipe:
    few = points[sample_of(rows)]
    ordered = np.sort(few.T)
    largest = np.maximum(np.abs(ordered[:, 0]), np.abs(ordered[:, -1]))
    unit = np.ldexp(1.0, -np.maximum(np.frexp(largest)[1], -1000))
    first, third = ordered[:, [len(few) // 4, -1 - len(few) // 4]].T * unit
    # A column that is mostly one value has no fences to speak of.
    reach = np.where(third > first, _FENCE * (third - first), 1e6)
    low, high = first - reach, third + reach
    z = np.clip(few * unit, low, high)
    centre = z.mean(axis=0)
    z -= centre
    factor = np.where(ordered[:, 0] < ordered[:, -1], ratio(1.0, z.std(axis=0)), 1.0)
    z *= factor
    recurrence, radius = _fit_polynomials(z)
    with_shape = points.shape[1] <= _SHAPE_COLUMNS
    return Recipe(low, high, unit, centre, factor, recurrence, radius, _directions(z), with_shape)


def _fit_polynomials(z: Floats) -> tuple[Floats, Floats]:
    """Stieltjes' recurrence. A column with few values runs out of polynomials; the rest are 0."""
    recurrence = np.zeros((3, 3, z.shape[1]))
    before, current, length = np.ones(z.shape[1]), z, np.ones(z.shape[1])
    for degree in range(3 if z.shape[1] <= _SHAPE_COLUMNS else 1):
        centre = np.einsum("ij,ij,ij->j", z, current, current) / len(z)
        following = (z - centre) * current - length * before
        previous_length = length
        length = np.sqrt(np.einsum("ij,ij->j", following, following) / len(z))
        length[(length < _DEGENERATE) | ~current.any(axis=0)] = 0
        recurrence[degree] = centre, previous_length, ratio(1.0, length)
        before, current = current, following * recurrence[degree, 2]
        if degree == 0:
            radius = ratio(length, np.std(following.sum(axis=1)) + _DEGENERATE)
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
        for _ in range(2):
            basis = np.linalg.qr(z.T @ (z @ basis))[0]
    projected = z @ basis
    variances, axes = np.linalg.eigh(projected.T @ projected / rows)
    usable = np.flatnonzero(variances > 1e-9)
    if len(usable) > _DIRECTIONS:
        least = _DIRECTIONS // 2 if rows > 3 * columns else 0
        usable = np.append(usable[:least], usable[least - _DIRECTIONS :])
    return np.ascontiguousarray((basis @ axes[:, usable] / np.sqrt(variances[usable] + 1e-3)).T)


@compiled(inline="always")
def polynomials(row: Floats, recipe: Recipe, powers: Floats) -> None:
    """Fill `powers` with each column's polynomials of degree 1 to 4."""
    steps = recipe.recurrence
    for j in range(len(row)):
        clipped = min(max(row[j] * recipe.unit[j], recipe.low[j]), recipe.high[j])
        z = (clipped - recipe.centre[j]) * recipe.factor[j]
        second = steps[0, 2, j] * ((z - steps[0, 0, j]) * z - steps[0, 1, j])
        third = steps[1, 2, j] * ((z - steps[1, 0, j]) * second - steps[1, 1, j] * z)
        fourth = steps[2, 2, j] * ((z - steps[2, 0, j]) * third - steps[2, 1, j] * second)
        powers[0, j], powers[1, j], powers[2, j], powers[3, j] = z, second, third, fourth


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
