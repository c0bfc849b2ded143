"""The edges of the Delaunay triangulation, by Qhull."""

import itertools

import numpy as np
from scipy.spatial import Delaunay, QhullError

from edgecount.base.arrays import Floats, Longs
from edgecount.graphs.algorithms.equal_rows import averaged_graph
from edgecount.graphs.distinct import Distinct
from edgecount.graphs.graph import Graph
from edgecount.points.options import Distance
from edgecount.work import Work

_FLAT = 1e-10
"""A direction with less than this share of the largest spread is rounding error."""


def delaunay_graph(distinct: Distinct, distance: Distance, work: Work) -> Graph:
    """Where several triangulations are valid, as on a grid, the order of the nodes picks one."""
    size = len(distinct.counts)
    points = _own_coordinates(distinct.points)
    if points.shape[1] == 1:
        line = np.argsort(points[:, 0])
        pairs = np.column_stack([line[:-1], line[1:]])
    else:
        pairs = _triangulate(points)
    work.report(1)
    codes = np.unique(pairs.min(axis=1).astype(np.int64) * size + pairs.max(axis=1))
    pairs = np.column_stack(np.divmod(codes, size))
    return averaged_graph(distinct.node_of_row, distinct.counts, pairs)


def _own_coordinates(points: Floats) -> Floats:
    """Centred points of unit size, in as many dimensions as they really span."""
    # A power of two changes no digit, and keeps the sum in the mean from overflowing.
    centred = np.ldexp(points, -np.frexp(np.abs(points).max())[1])
    centred -= centred.mean(axis=0)
    centred /= np.abs(centred).max()
    _, spread, axes = np.linalg.svd(centred, full_matrices=False)
    kept = spread > _FLAT * spread[0]
    return np.asarray(centred if kept.all() else centred @ axes[kept].T)


def _triangulate(points: Floats) -> Longs:
    try:
        mesh = Delaunay(points)
    except QhullError:
        mesh = Delaunay(points, qhull_options="QJ")  # a repeatable jiggle, for nearly flat input
    corners = itertools.combinations(range(points.shape[1] + 1), 2)
    # Qhull leaves out a point that it cannot tell from a vertex; it is joined to that vertex.
    pairs = np.concatenate([*(mesh.simplices[:, two] for two in corners), mesh.coplanar[:, ::2]])
    return np.asarray(pairs[pairs.max(axis=1) < len(points)])
