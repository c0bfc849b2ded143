"""Rows collapsed to distinct nodes, numbered by content alone."""

from dataclasses import dataclass

import numpy as np

from edgecount.arrays import Floats, Indices
from edgecount.errors import InvalidInput
from edgecount.graphs.graph import Distance
from edgecount.work import Work


@dataclass(frozen=True)
class Distinct:
    points: Floats
    """One row per node (unit vectors under cosine), or the distances between the nodes."""
    node_of_row: Indices
    counts: Indices


def collapse(points: Floats, distance: Distance, work: Work) -> Distinct:
    if distance == "cosine":
        largest = np.abs(points).max(axis=1, keepdims=True)
        if not largest.all():
            raise InvalidInput("a row of zeros has no cosine distance; use another metric")
        points = points / largest
        points /= np.linalg.norm(points, axis=1, keepdims=True)
    content = np.hstack([np.sort(points), points]) if distance == "given" else points + 0.0
    _, first, node, counts = np.unique(content, True, True, True, axis=0)
    nodes = points[np.ix_(first, first)] if distance == "given" else content[first]
    return Distinct(nodes, node.astype(np.int32), counts.astype(np.int32))
