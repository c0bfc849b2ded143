"""The pooled rows in an order that depends on content alone."""

import numpy as np

from edgecount.base.arrays import Indices, Longs, offsets
from edgecount.graphs.algorithms.neighbours import Neighbours
from edgecount.graphs.distinct import Distinct
from edgecount.graphs.graph import Graph
from edgecount.kernels.jit import kernel


class RowLayout:
    """The rows of a graph, node by node. Graphs from one search share their layout."""

    def __init__(self, nodes: Graph | Distinct | Neighbours) -> None:
        self.first_row = offsets(nodes.counts)
        self.order = _rows_by_node(nodes.node_of_row, self.first_row)
        self.node_of_place = nodes.node_of_row[self.order]


@kernel
def _rows_by_node(node_of_row: Indices, first_row: Longs) -> Indices:
    order, place = np.empty_like(node_of_row), first_row.copy()
    for row, node in enumerate(node_of_row):
        order[place[node]] = row
        place[node] += 1
    return order
