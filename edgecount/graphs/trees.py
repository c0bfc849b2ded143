"""Successive minimum spanning trees, averaged over ties (Zhang and Chen).

Each tree is the union of all minimum spanning trees of the distinct rows that avoid the edges of
the trees before it. A pair of rows has weight 2 / m inside a node of m rows, and 1 / (m_u m_v)
across an edge.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from edgecount.arrays import Floats, Indices, Longs
from edgecount.errors import InvalidInput
from edgecount.graphs.boruvka import Forest
from edgecount.graphs.distinct import Distinct
from edgecount.graphs.engines import search_all
from edgecount.graphs.graph import Distance, Graph, Search
from edgecount.graphs.lists import offsets
from edgecount.options import Engine
from edgecount.work import Work


class Trees(NamedTuple):
    distinct: Distinct
    source: Indices
    target: Indices
    """The edges, from the lower node to the higher, in order."""
    search: Search


def spanning_trees(points: Floats, k: int, distance: Distance, engine: Engine, work: Work) -> Graph:
    distinct, source, target, search = grow_trees(points, k, distance, engine, work)
    counts = distinct.counts
    if len(counts) < len(points):
        weight, inner = 1 / counts[source] / counts[target], np.where(counts > 1, 2 / counts, 0.0)
    else:
        weight, inner = np.empty(0), np.zeros(len(counts))
    start = _starts(source, len(counts))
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
    listed = _list_length(k, points.shape[1])
    searched = search_all(points, listed, distance, engine, work.part(0, 0.6), ties)
    edges, broken = np.empty(0, np.int64), False
    source = target = edges.astype(np.int32)
    for tree in range(k):
        start = _starts(source, len(searched.distinct.counts)) if tree else edges
        part = work.part(0.6, 1).part(tree / k, (tree + 1) / k)
        forest = Forest(searched, start, target, part)
        added = forest.grow()
        if len(added) == 0:
            break
        edges = _sorted_set(np.concatenate([edges, added]))
        source, target = (edges >> 32).astype(np.int32), edges.astype(np.int32)
        broken |= forest.ties_broken
    work.report(1)
    return Trees(searched.distinct, source, target, replace(searched.search, ties_broken=broken))


def _list_length(trees: int, width: int) -> int:
    """Longer lists cost more to make, and leave less to search for."""
    return 3 * trees + (6 if width <= 5 else 9)


def _sorted_set(codes: Longs) -> Longs:
    codes.sort()
    return codes.compress(np.append(True, codes[1:] != codes[:-1]))


def _starts(source: Indices, nodes: int) -> Longs:
    return offsets(np.bincount(source, minlength=nodes))
