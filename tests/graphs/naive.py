"""Graphs straight from their definitions, as dense weights, and data to try them on."""

import numpy as np
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist


def distance_matrix(points, metric="euclidean"):
    return cdist(points, points, metric.replace("manhattan", "cityblock"))


def row_weights(graph):
    """Entry (i, j) is the weight that row i gives to row j."""
    nodes = len(graph.counts)
    source = np.repeat(np.arange(nodes), np.diff(graph.start))
    assert (source != graph.target).all()
    assert len(np.unique(source * nodes + graph.target)) == len(source)
    weights = np.diag(graph.inner / 2)
    weights[source, graph.target] = graph.weight if len(graph.weight) else 1
    weights = weights[np.ix_(graph.node_of_row, graph.node_of_row)]
    np.fill_diagonal(weights, 0)
    return weights


def pair_weights(graph):
    weights = row_weights(graph)
    return weights + weights.T


def knn_weights(distances, k):
    distances = distances + np.diag(np.full(len(distances), np.inf))
    kth = np.sort(distances)[:, [k - 1]]
    nearer, tied = distances < kth, distances == kth
    return nearer + tied * (k - nearer.sum(1, keepdims=True)) / tied.sum(1, keepdims=True)


def union_of_trees(lengths):
    """An edge is in some minimum spanning tree if no path of shorter edges joins its ends."""
    minimax = lengths.copy()
    for via in range(len(lengths)):
        np.minimum(minimax, np.maximum(minimax[:, [via]], minimax[via]), out=minimax)
    return (lengths == minimax) & np.isfinite(lengths) & ~np.eye(len(lengths), dtype=bool)


def tree_weights(distances, k):
    _, node = connected_components(distances == 0)
    _, first, counts = np.unique(node, return_index=True, return_counts=True)
    lengths = distances[np.ix_(first, first)]
    used = np.zeros(lengths.shape, bool)
    for _ in range(k):
        used |= union_of_trees(np.where(used, np.inf, lengths))
    weights = (used / np.outer(counts, counts) + np.diag(2 / counts))[np.ix_(node, node)]
    np.fill_diagonal(weights, 0)
    return weights


def _clusters(rng, rows, width, gap):
    return (
        rng.normal(size=(rows, width)) + gap * rng.normal(size=(4, width))[rng.integers(0, 4, rows)]
    )


def _outlier(rng, rows, width):
    points = rng.normal(size=(rows, width))
    points[rng.integers(rows)] *= 1e9
    return points


SHAPES = {
    "gaussian": lambda rng, rows, width: rng.normal(size=(rows, width)),
    "heavy tails": lambda rng, rows, width: rng.standard_cauchy((rows, width)),
    "clusters": lambda rng, rows, width: _clusters(rng, rows, width, 10),
    "far clusters": lambda rng, rows, width: _clusters(rng, rows, width, 1e8),
    "outlier": _outlier,
    "timestamps": lambda rng, rows, width: 1.7e9 + rng.integers(0, 500, (rows, width)),
    "lattice": lambda rng, rows, width: rng.integers(0, 5, (rows, width)).astype(float),
    "sparse": lambda rng, rows, width: (rng.random((rows, width)) < 1.5 / (width + 1)) * 1.0,
    "copies": lambda rng, rows, width: rng.normal(size=(rows // 3, width))[
        rng.integers(0, rows // 3, rows)
    ],
}
WIDTHS = (1, 2, 7, 17, 33, 130)
