"""Distances between rows."""

import numpy as np
from scipy.spatial.distance import cdist

from edgecount.arrays import Floats, Indices
from edgecount.graphs.graph import Distance


def distances_from(points: Floats, rows: Indices, distance: Distance) -> Floats:
    """The distance from each of `rows` to every row."""
    if distance == "given":
        return points[rows]
    return np.asarray(cdist(points[rows], points, distance.replace("manhattan", "cityblock")))


def rounded(values: Floats) -> Floats:
    return ((values.view(np.int64) + (1 << 15)) >> 16 << 16).view(np.float64)
