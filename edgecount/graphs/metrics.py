"""Exact distances, and when two of them tie.

Cosine distance is half the squared Euclidean distance between unit vectors, so kernels treat it
as Euclidean.
"""

import math

import numpy as np

from edgecount.base.arrays import Floats, Indices, Points, frozen, read_only
from edgecount.base.errors import InvalidInput
from edgecount.kernels.distance_tiles import sum_of_gaps, sum_of_squares
from edgecount.kernels.hashing import coarse_bits
from edgecount.kernels.jit import entry, inlined, inner, signed
from edgecount.points.options import Distance

EUCLIDEAN, MANHATTAN, GIVEN = range(3)
METRIC_CODES = {"euclidean": EUCLIDEAN, "cosine": EUCLIDEAN, "manhattan": MANHATTAN, "given": GIVEN}

DROPPED_BITS = 16
"""Of a float64's 52, so that distances which differ only by rounding are equal."""
_UNIT_SINGLES = 3e-6
LONGEST = float(np.finfo(np.float64).max)


@inlined
def separation(points: Points, metric: int, u: int, v: int) -> float:
    """The float64 distance between two rows. Every decision between edges rests on it."""
    if metric == EUCLIDEAN:
        squares = _narrow(points, u, v) if points.shape[1] <= 4 else sum_of_squares(points, u, v)
        if _has_plain_root(squares):
            return math.sqrt(squares)
        return _rescaled(points, u, v, 2.0**600 if squares < 1 else 2.0**-600)
    if metric == MANHATTAN:
        return float(min(sum_of_gaps(points, u, v), LONGEST))
    return float(points[u, v])


@inlined
def separations(points: Floats, metric: int, u: int, others: Indices, lengths: Floats) -> None:
    """From one row to several. In few columns the roots cost most, so they are taken together."""
    if metric == EUCLIDEAN and points.shape[1] <= 4:
        usual = True
        for i in range(len(others)):
            lengths[i] = squares = _narrow(points, u, signed(np.uint32(others[i])))
            usual &= _has_plain_root(squares)
        if usual:
            for i in range(len(others)):
                lengths[i] = math.sqrt(lengths[i])
            return
    for i in range(len(others)):
        lengths[i] = separation(points, metric, u, signed(np.uint32(others[i])))


@inlined
def _has_plain_root(squares: float) -> bool:
    return (squares > 1e-280) & (squares < math.inf)


@inlined
def _narrow(points: Floats, u: int, v: int) -> float:
    """The squared distance in up to four columns, where vectors cost more than they save."""
    squares = 0.0
    for column in range(4):
        if column < points.shape[1]:
            gap = points[np.uint64(u), column] - points[np.uint64(v), column]
            squares += gap * gap
    return squares


@inner
def _rescaled(points: Floats, u: int, v: int, unit: float) -> float:
    """The Euclidean distance where its square overflows or underflows."""
    squares = 0.0
    for column in range(points.shape[1]):
        gap = (points[u, column] - points[v, column]) * unit
        squares += gap * gap
    return min(math.sqrt(squares) / unit, LONGEST)


@inlined
def tie_key(length: float, horizon: float) -> float:
    """The length as edges are ranked by it: rounded below `horizon`, which is a power of two."""
    coarse = np.int64(coarse_bits(length, DROPPED_BITS)).view(np.float64)
    return float(coarse) if length < horizon else length


def unit_vectors(points: Points) -> Points:
    points = frozen(points)
    if points.dtype == np.float32 and np.allclose(
        np.einsum("ij,ij->i", points, points), 1, 0, _UNIT_SINGLES
    ):
        return points  # as embeddings mostly come
    units = np.empty_like(points)
    row = _normalise(points, units)
    if row >= 0:
        raise InvalidInput(
            f"row {row} (counting from 0; in a test, the rows of y follow those of x) is all "
            "zeros, so it has no cosine distance; remove it or use another metric"
        )
    return units


@entry
def _normalise(points: Floats, units: Floats) -> int:
    """Returns the first row of zeros, or -1."""
    for row in range(len(points)):
        largest = squares = 0.0
        for value in points[row]:
            largest = max(largest, abs(value))
        if largest == 0:
            return row
        # Dividing by the largest entry first gives a row's exact multiples the same bits.
        for column in range(points.shape[1]):
            units[row, column] = points[row, column] / largest
            squares += units[row, column] ** 2
        factor = 1 / math.sqrt(squares)
        for column in range(points.shape[1]):
            units[row, column] *= factor
    return -1


def in_units_of(distance: Distance, lengths: Floats) -> Floats:
    """Turn separations into distances, in place."""
    if distance == "cosine":
        lengths *= lengths
        lengths /= 2
    return lengths


def distances_from(points: Floats, rows: Indices, distance: Distance) -> Floats:
    """The distance from each of `rows` to every row."""
    points = unit_vectors(points) if distance == "cosine" else points
    lengths = np.empty((len(rows), len(points)))
    _fill(read_only(points), METRIC_CODES[distance], np.array(rows, dtype=np.int32), lengths)
    return in_units_of(distance, lengths)


@entry
def _fill(points: Floats, metric: int, rows: Indices, lengths: Floats) -> None:
    for i in range(len(rows)):
        for other in range(len(points)):
            lengths[i, other] = separation(points, metric, rows[i], other)
