"""Sums over a graph's pair weights W. Values are given and returned per node."""

import numpy as np

from edgecount.base.arrays import Floats, Indices, Longs, Words
from edgecount.graphs.graph import Graph
from edgecount.kernels.jit import entry, inlined, kernel
from edgecount.kernels.simd import VECTOR_LANES, equal, integers, load, lowest_bit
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
    edges, room = (
        (graph.start, graph.target, graph.weight),
        (graph.start[1:] - graph.start[:-1]).max() + 1,
    )
    (work or Work()).map(
        lambda span: _add_squares(*edges, totals, shares, np.empty(room, np.uint64), *span),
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


@entry
def _add_squares(
    start: Longs,
    target: Indices,
    weight: Floats,
    totals: Floats,
    shares: Floats,
    backward: Words,
    begin: int,
    end: int,
) -> None:
    """Of (w_uv + w_vu)^2, each edge takes its own square, and the backward one the rest too.

    The edges of earlier nodes are still in the processor's cache.
    """
    for node in range(begin, end):
        total, count = 0.0, np.uint64(0)
        for edge in range(np.uint64(start[node]), np.uint64(start[node + 1])):
            total += (weight[edge] ** 2 if len(weight) else 1.0) * totals[np.uint32(target[edge])]
            backward[count] = edge
            count += np.uint64(target[edge] < node)
        for edge in backward[:count]:
            other = np.int64(np.uint32(target[edge]))
            place = _find(target, start[other], start[other + 1], node)
            both = weight[edge] * weight[place] if len(weight) else 1.0
            total += 2 * both * (place >= 0) * totals[other]
        shares[node] += total * totals[node]


@inlined
def _find(target: Indices, begin: int, end: int, node: int) -> int:
    """Where `node` is in target[begin:end], or -1."""
    wanted = integers(node)
    while begin + 2 * VECTOR_LANES <= len(target):
        hits = equal(load(target, begin), wanted)
        hits |= equal(load(target, begin + VECTOR_LANES), wanted) << VECTOR_LANES
        place = begin + lowest_bit(hits | 1 << 2 * VECTOR_LANES)
        begin += 2 * VECTOR_LANES
        if begin >= end or hits:
            return place if place < end else -1
    for edge in range(begin, end):
        if target[edge] == node:
            return edge
    return -1
