"""Sums over a graph's pair weights W. Values are given and returned per node."""

import numpy as np

from edgecount.arrays import Floats, Indices, Longs
from edgecount.graphs.graph import Graph
from edgecount.jit import kernel
from edgecount.work import Work, spans

_NODES_PER_TASK = 1 << 15


def adjacent_sums(graph: Graph, totals: Floats) -> Floats:
    """For each node u, the sum over other nodes v of W_uv totals_v."""
    return _adjacent_sums(graph.start, graph.target, graph.weight, totals)


def neighbour_sums(graph: Graph, values: Floats) -> Floats:
    """W @ values for a row of each node, when all rows of a node hold the node's value."""
    return adjacent_sums(graph, graph.counts * values) + graph.inner * (graph.counts - 1) * values


def squared_weight_sum(graph: Graph, values: Floats, work: Work | None = None) -> float:
    """The sum over pairs of rows i < j of W_ij^2 values_i values_j."""
    totals = graph.counts * values
    shares = graph.inner**2 * totals * (totals - values) / 2
    (work or Work()).map(
        lambda span: _add_squares(graph.start, graph.target, graph.weight, totals, shares, *span),
        spans(len(totals), _NODES_PER_TASK),
    )
    return float(shares.sum())


@kernel
def _adjacent_sums(start: Longs, target: Indices, weight: Floats, totals: Floats) -> Floats:
    sums = np.zeros(len(totals))
    for node in range(len(totals)):
        outward = 0.0
        own = totals[node]
        for edge in range(np.uint64(start[node]), np.uint64(start[node + 1])):
            other = np.uint32(target[edge])
            share = weight[edge] if len(weight) else 1.0
            outward += share * totals[other]
            sums[other] += share * own
        sums[node] += outward
    return sums


@kernel
def _add_squares(
    start: Longs,
    target: Indices,
    weight: Floats,
    totals: Floats,
    shares: Floats,
    begin: int,
    end: int,
) -> None:
    """(w_uv + w_vu)^2 is w_uv^2 + w_vu^2 and a cross term, which the lower node takes."""
    for node in range(begin, end):
        total = 0.0
        for edge in range(start[node], start[node + 1]):
            other = target[edge]
            forth = weight[edge] if len(weight) else 1.0
            back = 0.0
            if other > node:
                place = _position(target, start[other], start[other + 1], np.int32(node))
                if place:
                    back = weight[start[other] + place - 1] if len(weight) else 1.0
            total += forth * (forth + 2 * back) * totals[other]
        shares[node] += total * totals[node]


@kernel
def _position(target: Indices, begin: int, end: int, node: np.int32) -> int:
    """Where `node` is in a list, from 1, or 0. With no early exit the loop is vectorised."""
    place = 0
    for edge in range(np.uint64(begin), np.uint64(end)):
        if target[edge] == node:
            place += int(np.int64(edge)) - begin + 1
    return place
