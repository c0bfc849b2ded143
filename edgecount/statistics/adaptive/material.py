"""What the adaptive test's parts are fitted to. None of it depends on the labels."""

import numpy as np

from edgecount.base.arrays import Floats, Words, ratio
from edgecount.calibration.column_sums import sum_columns
from edgecount.graphs.graph import Graph
from edgecount.graphs.options import GraphOptions
from edgecount.graphs.source import GraphSource
from edgecount.statistics.adaptive.feature_fit import sample_of
from edgecount.statistics.adaptive.feature_scores import column_moments, standard_scores
from edgecount.statistics.adaptive.features import features_of
from edgecount.statistics.edge.edge_test import Batch, EdgeTest
from edgecount.statistics.edge.graph_shape import graph_shape
from edgecount.statistics.edge.moments import GraphShape
from edgecount.work import Work

_GRAM_ROWS = 64
ARRIVAL_SHARE = 1 / 2
"""Of K: the scale at which a row's in-degree is counted."""


class Material:
    """The neighbour search at K, and a table of features for each distinct row."""

    def __init__(
        self, source: GraphSource, options: GraphOptions, test: EdgeTest, work: Work
    ) -> None:
        self._source, self._options, self._shape, self._work = source, options, test.shape, work
        self.rows = test.shape.rows
        self.k = options.k_for(self.rows)
        nearest = source.neighbours(self.k, options.engine).nearest[:, : self.k]
        self.table, self.columns, self.linear_weights = features_of(
            source.points,
            source.distance,
            test.order[test.layout.first_row[:-1]],
            np.ascontiguousarray(nearest),
            self.share_of_k(ARRIVAL_SHARE),
            work,
        )
        self.means, squares = column_moments(self.table, test.graph.counts)
        self.precision = ratio(1.0, squares)
        self.varies = (squares > 0).astype(np.float64)
        self.few_rows = self.standard_rows(_GRAM_ROWS, slice(None))

    def share_of_k(self, share: float) -> int:
        return max(round(self.k * share), 1)

    def graph(self, k: int) -> tuple[Graph, GraphShape]:
        graph = self._source.graph(self._options, k)
        return graph, self._shape if k == self.k else graph_shape(graph, self._work)

    def standard_rows(self, most: int, columns: slice) -> Floats:
        """Some rows of these features, each feature with mean 0 and variance 1."""
        centred = sample_of(self.table, most)[:, columns] - self.means[columns]
        return np.asarray(centred * np.sqrt(self.precision[columns] * self.rows))


class FeatureBatch(Batch):
    def __init__(self, bits: Words, test: EdgeTest, material: Material) -> None:
        super().__init__(bits, test.layout)
        sums = sum_columns(bits, material.table, test.layout.node_of_place)
        self.scores = standard_scores(
            sums, self.x_rows, material.rows, material.means, material.precision
        )
        """Per feature and lane, its sum over the x rows as a standard score."""
        self.squares = np.square(self.scores)
