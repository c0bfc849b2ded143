"""The two graphs whose shape is always the same, so that their null law is known exactly."""

from dataclasses import replace

import numpy as np
from scipy.special import gammaln, softmax

from edgecount.arrays import Floats
from edgecount.graphs.graph import Graph
from edgecount.inference.edge_test import EdgeTest
from edgecount.inference.moments import NullMoments, Numbers
from edgecount.options import EdgeStatistic, GraphKind
from edgecount.work import Work


class CrossMatchTest(EdgeTest):
    """Rosenbaum's test. With odd N the unmatched row, the last node, takes no part."""

    def __init__(self, graph: Graph, kind: GraphKind, name: EdgeStatistic, work: Work) -> None:
        size = len(graph.counts) // 2 * 2
        matched = np.flatnonzero(graph.node_of_row < size).astype(np.int32)
        even = replace(
            graph,
            node_of_row=graph.node_of_row[matched],
            counts=graph.counts[:size],
            start=graph.start[: size + 1],
            inner=graph.inner[:size],
        )
        super().__init__(even, kind, name, work)
        self.order = matched[self.order]

    def exact_law(self, n1: int) -> tuple[Floats, Floats]:
        """P(a crossing pairs) is proportional to 2^a / (a! R1! R2!), with Rj = (nj - a) / 2."""
        n2 = self.shape.rows - n1
        crossing = np.arange(n1 % 2, min(n1, n2) + 1, 2)
        within_x, within_y = (n1 - crossing) / 2, (n2 - crossing) / 2
        ways = crossing * np.log(2) - sum(gammaln(n + 1) for n in (crossing, within_x, within_y))
        return _law(self, n1, within_x, within_y, ways)


class RunsTest(EdgeTest):
    """On a path, `between` + 1 is the number of runs of Wald and Wolfowitz."""

    def exact_law(self, n1: int) -> tuple[Floats, Floats]:
        """r1 runs of x and r2 of y arise in C(n1-1, r1-1) C(n2-1, r2-1) ways, twice if r1 = r2."""
        n2 = self.shape.rows - n1
        x_runs = np.repeat(np.arange(1, n1 + 1), 3)
        y_runs = x_runs + np.tile([-1, 0, 1], n1)
        possible = (y_runs >= 1) & (y_runs <= n2)
        x_runs, y_runs = x_runs[possible], y_runs[possible]
        ways = np.log(2) * (x_runs == y_runs)
        for rows, runs in ((n1, x_runs), (n2, y_runs)):
            ways = ways - gammaln(runs) - gammaln(rows - runs + 1)
        return _law(self, n1, n1 - x_runs, n2 - y_runs, ways)


def _law(
    test: EdgeTest, n1: int, within_x: Floats, within_y: Floats, log_ways: Numbers
) -> tuple[Floats, Floats]:
    excess = within_x - within_y - NullMoments(test.shape, n1).mean(1, -1)
    return np.stack([np.full(len(within_x), n1), within_x, excess]), softmax(log_ways)
