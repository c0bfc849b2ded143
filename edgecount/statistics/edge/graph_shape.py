"""Measure a graph for the null moments."""

import numpy as np

from edgecount.graphs.graph import Graph
from edgecount.graphs.sums import neighbour_sums, squared_weight_sum
from edgecount.statistics.edge.moments import GraphShape, NullMoments, residual_squares
from edgecount.work import Work

# Relative sizes below which a sum of squares is rounding error.
_RESIDUAL_NOISE = 1e-11
_DEGREE_NOISE = 1e-22


def graph_shape(graph: Graph, work: Work | None = None) -> GraphShape:
    rows = len(graph.node_of_row)
    ones = np.ones(len(graph.counts))
    degree = neighbour_sums(graph, ones)
    total = float((graph.counts * degree).sum()) / 2
    excess = degree - 2 * total / rows
    # A second pass removes the rounding of the mean, which matters when degrees barely vary.
    excess -= (graph.counts * excess).sum() / rows
    degree_squares = float((graph.counts * excess**2).sum())
    squares = squared_weight_sum(graph, ones, work)
    residual = residual_squares(rows, total, squares, degree_squares)
    if degree_squares <= _DEGREE_NOISE * total**2 / rows:
        excess[:], degree_squares = 0.0, 0.0
    if residual <= _RESIDUAL_NOISE * squares:
        residual = 0.0
    return GraphShape(rows, total, excess, degree_squares, residual)


def null_moments(graph: Graph, n1: int, work: Work | None = None) -> NullMoments:
    return NullMoments(graph_shape(graph, work), n1)
