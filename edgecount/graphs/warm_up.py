"""Compiles every kernel that a graph can need."""

import numpy as np

from edgecount.graphs.neighbours import find_neighbours
from edgecount.work import Work


def warm_up() -> None:
    find_neighbours(np.eye(3), 1, "euclidean", "exact", Work()).graph(1)
