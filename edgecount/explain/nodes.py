"""The graph's nodes with their labels, and each node's two nearest neighbours."""

from dataclasses import dataclass

import numpy as np

from edgecount.base.arrays import Floats, Indices, Longs
from edgecount.graphs.graph import Graph
from edgecount.kernels.jit import compiled, kernel
from edgecount.kernels.memory import prefetch_row
from edgecount.points.pooled import Pooled

_EUCLIDEAN, _MANHATTAN, _COSINE, _GIVEN = range(4)
_CODES = {"euclidean": _EUCLIDEAN, "manhattan": _MANHATTAN, "cosine": _COSINE, "given": _GIVEN}
_CANDIDATES = 2
"""A K-NN list starts with the nearest, so the rest of it need not be measured."""
_AHEAD = 400


@dataclass(frozen=True)
class Nodes:
    graph: Graph
    members: Floats
    """Sample and node: how many of the sample's rows the node has."""
    first_row: Indices
    """Per node, a row that stands for it."""
    nearest: Indices
    """Node, then its two nearest along the graph's edges; -1 where there is none."""
    gap: Floats
    """Per node, the distance to the nearest."""


def study_nodes(pooled: Pooled, graph: Graph, *, sorted_lists: bool) -> Nodes:
    members, first_row = _tally(
        graph.node_of_row, pooled.group_of_row, len(graph.counts), len(pooled.group_names)
    )
    limit = _CANDIDATES if sorted_lists else len(graph.counts)
    code = _CODES[pooled.distance]
    nearest, gaps = _nearest(pooled.points, first_row, graph.start, graph.target, limit, code)
    gap = np.sqrt(gaps[:, 0]) if code == _EUCLIDEAN else gaps[:, 0]
    return Nodes(graph, members, first_row, nearest, gap)


@kernel
def _tally(
    node_of_row: Indices, group_of_row: Indices, nodes: int, groups: int
) -> tuple[Floats, Indices]:
    members, first_row = np.zeros((groups, nodes)), np.empty(nodes, np.int32)
    for row in range(len(node_of_row) - 1, -1, -1):
        members[group_of_row[row], node_of_row[row]] += 1
        first_row[node_of_row[row]] = row
    return members, first_row


@compiled(fastmath={"reassoc"}, inline="always")
def _distance(points: Floats, a: int, b: int, code: int) -> float:
    """Squared, if Euclidean."""
    if code == _GIVEN:
        return float(points[a, b])
    total = first = second = 0.0
    one, other = points[a], points[b]
    if code == _COSINE:
        for j in range(len(one)):
            u, v = np.float64(one[j]), np.float64(other[j])
            total, first, second = total + u * v, first + u * u, second + v * v
        return max(1 - total / (np.sqrt(first) * np.sqrt(second)), 0.0)
    for j in range(len(one)):
        step = abs(np.float64(one[j]) - other[j])
        total += step * step if code == _EUCLIDEAN else step
    return total


@compiled(fastmath={"reassoc"})
def _nearest(
    points: Floats, first_row: Indices, start: Longs, target: Indices, limit: int, code: int
) -> tuple[Indices, Floats]:
    nearest = np.full((len(first_row), 2), -1, np.int32)
    gaps = np.full((len(first_row), 2), np.inf)
    for node in range(len(first_row)):
        prefetch_row(points, first_row[min(node + _AHEAD, len(first_row) - 1)])
        for edge in range(start[node], min(start[node + 1], start[node] + limit)):
            other = np.int64(target[edge])
            gap = _distance(points, first_row[node], first_row[other], code)
            for u, v in ((node, other), (other, node)):
                if gap < gaps[u, 1] and nearest[u, 0] != v:
                    place = int(gap >= gaps[u, 0])
                    nearest[u, 1], gaps[u, 1] = nearest[u, 0], gaps[u, 0]
                    nearest[u, place], gaps[u, place] = v, gap
    return nearest, gaps
