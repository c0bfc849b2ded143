"""One entry to the structures. Their libraries are slow to import, so each loads on first use."""

from importlib import import_module

import numpy as np

from edgecount.arrays import Floats
from edgecount.graphs.distinct import collapse
from edgecount.graphs.graph import Distance, Graph
from edgecount.options import GraphKind
from edgecount.structures.nodes import averaged_graph
from edgecount.work import Work


def build_structure(kind: GraphKind, points: Floats, distance: Distance, work: Work) -> Graph:
    distinct = collapse(points, distance, work.part(0, 0))
    if len(distinct.counts) == 1:
        # Averaging over all orders of identical rows leaves nothing that a label could change.
        return averaged_graph(distinct.node_of_row, distinct.counts, np.empty((0, 2), np.int64))
    builder = getattr(import_module(f"edgecount.structures.{kind}"), f"{kind}_graph")
    graph: Graph = builder(distinct, distance, work)
    return graph
