"""Successive minimum spanning trees, averaged over ties (Zhang and Chen).

Each tree is the union of all minimum spanning trees of the distinct rows that avoid the edges of
the trees before it. A pair of rows has weight 2 / m inside a node of m rows, and 1 / (m_u m_v)
across an edge.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from edgecount.base.arrays import Floats, Indices, Longs
from edgecount.base.errors import InvalidInput
from edgecount.graphs.algorithms.boruvka import Forest
from edgecount.graphs.distinct import Distinct
from edgecount.graphs.graph import Engine, Graph, Search
from edgecount.graphs.search.engines import search_all
from edgecount.kernels.jit import entry
from edgecount.points.options import Distance
from edgecount.work import Work


class Trees(NamedTuple):
    distinct: Distinct
    edges: Longs
    """As `lower << 32 | higher`, in no order. Where ties are kept, an edge may come twice."""
    search: Search


def spanning_trees(points: Floats, k: int, distance: Distance, engine: Engine, work: Work) -> Graph:
    distinct, edges, search = grow_trees(points, k, distance, engine, work)
    counts = distinct.counts
    start, target = _adjacency(edges, len(counts))
    if len(counts) < len(points):
        weight = 1 / np.repeat(counts, np.diff(start)) / counts[target]
        inner = np.where(counts > 1, 2 / counts, 0.0)
    else:
        weight, inner = np.empty(0), np.zeros(len(counts))
    return Graph(distinct.node_of_row, counts, start, target, weight, inner, search)


def grow_trees(
    points: Floats, k: int, distance: Distance, engine: Engine, work: Work, ties: bool = True
) -> Trees:
    """Where earlier trees leave too few edges, a later one is a forest, and may be empty."""
    if not 1 <= k <= max(len(points) // 2, 1):
        raise InvalidInput(
            f"k must be from 1 to {max(len(points) // 2, 1)}, not {k}: "
            f"{len(points)} rows have pairs for no more spanning trees than that"
        )
    listed = _list_length(k, *points.shape)
    searched = search_all(points, listed, distance, engine, work.part(0, 0.6), ties)
    edges, broken = np.empty(0, np.int64), False
    for tree in range(k):
        taken = _adjacency(edges, len(searched.distinct.counts) if tree else 0)
        forest = Forest(searched, *taken, work.part(0.6, 1).part(tree / k, (tree + 1) / k))
        added = forest.grow()
        if len(added) == 0:
            break
        edges = np.concatenate([edges, added]) if tree else added
        broken |= forest.ties_broken
    work.report(1)
    return Trees(searched.distinct, edges, replace(searched.search, ties_broken=broken))


def _list_length(trees: int, rows: int, width: int) -> int:
    """Longer lists cost more to make, and leave less to search for."""
    if width > 5 or rows < 4000:
        return 3 * trees + 9
    return 3 * trees + (7 if width <= 2 else 5 if width == 3 else 3)


def _adjacency(edges: Longs, nodes: int) -> tuple[Longs, Indices]:
    """A graph's `start` and `target`. Sorts the edges in place."""
    edges.sort()
    start, target = np.zeros(nodes + 1, np.int64), np.empty(len(edges), np.int32)
    _list_once(edges, start, target)
    return start, target[: start[-1]]


@entry
def _list_once(edges: Longs, start: Longs, target: Indices) -> None:
    count, previous = 0, -1
    for edge in edges:
        target[count] = edge & 0xFFFFFFFF
        count += edge != previous
        start[(edge >> 32) + 1], previous = count, edge
    for node in range(1, len(start)):
        start[node] = max(start[node], start[node - 1])
