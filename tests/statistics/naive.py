"""Slow, obvious versions of what the library computes."""

import itertools

import numpy as np

from edgecount.graphs.source import GraphSource
from edgecount.statistics.options import TestOptions
from edgecount.work import Work


def graph_of(points, kind="knn", k=None, distance="euclidean"):
    options = TestOptions.parse({"graph": {"kind": kind, "k": k}})
    return GraphSource(np.ascontiguousarray(points, float), distance, Work()).graph(options.graph)


def pair_weights(graph):
    """The symmetric N x N matrix W."""
    size = len(graph.counts)
    nodes = np.zeros((size, size))
    sources = np.repeat(np.arange(size), np.diff(graph.start))
    nodes[sources, graph.target] = graph.weight if len(graph.weight) else 1
    nodes = nodes + nodes.T + np.diag(graph.inner)
    weights = nodes[np.ix_(graph.node_of_row, graph.node_of_row)]
    np.fill_diagonal(weights, 0)
    return weights


def all_labellings(rows, n1):
    picks = itertools.combinations(range(rows), n1)
    return np.array([np.isin(np.arange(rows), pick) for pick in picks])


def within(weights, is_x):
    """R1 and R2 for each labelling."""
    return [np.sum((side @ weights) * side, axis=-1) / 2 for side in (1.0 * is_x, 1.0 * ~is_x)]


def messy_points(rng, rows):
    """Continuous, gridded or mostly duplicated rows, at any scale."""
    points = rng.normal(size=(rows, rng.integers(1, 4)))
    style = rng.integers(3)
    if style:
        points = np.round(points * (2 if style == 1 else 0.7))
    return points * 2.0 ** rng.choice([-300, 0, 300])
