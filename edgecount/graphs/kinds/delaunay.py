"""The edges of the Delaunay triangulation."""

from typing import TYPE_CHECKING

from edgecount.graphs.graph import Engine, Graph
from edgecount.graphs.kinds.kind import GraphKind, GraphSize, too_many_rows

if TYPE_CHECKING:
    from edgecount.graphs.source import GraphSource

MAX_ROWS = {1: 10_000_000, 2: 2_000_000, 3: 500_000, 4: 50_000, 5: 5_000, 6: 1_000}
"""By the number of columns."""


def _build(source: "GraphSource", k: int, engine: Engine) -> Graph:
    from edgecount.graphs.algorithms.triangulation import delaunay_graph

    return source.on_distinct_rows("delaunay", delaunay_graph)


def _size_problem(size: GraphSize) -> str | None:
    if size.columns not in MAX_ROWS:
        return f"graph 'delaunay' needs points with 1 to {max(MAX_ROWS)} columns; use knn or mst"
    return too_many_rows("delaunay", size.rows, MAX_ROWS[size.columns])


DELAUNAY = GraphKind(
    name="delaunay",
    build=_build,
    size_problem=_size_problem,
    seconds=lambda rows, columns, k, engine: 2e-7 * rows * 4.0 ** min(columns, 20),
    euclidean_only=True,
)
