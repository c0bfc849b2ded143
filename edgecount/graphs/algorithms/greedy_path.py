"""A short Hamiltonian path, by the greedy rule of Biswas, Mukhopadhyay and Ghosh.

Edges are taken shortest first, unless they would give a row a third edge or close a cycle.
"""

import heapq

import numpy as np

from edgecount.base.arrays import Floats, Longs
from edgecount.graphs.algorithms.equal_rows import chain_graph, deal_rows, node_distance
from edgecount.graphs.algorithms.neighbours import find_neighbours
from edgecount.graphs.distinct import Distinct
from edgecount.graphs.graph import Graph
from edgecount.graphs.metrics import distances_from
from edgecount.points.options import Distance
from edgecount.work import Work

_CANDIDATES = 16


def path_graph(distinct: Distinct, distance: Distance, work: Work) -> Graph:
    """Nodes are numbered along the path. Equal rows follow each other."""
    place = np.argsort(_GreedyPath(distinct.points, node_distance(distance), work).nodes())
    rows = deal_rows(distinct)
    rows = rows[np.argsort(place[distinct.node_of_row[rows]], kind="stable")]
    return chain_graph(rows, np.arange(len(rows) - 1))


class _GreedyPath:
    """Each open end offers its shortest edge that was allowed when last looked at."""

    def __init__(self, points: Floats, distance: Distance, work: Work) -> None:
        self._points, self._distance, self._work = points, distance, work
        size = len(points)
        self._links: list[list[int]] = [[] for _ in range(size)]
        self._open = np.ones(size, dtype=bool)
        self._far_end = list(range(size))
        self._choices: list[list[tuple[float, int]]] = [[] for _ in range(size)]
        k = min(_CANDIDATES, size - 1)
        graph = find_neighbours(points, k, distance, "exact", work.part(0, 0.5)).graph(k)
        own_number = np.argsort(graph.node_of_row)
        for node, others in enumerate(np.split(own_number[graph.target], graph.start[1:-1])):
            self._look(int(own_number[node]), others)

    def nodes(self) -> list[int]:
        size = len(self._points)
        offers = [self._offer(node) for node in range(size)]
        heapq.heapify(offers)
        joined = 0
        while joined < size - 1:
            _, node, other = heapq.heappop(offers)
            if self._open[node] and self._allowed(node, other):
                self._join(node, other)
                joined += 1
                if joined % 256 == 0:
                    self._work.report(0.5 + joined / size / 2)
            if self._open[node] and joined < size - 1:
                heapq.heappush(offers, self._offer(node))
        path = [int(np.argmax(self._open))]
        while len(path) < size:
            path.append(next(node for node in self._links[path[-1]] if node not in path[-2:]))
        return path

    def _allowed(self, node: int, other: int) -> bool:
        return bool(self._open[other]) and other != self._far_end[node]

    def _join(self, node: int, other: int) -> None:
        first, last = self._far_end[node], self._far_end[other]
        self._far_end[first], self._far_end[last] = last, first
        for end, to in ((node, other), (other, node)):
            self._links[end].append(to)
            self._open[end] = len(self._links[end]) < 2

    def _offer(self, node: int) -> tuple[float, int, int]:
        while True:
            if not self._choices[node]:
                others = np.flatnonzero(self._open)
                self._look(node, others[others != node])
            length, other = self._choices[node].pop()
            if self._allowed(node, other):
                return length, node, other

    def _look(self, node: int, others: Longs) -> None:
        """Keep the nearest of `others` as the node's choices, farthest first."""
        if self._distance == "given":
            lengths = self._points[node, others]
        else:
            near = self._points[np.append(node, others)]
            lengths = distances_from(near, np.zeros(1, np.int32), self._distance)[0, 1:]
        last = min(_CANDIDATES, len(others)) - 1
        close = np.flatnonzero(lengths <= np.partition(lengths, last)[last])
        best = close[np.lexsort((others[close], lengths[close]))][last::-1]
        self._choices[node] = list(zip(lengths[best].tolist(), others[best].tolist(), strict=True))
