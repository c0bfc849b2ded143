"""The directed K-NN graph, averaged over ties.

Each row has k units of weight to give. Its own copies come first, at distance 0, and then the other
nodes by distance. The rows that tie at the k-th distance share what is left equally.
"""

from dataclasses import dataclass, replace

import numpy as np

from edgecount.base.arrays import Floats, Indices, Longs, Points
from edgecount.base.errors import InvalidInput
from edgecount.graphs.graph import Engine, Graph, Search
from edgecount.graphs.search.engines import Numbered, search_all
from edgecount.graphs.search.neighbour_lists import (
    NeighbourLists,
    length_of,
    link_at,
    neighbour_at,
)
from edgecount.graphs.search.workspace import BROKEN, TIED, Links
from edgecount.kernels.jit import entry, signed
from edgecount.points.options import Distance
from edgecount.work import Work


@dataclass(frozen=True)
class Neighbours:
    """One search, which holds the graph for every smaller k as well."""

    k: int
    node_of_row: Indices
    counts: Indices
    nearest: Indices
    links: Links
    extra_start: Longs
    extras: Indices
    search: Search

    def graph(self, k: int) -> Graph:
        if not 1 <= k <= self.k:
            raise InvalidInput(f"k must be from 1 to the {self.k} neighbours searched for, not {k}")
        nodes, none = len(self.counts), np.empty(0)
        if nodes == len(self.node_of_row) and len(self.links) == 0:
            start, target = np.arange(0, nodes * k + 1, k), self.nearest[:, :k].ravel()
            return Graph(
                self.node_of_row, self.counts, start, target, none, np.zeros(nodes), self.search
            )
        lists = NeighbourLists(self.nearest, self.links, self.extra_start, self.extras)
        start, inner = np.zeros(nodes + 1, np.int64), np.zeros(nodes)
        most = self.nearest.size + len(self.extras)  # what is never written takes no memory
        target, weight = np.empty(most, np.int32), np.empty(most)
        shared, broken = _share_out(lists, self.counts, k, start, target, weight, inner)
        target, weight = target[: start[-1]], weight[: start[-1]] if shared else none
        search = replace(self.search, ties_broken=broken)
        return Graph(self.node_of_row, self.counts, start, target, weight, inner, search)


def find_neighbours(
    points: Points,
    k: int,
    distance: Distance,
    engine: Engine,
    work: Work,
    once_numbered: Numbered | None = None,
) -> Neighbours:
    check_k(k, len(points))
    searched = search_all(
        points, k, distance, engine, work, in_place=True, once_numbered=once_numbered
    )
    distinct = searched.distinct
    return Neighbours(k, distinct.node_of_row, distinct.counts, *searched.lists, searched.search)


def check_k(k: int, rows: int) -> None:
    if not 1 <= k < rows:
        raise InvalidInput(f"k must be at least 1 and less than the {rows} rows, not {k}")


@entry
def _share_out(
    lists: NeighbourLists,
    counts: Indices,
    k: int,
    start: Longs,
    target: Indices,
    weight: Floats,
    inner: Floats,
) -> tuple[bool, bool]:
    """Says if any weight is below 1, and if any tie was broken."""
    edges, shared, broken = 0, False, False
    for node in range(len(counts)):
        own = min(counts[node] - 1, k)
        if own:
            inner[node] = 2 * own / (counts[node] - 1)
        left, length = k - own, length_of(lists, node)
        rank = tied = rows = signed(0)  # of the run of ties so far
        while left > 0:
            other = neighbour_at(lists, node, rank)
            target[np.uint64(edges)], weight[np.uint64(edges)] = other, 1.0
            edges, rank, tied, rows = edges + 1, rank + 1, tied + 1, rows + counts[np.uint32(other)]
            if rank < length and link_at(lists, node, rank) == TIED:
                continue
            if left <= rows:
                for edge in range(edges - tied, edges):
                    weight[edge] = left / rows
                shared |= left < rows
                broken |= link_at(lists, node, rank - tied) == BROKEN
            left, tied, rows = left - rows, 0, 0
        start[node + 1] = edges
    return shared, broken
