"""Rosenbaum's graph: the pairing of rows with the least total distance."""

import numpy as np

from edgecount.base.arrays import Longs
from edgecount.graphs.algorithms.equal_rows import chain_graph, deal_rows, node_distance
from edgecount.graphs.algorithms.perfect_matching import cheapest_matching
from edgecount.graphs.distinct import Distinct
from edgecount.graphs.graph import Graph
from edgecount.graphs.metrics import distances_from
from edgecount.points.options import Distance
from edgecount.work import Work


def matching_graph(distinct: Distinct, distance: Distance, work: Work) -> Graph:
    """Nodes 2i and 2i + 1 are a pair. With odd N, the last node is the row left out."""
    rows = deal_rows(distinct)
    # Under a metric some optimum pairs equal rows with each other. Given distances may not be one.
    open_places = np.full(len(rows), distance == "given")
    open_places[np.cumsum(distinct.counts)[distinct.counts % 2 == 1] - 1] = True
    settled, rest = rows[~open_places], rows[open_places]
    if len(rest) > 2:
        rest = rest[_pair_up(distinct, distinct.node_of_row[rest], distance, work)]
    return chain_graph(np.concatenate([settled, rest]), np.arange(0, len(rows) - 1, 2))


def _pair_up(distinct: Distinct, nodes: Longs, distance: Distance, work: Work) -> Longs:
    size = len(nodes)
    costs = np.zeros((size + size % 2,) * 2)
    for begin in range(0, size, 256):
        block = nodes[begin : begin + 256].astype(np.int32)
        lengths = distances_from(distinct.points, block, node_distance(distance))
        costs[begin : begin + len(block), :size] = lengths[:, nodes]
    if size % 2:
        # A ghost, equally far from all, takes the row that is best left out. Any distance would
        # do, but a short one would hide the clusters from the solver.
        costs[size] = costs[:, size] = costs.max()
    pairs = cheapest_matching(costs, work)
    return pairs[np.argsort(pairs[:, 1] == size, kind="stable")].ravel()[:size]
