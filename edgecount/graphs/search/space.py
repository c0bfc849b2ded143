"""The nodes that a search runs over, wherever their coordinates are held."""

import math
from typing import NamedTuple

import numpy as np

from edgecount.base.arrays import Floats, Indices, Points, Singles, frozen
from edgecount.graphs.metrics import GIVEN, METRIC_CODES, separation
from edgecount.kernels.jit import entry, inlined, inner, signed
from edgecount.kernels.memory import prefetch_row
from edgecount.kernels.simd import VECTOR_LANES
from edgecount.points.options import Distance

TIED_PAIRS = 1 << 24
LEAST_CAP, MOST_CAP = 64, 1024
"""At one distance from a node, TIED_PAIRS / nodes neighbours may tie, within these limits."""

_HORIZON = 2.0**16
"""In typical nearest distances. Longer distances are compared in full."""
_NO_ROWS = np.empty(0, np.int32)


class MetricSpace(NamedTuple):
    """Either `points` or `singles` has no rows, so that one compiled search serves both types."""

    points: Floats
    singles: Singles
    rows: Indices
    """The row of each node, or empty if `points` has the nodes in order."""
    nodes: int
    metric: int
    horizon: float
    """Distances below this are rounded before they are compared."""
    cap: int
    """The most neighbours of a node that may tie at one distance."""


def space_of(
    points: Points, distance: Distance, ties: bool, rows: Indices = _NO_ROWS
) -> MetricSpace:
    """Without `ties`, distances are compared in full and a hash decides between equal ones."""
    doubles, singles = (
        frozen(points if points.dtype == kind else np.empty((0, points.shape[1]), kind))
        for kind in (np.float64, np.float32)
    )
    nodes = len(rows) or len(points)
    space = MetricSpace(doubles, singles, rows, nodes, METRIC_CODES[distance], 0.0, 1)
    if not ties:
        return space
    gaps = np.empty(9)
    _sample_gaps(space, gaps)
    typical = min(sorted(gaps.tolist())[len(gaps) // 2], 1e300)
    return space._replace(
        horizon=math.ldexp(_HORIZON, math.frexp(typical)[1]),
        cap=min(max(LEAST_CAP, TIED_PAIRS // nodes), MOST_CAP),
    )


@inlined
def row_of(space: MetricSpace, node: int) -> int:
    return signed(space.rows[np.uint64(node)]) if len(space.rows) else signed(node)


@inlined
def between(space: MetricSpace, u: int, v: int) -> float:
    if len(space.rows):
        rows = row_of(space, u), row_of(space, v)
        return _between_rows(space.points, space.singles, space.metric, *rows)
    return separation(space.points, space.metric, u, v)


@inner
def _between_rows(points: Floats, singles: Singles, metric: int, a: int, b: int) -> float:
    return separation(singles, metric, a, b) if len(singles) else separation(points, metric, a, b)


@inlined
def coordinate(space: MetricSpace, node: int, column: int) -> float:
    row = row_of(space, node)
    return float(space.singles[row, column] if len(space.singles) else space.points[row, column])


@inlined
def prefetch_node(space: MetricSpace, node: int) -> None:
    if len(space.singles):
        prefetch_row(space.singles, row_of(space, node))
    else:
        prefetch_row(space.points, row_of(space, node))


@entry
def _sample_gaps(space: MetricSpace, gaps: Floats) -> None:
    """For evenly spaced nodes, the distance to the nearest of those numbered close by."""
    reach = space.nodes if space.metric == GIVEN else VECTOR_LANES
    for i in range(len(gaps)):
        node, gaps[i] = (2 * i + 1) * space.nodes // (2 * len(gaps)), np.inf
        for other in range(max(node - reach, 0), min(node + reach, space.nodes)):
            gap = between(space, node, other)
            if 0 < gap < gaps[i]:
                gaps[i] = gap
