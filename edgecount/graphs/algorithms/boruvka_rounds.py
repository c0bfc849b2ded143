"""The passes over all nodes that make up one of Borůvka's rounds."""

from typing import NamedTuple

import numpy as np

from edgecount.base.arrays import Flags, Floats, Indices, Longs
from edgecount.graphs.metrics import LONGEST
from edgecount.graphs.search.exact_recheck import edge_key, is_barred
from edgecount.graphs.search.neighbour_lists import (
    NeighbourLists,
    end_of_ties,
    length_of,
    link_at,
    neighbour_at,
)
from edgecount.graphs.search.space import MetricSpace
from edgecount.graphs.search.workspace import BROKEN, Barred
from edgecount.kernels.jit import entry, inlined, signed
from edgecount.kernels.simd import lowest_bit, prefetch

_LOOKED_AT = 8


class Offers(NamedTuple):
    """Per node, its nearest allowed node in another component."""

    rank: Indices
    """How far its list has been used up."""
    target: Indices
    """-1 if unknown."""
    key: Floats
    """The edge's key, or a lower bound on it while the target is unknown."""


@inlined
def is_allowed(barred: Barred, node: int, other: int) -> bool:
    foreign = barred.label[np.uint64(other)] != barred.label[np.uint64(node)]
    return bool(foreign and not is_barred(barred, node, other)) if len(barred.target) else foreign


@entry
def advance(
    space: MetricSpace,
    lists: NeighbourLists,
    barred: Barred,
    offers: Offers,
    nodes: Indices,
    stale: Indices,
) -> int:
    """Renew the nodes' offers from their lists. Moves those that have one to the front.

    Whether an offer is stale is as good as random, so each step is a loop of its own, with no
    branch on that.
    """
    label, kept = barred.label, 0
    for begin in range(0, len(nodes), len(stale)):
        some, count = nodes[begin : begin + len(stale)], 0
        for node in some.view(np.uint32):
            prefetch(lists.nearest, node * lists.nearest.shape[1])
            target = offers.target[node]
            stale[np.uint64(count)] = node
            count += (target < 0) | (label[np.uint32(max(target, 0))] == label[node])
        for node in stale[:count].view(np.uint32):
            prefetch(space.points, node * space.points.shape[1])
            offers.rank[node] = max(offers.rank[node], _own_neighbours(lists, label, signed(node)))
        for node in stale[:count].view(np.uint32):
            offers.target[node] = _next_offer(space, lists, barred, offers, signed(node))
        for node in some.view(np.uint32):
            nodes[np.uint64(kept)] = node
            kept += offers.target[node] >= 0
    return kept


@inlined
def _own_neighbours(lists: NeighbourLists, label: Indices, node: int) -> int:
    """How many of the nearest few, but never all, come before the first of another component."""
    looked_at = min(lists.nearest.shape[1] - 1, _LOOKED_AT)
    foreign = 1 << looked_at
    for rank in range(_LOOKED_AT):
        if rank < looked_at:
            foreign |= (label[np.uint32(lists.nearest[node, rank])] != label[node]) << rank
    return int(lowest_bit(foreign))


@inlined
def _next_offer(
    space: MetricSpace, lists: NeighbourLists, barred: Barred, offers: Offers, node: int
) -> int:
    rank, length = signed(offers.rank[node]), length_of(lists, node)
    if rank >= length:
        return -1
    while rank < length - 1 and not is_allowed(barred, node, neighbour_at(lists, node, rank)):
        rank += 1
    other = neighbour_at(lists, node, rank)
    key, found = edge_key(space, node, other), is_allowed(barred, node, other)
    beyond = key if link_at(lists, node, length - 1) == BROKEN else _just_above(key)
    beyond = np.inf if length == len(barred.label) - 1 else beyond
    offers.rank[node], offers.key[node] = rank + (not found), key if found else beyond
    return other if found else -1


@inlined
def _just_above(key: float) -> float:
    bits = np.float64(key).view(np.int64)
    return float(np.int64(bits + (key < np.inf)).view(np.float64))


@entry
def lower_bests(nodes: Indices, label: Indices, offers: Offers, best: Floats) -> None:
    for node in nodes:
        component = np.uint32(label[np.uint32(node)])
        best[component] = min(best[component], offers.key[np.uint32(node)])


@entry
def find_doubts(
    label: Indices, offers: Offers, best: Floats, exact: bool, begin: int, doubtful: Indices
) -> int:
    """List the nodes from `begin` on that have no offer, but could beat their component's."""
    count = 0
    for node in range(np.uint64(begin), np.uint64(begin + len(doubtful))):
        key, bound = offers.key[node], best[np.uint32(label[node])]
        doubtful[np.uint64(count)] = node
        count += (
            (offers.target[node] < 0) & (key <= min(bound, LONGEST)) & (exact | (bound == np.inf))
        )
    return count


@entry
def record(
    space: MetricSpace,
    nodes: Indices,
    ceilings: Floats,
    nearest: Indices,
    label: Indices,
    offers: Offers,
    best: Floats,
) -> None:
    for i, node in enumerate(nodes):
        offers.target[node] = other = nearest[i, 0]
        if other < 0:
            offers.key[node] = _just_above(ceilings[i])
        else:
            offers.key[node] = edge_key(space, signed(node), signed(other))
            best[label[node]] = min(best[label[node]], offers.key[node])


@inlined
def _root(parent: Indices, component: int) -> int:
    at = np.uint32(parent[np.uint32(parent[np.uint32(component)])])  # most paths end by here
    while parent[at] != at:
        parent[at] = parent[np.uint32(parent[at])]
        at = np.uint32(parent[at])
    parent[np.uint32(component)] = at
    return signed(at)


@entry
def keep_best(nodes: Indices, label: Indices, offers: Offers, best: Floats, kept: Indices) -> int:
    count = 0
    for node in nodes:
        kept[np.uint64(count)] = node
        count += offers.key[np.uint32(node)] == best[np.uint32(label[np.uint32(node)])]
    return count


@entry
def take_shortest(
    nodes: Indices,
    lists: NeighbourLists,
    barred: Barred,
    offers: Offers,
    keeps_ties: bool,
    joined: Flags,
    parent: Indices,
    edges: Longs,
) -> tuple[int, bool]:
    """Write the edges that `nodes` offer, and join each component along the first of its own."""
    count, broken, label = 0, False, barred.label
    for i in range(len(nodes)):
        node = signed(np.uint32(nodes[i]))
        other, component = signed(np.uint32(offers.target[node])), np.uint32(label[node])
        joins = not joined[component] and _unite(parent, label[node], label[other])
        joined[component] = True
        edges[count] = _edge_code(node, other)
        count += joins or keeps_ties
        rank = offers.rank[node]
        if keeps_ties and len(lists.links) and rank < length_of(lists, node):
            broken |= link_at(lists, node, rank) == BROKEN
            for later in range(rank + 1, end_of_ties(lists, node, rank)):
                other = neighbour_at(lists, node, later)
                if is_allowed(barred, node, other):
                    edges[count] = _edge_code(node, other)
                    count += 1
    return count, broken


@inlined
def _edge_code(u: int, v: int) -> int:
    return min(u, v) << 32 | max(u, v)


@inlined
def _unite(parent: Indices, a: int, b: int) -> bool:
    a, b = _root(parent, a), _root(parent, b)
    parent[np.uint64(max(a, b))] = min(a, b)
    return a != b


@entry
def relabel(parent: Indices, label: Indices) -> int:
    """Number the joined components from 0. A parent always comes before its children."""
    components = 0
    for old in range(len(parent)):
        is_root = parent[old] == old
        parent[old] = components if is_root else parent[np.uint32(parent[old])]
        components += is_root
    for node in range(len(label)):
        label[node] = parent[np.uint32(label[node])]
    return components
