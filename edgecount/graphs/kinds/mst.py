"""The union of k successive minimum spanning trees (Friedman and Rafsky)."""

from typing import TYPE_CHECKING

from edgecount.graphs.graph import Engine, Graph
from edgecount.graphs.kinds.kind import GraphKind, GraphSize, Scales
from edgecount.graphs.search.cost import search_seconds

if TYPE_CHECKING:
    from edgecount.graphs.source import GraphSource


def _build(source: "GraphSource", k: int, engine: Engine) -> Graph:
    from edgecount.graphs.algorithms.spanning_trees import spanning_trees

    return source.kept(
        f"mst:{k}:{engine}",
        lambda: spanning_trees(source.points, k, source.distance, engine, source.work),
    )


def _size_problem(size: GraphSize) -> str | None:
    rows, _, k = size
    if k <= rows // 2:
        return None
    return f"graph.k = {k} trees do not fit {rows} rows; lower k to {rows // 2} or less"


MST = GraphKind(
    name="mst",
    build=_build,
    size_problem=_size_problem,
    seconds=lambda rows, columns, k, engine: search_seconds(rows, columns, k, engine) * (2 * k),
    scales=Scales(default_k=lambda rows: 1, label=lambda k: f"{k or 1}-MST", usual_ks=(1, 2, 3, 5)),
)
