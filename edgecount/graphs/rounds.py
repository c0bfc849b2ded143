"""The passes over all nodes that make up one of Borůvka's rounds."""

from typing import NamedTuple

import numpy as np

from edgecount.arrays import Flags, Floats, Indices, Longs
from edgecount.graphs.boxes import Boxes
from edgecount.graphs.lists import Lists, end_of_ties, length_of, link_at, neighbour_at
from edgecount.graphs.settle import edge_key, is_barred
from edgecount.graphs.simd import entry, inlined, signed
from edgecount.graphs.state import BROKEN, Barred, Space


class Offers(NamedTuple):
    """Per node, its nearest allowed node in another component."""

    rank: Indices
    """How far its list has been used up."""
    target: Indices
    """-1 if unknown."""
    key: Floats
    """The edge's key, or a lower bound on it while the target is unknown."""


@inlined
def _is_allowed(barred: Barred, node: int, other: int) -> bool:
    foreign = barred.label[np.uint64(other)] != barred.label[np.uint64(node)]
    return bool(foreign and not is_barred(barred, node, other))


@entry
def advance(
    space: Space, lists: Lists, barred: Barred, offers: Offers, begin: int, end: int
) -> None:
    """Replace the offers that now point into their own component."""
    for node in range(begin, end):
        target, rank, length = offers.target[node], offers.rank[node], length_of(lists, node)
        if target >= 0 and barred.label[np.uint32(target)] != barred.label[node]:
            continue
        offers.target[node] = -1
        if rank >= length:
            continue
        while rank < length and not _is_allowed(barred, node, neighbour_at(lists, node, rank)):
            rank += 1
        other = neighbour_at(lists, node, min(rank, length - 1))
        offers.rank[node], offers.key[node] = rank, edge_key(space, node, other)
        if rank < length:
            offers.target[node] = other
        elif length == len(barred.label) - 1:
            offers.key[node] = np.inf
        elif link_at(lists, node, length - 1) != BROKEN:
            offers.key[node] = _just_above(offers.key[node])


@inlined
def _just_above(key: float) -> float:
    bits = np.float64(key).view(np.int64)
    return float(np.int64(bits + (key < np.inf)).view(np.float64))


@entry
def lower_bests(label: Indices, offers: Offers, best: Floats) -> None:
    for node in range(len(label)):
        key, component = offers.key[node], np.uint32(label[node])
        best[component] = min(best[component], key if offers.target[node] >= 0 else np.inf)


@entry
def find_doubts(
    label: Indices, offers: Offers, best: Floats, exact: bool, doubts: Indices, doubtful: Indices
) -> int:
    """List the nodes with no offer that could still beat their component's, and count them."""
    count = 0
    for node in range(len(label)):
        key, component = offers.key[node], np.uint32(label[node])
        could_win = (offers.target[node] < 0) & (key <= best[component]) & (key < np.inf)
        if could_win and (exact or best[component] == np.inf):
            doubtful[count] = node
            doubts[component] += 1
            count += 1
    return count


@entry
def label_boxes(boxes: Boxes, label: Indices, box_label: Indices) -> None:
    for box in range(len(box_label) - 1, -1, -1):
        first, mixed = label[boxes.begin[box]], False
        if boxes.right[box]:
            mixed = box_label[box + 1] != first or box_label[boxes.right[box]] != first
        else:
            for other in label[boxes.begin[box] : boxes.end[box]]:
                mixed |= other != first
        box_label[box] = -1 if mixed else first


@entry
def record(
    space: Space,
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
    while parent[component] != component:
        parent[component] = parent[parent[component]]
        component = parent[component]
    return component


@entry
def take_shortest(
    lists: Lists,
    barred: Barred,
    offers: Offers,
    best: Floats,
    keeps_ties: bool,
    joined: Flags,
    parent: Indices,
    edges: Longs,
) -> tuple[int, bool]:
    """Write the edges that equal their component's best, and join along the first of each."""
    count, broken, label = 0, False, barred.label
    for node in range(len(label)):
        other, component = signed(offers.target[node]), np.uint32(label[node])
        if (offers.key[node] != best[component]) | (other < 0):
            continue
        joins = not joined[component] and _unite(parent, label[node], label[other])
        joined[component] = True
        edges[count] = _edge_code(node, other)
        count += joins or keeps_ties
        rank = offers.rank[node]
        if keeps_ties and len(lists.links) and rank < length_of(lists, node):
            broken |= link_at(lists, node, rank) == BROKEN
            for later in range(rank + 1, end_of_ties(lists, node, rank)):
                other = neighbour_at(lists, node, later)
                if _is_allowed(barred, node, other):
                    edges[count] = _edge_code(node, other)
                    count += 1
    return count, broken


@inlined
def _edge_code(u: int, v: int) -> int:
    return min(u, v) << 32 | max(u, v)


@inlined
def _unite(parent: Indices, a: int, b: int) -> bool:
    a, b = _root(parent, a), _root(parent, b)
    parent[max(a, b)] = min(a, b)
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
