"""A test by one edge-count statistic on one graph."""

import math
from dataclasses import replace

import numpy as np
from scipy.special import ndtri

from edgecount.arrays import Floats, Indices, Longs, Words
from edgecount.fingerprint import fingerprint
from edgecount.graphs.distinct import Distinct
from edgecount.graphs.graph import Graph
from edgecount.inference import lanes
from edgecount.inference.moments import GraphShape, NullMoments, graph_shape
from edgecount.inference.procedure import Labellings, Procedure
from edgecount.inference.statistics import Scores, linear_form, statistics_for
from edgecount.jit import kernel
from edgecount.options import EdgeStatistic, GraphKind
from edgecount.results import Edges, Statistic
from edgecount.work import Work

CHEAP_WORK = 1e10
"""Edges times relabellings up to which `auto` always permutes: a fraction of a second."""
TAIL_ERROR = 0.05
"""The relative error of the false-alarm rate that `auto` accepts from the normal law."""


class RowLayout:
    """The rows of a graph, node by node. Graphs from one search share their layout."""

    def __init__(self, nodes: Graph | Distinct) -> None:
        self.first_row = np.concatenate([[0], np.cumsum(nodes.counts, dtype=np.int64)])
        self.order = _rows_by_node(nodes.node_of_row, self.first_row)
        self.node_of_place = nodes.node_of_row[self.order]

    def edge_sums(self, bits: Words, graphs: list[tuple[Graph, GraphShape]]) -> list[Floats]:
        """Per lane: n1, and then R1 and the x rows' excess degree in each graph."""
        repeats = len(self.first_row) <= len(bits)
        digits = lanes.binary_counts(bits, self.first_row) if repeats else bits
        sums = [lanes.count_rows(bits)]
        for graph, shape in graphs:
            edges = graph.start, graph.target, graph.weight, graph.inner
            sums.append(lanes.sum_edges(digits, self.first_row, *edges))
            sums.append(lanes.sum_values(bits, shape.excess_degree, self.node_of_place))
        return sums


@kernel
def _rows_by_node(node_of_row: Indices, first_row: Longs) -> Indices:
    order, place = np.empty_like(node_of_row), first_row.copy()
    for row, node in enumerate(node_of_row):
        order[place[node]] = row
        place[node] += 1
    return order


def row_scores(shape: GraphShape, labellings: Labellings, graph_number: int = 0) -> Scores:
    """Zw and Zd by the row-level moments, as (tested groups, labellings)."""
    sums = labellings.sums
    moments = NullMoments(shape, sums[:, 0] if labellings.dependent else sums[:, 0, :1])
    return Scores.from_sums(moments, sums[:, 1 + 2 * graph_number], sums[:, 2 + 2 * graph_number])


def null_scores(shape: GraphShape, labellings: Labellings, graph_number: int = 0) -> Scores:
    """Zw and Zd with null mean 0 and variance 1, also when rows are dependent."""
    scores = row_scores(shape, labellings, graph_number)
    weighted, difference = map(labellings.standardised, (scores.weighted, scores.difference))
    return replace(scores, weighted=weighted, difference=difference)


class EdgeTest(Procedure):
    def __init__(self, graph: Graph, kind: GraphKind, name: EdgeStatistic, work: Work) -> None:
        self.graph, self.kind, self.name = graph, kind, name
        self.shape = graph_shape(graph, work)
        self.layout = RowLayout(graph)
        self.order = self.layout.order
        self.salt = fingerprint(np.append(graph.target[:4096], graph.counts[:4096]))

    def measure(self, bits: Words) -> Floats:
        return np.stack(self.layout.edge_sums(bits, [(self.graph, self.shape)]))

    def evidence(self, labellings: Labellings) -> Floats:
        return np.asarray(null_scores(self.shape, labellings).evidence(self.name).mean(axis=0))

    def tail(self, evidence: Floats, labellings: Labellings) -> Floats:
        return row_scores(self.shape, labellings).tail(self.name, evidence)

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
            name: self._statistic(name, scores, edges, labellings)
            for name in statistics_for(self.kind)
        }

    def _statistic(
        self, name: EdgeStatistic, scores: Scores, edges: Edges, labellings: Labellings
    ) -> Statistic:
        evidence = scores.evidence(name).mean(axis=0)
        if labellings.chances is None:
            p_value = float(scores.tail(name, evidence)[0])
        else:
            p_value = labellings.p_value(evidence)
        if len(labellings.sums) > 1 or name in ("generalized", "max"):
            return Statistic(float(evidence[0]), None, None, None, p_value)
        form = linear_form(name, scores.moments)
        assert form is not None
        constant, a, b = form
        mean, variance = constant + scores.moments.mean(a, b), scores.moments.variance(a, b)
        if labellings.dependent:
            values = mean + row_scores(self.shape, labellings).deviation(a, b)
            mean, variance = labellings.null_mean(values), labellings.null_variance(values)
        value = constant + a * edges.within_x + b * edges.within_y
        z = labellings.standardised(scores.standardised(a, b))
        value, mean, variance, first_z = (float(np.ravel(v)[0]) for v in (value, mean, variance, z))
        if name == "original":
            value = edges.between
        return Statistic(value, mean, variance, first_z if variance > 0 else None, p_value)
