"""A test on a graph whose shape is always the same, so that its null law is known exactly."""

from dataclasses import replace

import numpy as np
from scipy.special import softmax

from edgecount.base.arrays import Floats
from edgecount.graphs.graph import Graph
from edgecount.graphs.kinds.kind import GraphKind
from edgecount.statistics.edge.edge_test import EdgeTest
from edgecount.statistics.edge.formulas import EdgeStatistic
from edgecount.statistics.edge.moments import NullMoments
from edgecount.work import Work


class ExactEdgeTest(EdgeTest):
    """Rows that the law does not speak of, such as an unmatched one, take no part."""

    def __init__(self, graph: Graph, kind: GraphKind, statistic: EdgeStatistic, work: Work) -> None:
        size = kind.rows_in_law(len(graph.counts))
        rows = np.flatnonzero(graph.node_of_row < size).astype(np.int32)
        part = replace(
            graph,
            node_of_row=graph.node_of_row[rows],
            counts=graph.counts[:size],
            start=graph.start[: size + 1],
            inner=graph.inner[:size],
        )
        super().__init__(part, kind, statistic, work)
        self.order = rows[self.order]

    def exact_law(self, n1: int) -> tuple[Floats, Floats]:
        assert self.kind.edge_law is not None
        within_x, within_y, log_ways = self.kind.edge_law(n1, self.shape.rows - n1)
        excess = within_x - within_y - NullMoments(self.shape, n1).mean(1, -1)
        return np.stack([np.full(len(within_x), n1), within_x, excess]), softmax(log_ways)
