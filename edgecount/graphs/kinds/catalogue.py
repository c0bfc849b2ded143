"""Every kind of graph. The options, the API's schema, the limits and the costs all read this."""

from typing import TYPE_CHECKING, Literal

from edgecount.graphs.kinds import delaunay, knn, matching, mst, path

GRAPH_KINDS = {
    kind.name: kind for kind in (knn.KNN, mst.MST, matching.MATCHING, path.PATH, delaunay.DELAUNAY)
}

if TYPE_CHECKING:
    GraphName = str
else:
    GraphName = Literal[tuple(GRAPH_KINDS)]
