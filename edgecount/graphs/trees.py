"""Successive minimum spanning trees, averaged over ties."""

import numpy as np

from edgecount.arrays import Floats
from edgecount.graphs.distinct import collapse
from edgecount.graphs.graph import Distance, Graph
from edgecount.graphs.metrics import distances_from, rounded
from edgecount.options import Engine
from edgecount.work import Work


def spanning_trees(points: Floats, k: int, distance: Distance, engine: Engine, work: Work) -> Graph:
    distinct = collapse(points, distance, work)
    counts, n = distinct.counts, len(distinct.counts)
    length = rounded(distances_from(distinct.points, np.arange(n, dtype=np.int32), distance))
    used = np.zeros((n, n), bool)
    for _ in range(k):
        length[used] = np.inf
        minimax, near, parent = np.zeros((n, n)), np.full(n, np.inf), np.zeros(n, int)
        done = np.zeros(n, bool)
        for _ in range(n):
            u = np.flatnonzero(~done)[near[~done].argmin()]
            minimax[u, done] = minimax[done, u] = np.maximum(minimax[parent[u], done], near[u])
            done[u] = True
            parent[length[u] < near] = u
            near = np.minimum(near, length[u])
        used |= length <= minimax
    source, target = np.nonzero(np.triu(used, 1))
    weight = 1 / counts[source] / counts[target] if counts.max() > 1 else np.empty(0)
    start = np.searchsorted(source, np.arange(n + 1))
    inner = np.where(counts > 1, 2 / counts, 0.0)
    work.report(1)
    return Graph(distinct.node_of_row, counts, start, target.astype(np.int32), weight, inner)
