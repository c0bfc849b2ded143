"""Which graph a test builds."""

from typing import Annotated

from pydantic import Field

from edgecount.base.options import Options
from edgecount.graphs.graph import Engine
from edgecount.graphs.kinds.catalogue import GRAPH_KINDS, GraphName
from edgecount.graphs.kinds.kind import GraphKind
from edgecount.graphs.kinds.knn import KNN

MAX_NEIGHBOURS = 1000


class GraphOptions(Options):
    kind: GraphName | None = None
    """The graph on the pooled rows. Left out, it is the directed K-NN graph."""
    k: Annotated[int, Field(ge=1, le=MAX_NEIGHBOURS, strict=True)] | None = None
    """Neighbours per row (default min(round(sqrt N), 30)), or successive trees (default 1)."""
    engine: Engine = "auto"
    """Exact or approximate (`hnsw`) search. `auto` bounds the work for each row of a large test."""

    @property
    def chosen(self) -> GraphKind:
        return KNN if self.kind is None else GRAPH_KINDS[self.kind]

    def k_for(self, rows: int) -> int:
        """Neighbours or trees for a pooled sample of this size."""
        scales = self.chosen.scales
        return self.k or (scales.default_k(rows) if scales else 1)
