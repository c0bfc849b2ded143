"""A test by one edge-count statistic on one graph."""

import math
from dataclasses import replace

import numpy as np
from scipy.special import ndtri

from edgecount.base.arrays import Floats, Words
from edgecount.calibration import bit_lanes
from edgecount.calibration.procedure import Labellings, Procedure
from edgecount.calibration.results import Statistic
from edgecount.graphs.graph import Graph
from edgecount.graphs.kinds.kind import GraphKind
from edgecount.kernels.fingerprint import fingerprint
from edgecount.statistics.edge.formulas import (
    EDGE_STATISTICS,
    ORIGINAL,
    EdgeStatistic,
    LinearCount,
    Scores,
)
from edgecount.statistics.edge.graph_shape import graph_shape
from edgecount.statistics.edge.moments import GraphShape, NullMoments
from edgecount.statistics.results import Edges
from edgecount.statistics.row_layout import RowLayout
from edgecount.work import Work

CHEAP_WORK = 1e10
"""Edges times relabellings up to which `auto` always permutes: a fraction of a second."""
TAIL_ERROR = 0.05
"""The relative error of the false-alarm rate that `auto` accepts from the normal law."""


class Batch:
    """Labellings in bit lanes, with the sums over them that several statistics share."""

    def __init__(self, bits: Words, layout: RowLayout) -> None:
        self.bits, self.layout = bits, layout
        self.x_rows = bit_lanes.count_rows(bits)
        repeats = len(layout.first_row) <= len(bits)
        self._digits = bit_lanes.binary_counts(bits, layout.first_row) if repeats else bits
        self._edge_sums: dict[int, list[Floats]] = {}

    def edge_sums(self, graph: Graph, shape: GraphShape) -> list[Floats]:
        """Per lane: R1, and the x rows' excess degree."""
        if id(graph) not in self._edge_sums:
            edges = graph.start, graph.target, graph.weight, graph.inner
            self._edge_sums[id(graph)] = [
                bit_lanes.sum_edges(self._digits, self.layout.first_row, *edges),
                bit_lanes.sum_values(self.bits, shape.excess_degree, self.layout.node_of_place),
            ]
        return self._edge_sums[id(graph)]


def row_scores(shape: GraphShape, labellings: Labellings, place: int = 1) -> Scores:
    """Zw and Zd by the row-level moments, as (tested groups, labellings).

    `place` is where the graph's two edge sums are among the measured quantities.
    """
    sums = labellings.sums
    n1 = sums[:, 0] if labellings.dependent else sums[:, 0, :1]
    moments = NullMoments(shape, n1.item() if n1.size == 1 else n1)  # a plain number is quicker
    return Scores.from_sums(moments, sums[:, place], sums[:, place + 1])


def null_scores(shape: GraphShape, labellings: Labellings, place: int = 1) -> Scores:
    """Zw and Zd with null mean 0 and variance 1, also when rows are dependent."""
    scores = row_scores(shape, labellings, place)
    weighted, difference = map(labellings.standardised, (scores.weighted, scores.difference))
    return replace(scores, weighted=weighted, difference=difference)


class EdgeTest(Procedure):
    def __init__(
        self,
        graph: Graph,
        kind: GraphKind,
        statistic: EdgeStatistic,
        work: Work,
        shape: GraphShape | None = None,
    ) -> None:
        self.graph, self.kind, self.statistic = graph, kind, statistic
        self.shape = shape or graph_shape(graph, work)
        self.layout = RowLayout(graph)
        self.order = self.layout.order
        self.salt = fingerprint(np.append(graph.target[:4096], graph.counts[:4096]))

    def measure(self, bits: Words, group: int) -> Floats:
        batch = Batch(bits, self.layout)
        return np.stack([batch.x_rows, *batch.edge_sums(self.graph, self.shape)])

    def evidence(self, labellings: Labellings) -> Floats:
        return np.asarray(self.statistic.evidence(null_scores(self.shape, labellings)).mean(axis=0))

    def tail(self, evidence: Floats, labellings: Labellings) -> Floats:
        return self.statistic.tail(row_scores(self.shape, labellings), evidence)

    def prefers_formula(self, n1: int, alpha: float, relabellings: int) -> bool:
        """Only if permuting is costly and the normal law is safe.

        A skewness s changes a normal tail at z by a factor of about 1 + s z^3 / 6. Each source of
        skewness is bounded by its largest term over its standard deviation: hubs for Rd, and for
        Rw both tight clusters (the top eigenvalue of W) and edges inside a small sample.
        """
        shape, moments = self.shape, NullMoments(self.shape, n1)
        if (len(self.graph.target) + 8 * shape.rows) * relabellings <= CHEAP_WORK:
            return False
        if not (moments.weighted_variance and moments.difference_variance):
            return False
        hub = float(np.abs(shape.excess_degree).max())
        skewness = max(
            hub / math.sqrt(moments.difference_variance),
            2 * (2 * shape.total / shape.rows + hub) / math.sqrt(shape.residual_squares),
            2 / math.sqrt(moments.weighted_variance),
        )
        return bool(skewness * max(-ndtri(alpha / 4), 1) ** 3 / 6 <= TAIL_ERROR)

    def edges(self, labellings: Labellings) -> Edges:
        n1, within_x, excess = map(float, labellings.sums[0, :3, 0])
        total = self.shape.total
        within_y = within_x - excess - float(NullMoments(self.shape, n1).mean(1, -1))
        counts = np.array([total, within_x, within_y, total - within_x - within_y])
        whole = np.abs(counts - counts.round()) <= 1e-13 * total
        return Edges(*np.abs(np.where(whole, counts.round(), counts)).tolist())

    def statistics(self, labellings: Labellings, p_value: float) -> dict[str, Statistic]:
        scores, edges = null_scores(self.shape, labellings), self.edges(labellings)
        return {
            statistic.name: self._describe(statistic, scores, edges, labellings)
            for statistic in EDGE_STATISTICS
            if self.kind.directed or not statistic.needs_directed_graph
        }

    def _describe(
        self, statistic: EdgeStatistic, scores: Scores, edges: Edges, labellings: Labellings
    ) -> Statistic:
        evidence = statistic.evidence(scores).mean(axis=0)
        if labellings.chances is None:
            p_value = float(statistic.tail(scores, evidence)[0])
        else:
            p_value = labellings.p_value(evidence)
        if len(labellings.sums) > 1 or not isinstance(statistic, LinearCount):
            return Statistic(float(evidence[0]), None, None, None, p_value)
        constant, a, b = statistic.form(scores.moments)
        mean, variance = constant + scores.moments.mean(a, b), scores.moments.variance(a, b)
        if labellings.dependent:
            values = mean + row_scores(self.shape, labellings).deviation(a, b)
            mean, variance = labellings.null_mean(values), labellings.null_variance(values)
        value = constant + a * edges.within_x + b * edges.within_y
        z = labellings.standardised(scores.standardised(a, b))
        value, mean, variance, first_z = (float(np.ravel(v)[0]) for v in (value, mean, variance, z))
        if statistic is ORIGINAL:
            value = edges.between
        return Statistic(value, mean, variance, first_z if variance > 0 else None, p_value)
