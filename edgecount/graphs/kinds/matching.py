"""Rosenbaum's cross-match: the pairing of rows with the least total distance."""

from typing import TYPE_CHECKING

import numpy as np

from edgecount.graphs.graph import Engine, Graph
from edgecount.graphs.kinds.kind import EdgeLaw, GraphKind, too_many_rows

if TYPE_CHECKING:
    from edgecount.graphs.source import GraphSource

MAX_ROWS = 6_000


def _build(source: "GraphSource", k: int, engine: Engine) -> Graph:
    from edgecount.graphs.algorithms.cross_match import matching_graph

    return source.on_distinct_rows("matching", matching_graph)


def _edge_law(n1: int, n2: int) -> EdgeLaw:
    """P(a crossing pairs) is proportional to 2^a / (a! R1! R2!), with Rj = (nj - a) / 2."""
    from scipy.special import gammaln

    crossing = np.arange(n1 % 2, min(n1, n2) + 1, 2)
    within_x, within_y = (n1 - crossing) / 2, (n2 - crossing) / 2
    ways = crossing * np.log(2) - sum(gammaln(n + 1) for n in (crossing, within_x, within_y))
    return EdgeLaw(within_x, within_y, ways)


MATCHING = GraphKind(
    name="matching",
    build=_build,
    size_problem=lambda size: too_many_rows("matching", size.rows, MAX_ROWS),
    seconds=lambda rows, columns, k, engine: 1e-6 * rows**2,
    regular=True,
    deals_equal_rows=True,
    edge_law=_edge_law,
    rows_in_law=lambda rows: rows // 2 * 2,  # with odd N, the last node has no partner
)
