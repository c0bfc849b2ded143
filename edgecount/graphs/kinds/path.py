"""A short Hamiltonian path, on which `between` + 1 counts the runs of Wald and Wolfowitz."""

from typing import TYPE_CHECKING

import numpy as np

from edgecount.graphs.graph import Engine, Graph
from edgecount.graphs.kinds.kind import EdgeLaw, GraphKind, too_many_rows

if TYPE_CHECKING:
    from edgecount.graphs.source import GraphSource

MAX_ROWS = 20_000


def _build(source: "GraphSource", k: int, engine: Engine) -> Graph:
    from edgecount.graphs.algorithms.greedy_path import path_graph

    return source.on_distinct_rows("path", path_graph)


def _edge_law(n1: int, n2: int) -> EdgeLaw:
    """r1 runs of x and r2 of y arise in C(n1-1, r1-1) C(n2-1, r2-1) ways, twice if r1 = r2."""
    from scipy.special import gammaln

    x_runs = np.repeat(np.arange(1, n1 + 1), 3)
    y_runs = x_runs + np.tile([-1, 0, 1], n1)
    possible = (y_runs >= 1) & (y_runs <= n2)
    x_runs, y_runs = x_runs[possible], y_runs[possible]
    ways = np.log(2) * (x_runs == y_runs)
    for rows, runs in ((n1, x_runs), (n2, y_runs)):
        ways = ways - gammaln(runs) - gammaln(rows - runs + 1)
    return EdgeLaw(n1 - x_runs, n2 - y_runs, ways)


PATH = GraphKind(
    name="path",
    build=_build,
    size_problem=lambda size: too_many_rows("path", size.rows, MAX_ROWS),
    seconds=lambda rows, columns, k, engine: 2e-8 * rows**2,
    deals_equal_rows=True,
    edge_law=_edge_law,
)
