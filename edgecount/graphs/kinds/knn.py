"""The directed graph from each row to its k nearest (Schilling; Henze)."""

import math
from typing import TYPE_CHECKING

from edgecount.graphs.graph import Engine, Graph
from edgecount.graphs.kinds.kind import GraphKind, GraphSize, Scales
from edgecount.graphs.search.cost import search_seconds

if TYPE_CHECKING:
    from edgecount.graphs.source import GraphSource


def _build(source: "GraphSource", k: int, engine: Engine) -> Graph:
    return source.neighbours(k, engine).graph(k)


def _size_problem(size: GraphSize) -> str | None:
    if size.k < size.rows:
        return None
    return f"graph.k = {size.k} must be below the {size.rows} pooled rows; lower k"


KNN = GraphKind(
    name="knn",
    build=_build,
    size_problem=_size_problem,
    seconds=search_seconds,
    scales=Scales(
        default_k=lambda rows: min(round(math.sqrt(rows)), 30),
        label=lambda k: f"{k or 'K'}-NN",
        usual_ks=(1, 2, 4, 8, 16, 30),
    ),
    directed=True,
)
