"""Compiles every kernel that a graph can need. None depends on the dimension or the engine."""

import numpy as np

from edgecount.base.arrays import read_only
from edgecount.graphs.algorithms.neighbours import find_neighbours
from edgecount.graphs.api import knn_graph, mst_graph
from edgecount.graphs.metrics import distances_from
from edgecount.graphs.search.cells import find_cells
from edgecount.work import Work


def warm_up() -> None:
    # Two far clusters make the tree search, and the copies make the K-NN graph share weight.
    line = np.concatenate([np.arange(20.0), np.arange(100.0, 120.0), [0.0, 0.0]])[:, None]
    distances = distances_from(line, np.arange(len(line), dtype=np.int32), "euclidean")
    find_neighbours(distances, 1, "given", "exact", Work()).graph(1)
    knn_graph(line + 1, 1, metric="cosine", threads=1)
    mst_graph(line, threads=1)
    knn_graph(np.eye(16, 256), 1, threads=1)
    rows = np.arange(1000, dtype=np.int32)
    find_cells(read_only(rows[:, None].astype(np.float64)), rows, Work(), None)
