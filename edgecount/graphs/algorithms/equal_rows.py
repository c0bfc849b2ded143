"""How the matching, the path and the triangulation treat equal rows."""

import numpy as np

from edgecount.base.arrays import Floats, Indices, Longs
from edgecount.graphs.distinct import Distinct
from edgecount.graphs.graph import Graph
from edgecount.kernels.fingerprint import fingerprint
from edgecount.points.options import Distance


def node_distance(distance: Distance) -> Distance:
    """Cosine nodes are unit vectors. Their chord is a metric that grows with the angle."""
    return "euclidean" if distance == "cosine" else distance


def deal_rows(distinct: Distinct) -> Longs:
    """The rows node by node, with equal rows in a random order that is seeded by the content."""
    content = fingerprint(distinct.points), fingerprint(distinct.counts)
    random = np.random.default_rng([int(digest, 16) for digest in content])
    rows = distinct.members.astype(np.int64)
    return rows[np.lexsort((random.random(len(rows)), distinct.node_of_row[rows]))]


def chain_graph(rows: Longs, linked: Longs) -> Graph:
    """Every row its own node, in the order of `rows`; each `linked` node is joined to the next."""
    node_of_row = np.argsort(rows).astype(np.int32)
    pairs = np.column_stack([linked, linked + 1])
    return averaged_graph(node_of_row, np.ones(len(rows), np.int32), pairs)


def averaged_graph(node_of_row: Indices, counts: Indices, pairs: Longs) -> Graph:
    """An edge is shared among the row pairs of its nodes, and m equal rows share m - 1 edges.

    `pairs` is sorted by its first column.
    """
    start = np.searchsorted(pairs[:, 0], np.arange(len(counts) + 1))
    weight: Floats = 1 / np.prod(counts[pairs], axis=1, dtype=np.float64)
    weight = weight if counts.max() > 1 else np.empty(0)
    return Graph(node_of_row, counts, start, pairs[:, 1].astype(np.int32), weight, 2 / counts)
