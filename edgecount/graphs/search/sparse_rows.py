"""Wide rows that differ from one common row in few places, such as one-hot codes or word counts.

Most of their distances tie, and a screen can rule out no tie. Measuring every pair over just those
places costs far less than measuring the ties over all columns.
"""

import math

import numpy as np

from edgecount.base.arrays import Floats, Indices, Longs
from edgecount.graphs.distinct import Merged
from edgecount.kernels.jit import entry
from edgecount.points.options import Distance
from edgecount.work import Work, spans

_LEAST_WIDTH = 256
_MOST_NODES = 4096
"""Or twice the width, so that the matrix of distances is small or at most twice the data."""
_DENSEST = 1 / 64
_PROBE = 16
_TAME = 1e100


def sparse_distances(merged: Merged, distance: Distance, work: Work) -> Floats | None:
    """The separations of all nodes, or None if the rows are not of this kind."""
    points, rows, width = merged.points, merged.first, merged.points.shape[1]
    if width < _LEAST_WIDTH or not _PROBE <= len(rows) <= max(_MOST_NODES, 2 * width):
        return None
    common = np.sort(points[rows[:3]], axis=0)[1].astype(np.float64)
    if np.mean(points[rows[:_PROBE]] != common) > _DENSEST:
        return None
    node, column = np.nonzero((points != common)[rows])
    values = points[rows[node], column].astype(np.float64)
    sizes = np.abs(np.append(values, common))
    if len(node) > _DENSEST * len(rows) * width or np.any(
        (sizes > _TAME) | ((sizes < 1 / _TAME) & (sizes > 0))
    ):
        return None
    start, between = np.searchsorted(node, np.arange(len(rows) + 1)), np.empty((len(rows),) * 2)
    cells = start, column.astype(np.int32), values, common, distance != "manhattan"
    work.map(lambda span: _measure(*cells, between, *span), spans(len(rows), 64))
    return between


@entry
def _measure(
    start: Longs,
    column: Indices,
    values: Floats,
    common: Floats,
    squared: bool,
    between: Floats,
    begin: int,
    end: int,
) -> None:
    """Merge the two rows' lists of places, so that no sum is ever taken from another."""
    past = len(common)
    for u in range(begin, end):
        for v in range(len(between)):
            a, b, total = start[u], start[v], 0.0
            while a < start[u + 1] or b < start[v + 1]:
                left = column[a] if a < start[u + 1] else past
                right = column[b] if b < start[v + 1] else past
                gap = values[a] if left <= right else common[right]
                gap -= values[b] if right <= left else common[left]
                total += gap * gap if squared else abs(gap)
                a, b = a + (left <= right), b + (right <= left)
            between[u, v] = math.sqrt(total) if squared else total
