"""The directed K-NN graph, averaged over ties."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import cKDTree

from edgecount.arrays import Flags, Floats, Indices, Longs
from edgecount.errors import InvalidInput
from edgecount.graphs.distinct import collapse
from edgecount.graphs.graph import Distance, Graph, Search
from edgecount.graphs.metrics import rounded
from edgecount.options import Engine
from edgecount.work import Work


@dataclass(frozen=True)
class Neighbours:
    k: int
    node_of_row: Indices
    counts: Indices
    start: Longs
    target: Indices
    tied: Flags
    search: Search

    def graph(self, k: int) -> Graph:
        own = np.minimum(self.counts - 1, k)
        source = np.repeat(np.arange(len(own)), np.diff(self.start))
        group = np.cumsum(~self.tied) - 1
        size = np.bincount(group, self.counts[self.target])
        before = (np.cumsum(size) - size)[group]
        left = k - own[source] - (before - before[self.start[source]])
        weight = np.minimum(left / size[group], 1)
        keep = weight > 0
        start = np.append(0, np.cumsum(keep))[self.start]
        weight = weight[keep] if (weight[keep] < 1).any() else np.empty(0)
        inner = 2 * own / np.maximum(self.counts - 1, 1)
        return Graph(self.node_of_row, self.counts, start, self.target[keep], weight, inner)


def find_neighbours(
    points: Floats, k: int, distance: Distance, engine: Engine, work: Work
) -> Neighbours:
    if k >= len(points):
        raise InvalidInput(f"k = {k} needs more than {len(points)} rows; lower k")
    distinct = collapse(points, distance, work)
    nodes, n = distinct.points, len(distinct.counts)
    last, width = min(k, n - 1), k + 2
    while True:
        if distance == "given":
            index, far = np.argsort(nodes - np.eye(n)), np.sort(nodes)
        else:
            ranks, power = np.arange(min(width, n)) + 1, 1 + (distance != "manhattan")
            far, index = cKDTree(nodes).query(nodes, ranks, p=power, workers=work.threads)
        far = rounded(far)
        if far.shape[1] == n or (far[:, -1] > far[:, last]).all():
            break
        width *= 2
    keep = (far <= far[:, [last]])[:, 1:]
    tied = far[:, 1:] == far[:, :-1]
    tied[:, :1] = False
    start = np.append(0, np.cumsum(keep.sum(axis=1)))
    target = index[:, 1:][keep].astype(np.int32)
    work.report(1)
    return Neighbours(k, distinct.node_of_row, distinct.counts, start, target, tied[keep], Search())
