"""What the adaptive test's parts are fitted to. None of it depends on the labels."""

import numpy as np

from edgecount.base.arrays import Floats, Indices, Words, ratio
from edgecount.graphs.graph import Graph
from edgecount.graphs.options import GraphOptions
from edgecount.kernels.together import together, worth_sharing
from edgecount.points.alignment import aligned
from edgecount.points.scaling import extremes
from edgecount.statistics.adaptive.feature_sums import FeatureSums
from edgecount.statistics.adaptive.features import STEPS, Features, features_of
from edgecount.statistics.edge.edge_test import Batch, EdgeTest
from edgecount.statistics.edge.graph_shape import graph_shape
from edgecount.statistics.edge.moments import GraphShape
from edgecount.statistics.ground import Ground
from edgecount.statistics.row_layout import RowLayout
from edgecount.statistics.scan.counting import family_means
from edgecount.statistics.scan.null_law import InverseP, inverse_p
from edgecount.work import Work

_GRAM_ROWS = 64
_FARTHEST_DIFFERENCE = 3.0
"""In standard deviations, so that one wild pair does not drown the others."""
ARRIVAL_SHARE = 1 / 2
"""Of K: the scale at which a row's in-degree is counted."""
CLOSE_SHARE = 1 / 4
"""Of K: the scale of the smaller graph."""


class Material:
    """The neighbour search at K, and features of the rows."""

    def __init__(self, ground: Ground, options: GraphOptions, work: Work) -> None:
        source = ground.source
        self.k, self._source, self._options = options.k_for(len(source.points)), source, options
        self.graphs: dict[int, tuple[Graph, GraphShape]] = {}
        self._lookups: dict[int, InverseP] = {}
        self._quiet = Work(work.threads)
        neighbours = source.neighbours(self.k, options.engine)
        layout = RowLayout(neighbours)
        together(
            work,
            len(layout.order),
            lambda: self._scan(ground, layout),
            lambda: (self.graph(self.k), self.graph(self.share_of_k(CLOSE_SHARE))),
            lambda: self._fit_features(ground, layout, neighbours.nearest[:, : self.k]),
        )

    def _scan(self, ground: Ground, layout: RowLayout) -> None:
        self.scanned = ground.scanned(layout.order, self._quiet)
        self.lookup(0)

    def _fit_features(self, ground: Ground, layout: RowLayout, nearest: Indices) -> None:
        features = features_of(
            ground.source.points,
            ground.source.distance,
            layout.order[layout.first_row[:-1]],
            np.ascontiguousarray(nearest),
            self.share_of_k(ARRIVAL_SHARE),
            self._quiet,
        )
        self.columns, self.linear_weights = features.layout, features.linear_weights
        nodes, strata = layout.node_of_place, ground.stratum_of_row
        if strata is None:
            self.sums = FeatureSums(features.table, nodes, layout.order, ground, self._quiet)
        else:
            table = _with_differences(features, nodes, strata[layout.order])
            places = np.arange(len(nodes), dtype=np.int32)
            self.sums = FeatureSums(table, places, layout.order, ground, self._quiet)
        self.varies = self.sums.varies
        self.few_rows = self.sums.standard_rows(_GRAM_ROWS, slice(None))

    def lookup(self, group: int) -> InverseP:
        if group not in self._lookups:
            self._lookups[group] = inverse_p(self.scanned.laws[group])
        return self._lookups[group]

    def share_of_k(self, share: float) -> int:
        return max(round(self.k * share), 1)

    def graph(self, k: int) -> tuple[Graph, GraphShape]:
        if k not in self.graphs:
            graph = self._source.graph(self._options, k)
            self.graphs[k] = graph, graph_shape(graph, self._quiet)
        return self.graphs[k]


def _with_differences(features: Features, nodes: Indices, strata: Indices) -> Floats:
    """Each row's features. The linear ones are clipped and scaled by the spread within strata."""
    table = features.table[:][nodes].astype(np.float64)
    within = aligned(features.points[features.point_of_node[nodes]], strata)
    within *= ratio(1.0, np.abs(extremes(within)).max(axis=0))
    within *= ratio(STEPS, np.sqrt(np.einsum("ij,ij->j", within, within) / len(within)))
    reach = STEPS * _FARTHEST_DIFFERENCE
    np.clip(within, -reach, reach, out=table[:, features.layout.linear])
    return table


class FeatureBatch(Batch):
    def __init__(
        self, bits: Words, group: int, test: EdgeTest, material: Material, threads: int
    ) -> None:
        super().__init__(bits, test.layout)
        work = worth_sharing(Work(threads), len(bits))
        self.scores = material.sums.scores(bits, self.x_rows, work)
        """Per feature and lane, its sum over the x rows as a standard score."""
        self.squares = np.square(self.scores)
        self.family_means: Floats
        self.family_means, *_ = together(
            work,
            len(bits),
            lambda: family_means(material.scanned.scan, material.lookup(group), bits, self.x_rows),
            lambda: [self.edge_sums(*both) for both in material.graphs.values()],
        )
