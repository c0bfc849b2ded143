"""From a query's screened candidates to its exact neighbours and their ties."""

import numpy as np

from edgecount.base.arrays import Floats, Longs
from edgecount.graphs.metrics import tie_key
from edgecount.graphs.search.space import MetricSpace, between
from edgecount.graphs.search.workspace import (
    BROKEN,
    FIRST_ROOM,
    TIED,
    Answers,
    Barred,
    Doubts,
    QueryGroup,
)
from edgecount.kernels.hashing import scramble
from edgecount.kernels.jit import inlined, inner, signed
from edgecount.kernels.simd import VECTOR_LANES

NO_CUTOFF = 2**63 - 1

_NODE = (1 << 32) - 1


@inlined
def edge_key(space: MetricSpace, u: int, v: int) -> float:
    return tie_key(between(space, u, v), space.horizon)


@inlined
def is_barred(barred: Barred, u: int, v: int) -> bool:
    """Whether an earlier tree holds this edge."""
    if len(barred.target) == 0:
        return False
    lower, higher = min(u, v), max(u, v)
    begin, end = barred.start[lower], barred.start[lower + 1]
    while end - begin > 1:
        middle = (begin + end) >> 1
        begin, end = (middle, end) if barred.target[middle] <= higher else (begin, middle)
    return bool(begin < end and barred.target[begin] == higher)


@inlined
def _hashed(node: int, other: int) -> int:
    """A hash of the pair, with `other` in the low bits."""
    return scramble((min(node, other) << 32) + max(node, other)) & ~_NODE | other


@inner
def _sort(node: int, keys: Floats, others: Longs) -> None:
    """Shell sort by key, then by the pair's hash."""
    for i in range(len(keys)):
        others[i] = _hashed(node, others[i])
    gap = 1
    while gap < len(keys) // 8:
        gap = 3 * gap + 1
    while gap:
        for i in range(gap, len(keys)):
            key, other, place = keys[i], others[i], np.uint64(i)
            while place >= np.uint64(gap):
                before = place - np.uint64(gap)
                if (keys[before] < key) | ((keys[before] == key) & (others[before] < other)):
                    break
                keys[place], others[place], place = keys[before], others[before], before
            keys[place], others[place] = key, other
        gap //= 3
    for i in range(len(keys)):
        others[i] &= _NODE


@inlined
def _rank(
    space: MetricSpace, node: int, k: int, ceiling: float, limit: int, entries: Longs, keys: Floats
) -> int:
    """Sort the entries exactly, and count the k nearest with enough ties to see past the cap."""
    count, last, is_sorted = 0, -1.0, True
    for entry in entries:
        if entry >> 32 <= limit:
            key = edge_key(space, node, entry & _NODE)
            if key <= ceiling:
                is_sorted &= key > last
                keys[np.uint64(count)] = last = key
                entries[np.uint64(count)] = entry & _NODE
                count += 1
    if not is_sorted:
        _sort(node, keys[:count], entries)
    kept = min(k, count)
    while kept < min(count, k + space.cap) and keys[kept] == keys[k - 1]:
        kept += 1
    return kept


@inlined
def _gather(doubts: Doubts, query: int) -> int:
    for place in range(doubts.counts[query]):
        doubts.candidates[place] = doubts.entries[place, query]
    return signed(doubts.counts[query])


@inlined
def add_doubt(
    space: MetricSpace, group: QueryGroup, doubts: Doubts, k: int, query: int, entry: int
) -> None:
    """Keep a candidate for the exact check. When there are many, check them now."""
    node, vector, lane = signed(group.nodes[query]), query // VECTOR_LANES, query % VECTOR_LANES
    if doubts.blurred[vector] >> lane & 1:
        key, tag = edge_key(space, node, entry & _NODE), _hashed(node, entry & _NODE)
        if (key, tag) > (doubts.ceiling[query], doubts.cutoff[query]):
            return
    count = doubts.counts[query]
    doubts.entries[count, query] = entry
    doubts.counts[query] = count + 1
    if count + 1 == doubts.room[query]:
        _thin_doubts(space, group, doubts, k, query)


@inner
def _thin_doubts(space: MetricSpace, group: QueryGroup, doubts: Doubts, k: int, query: int) -> None:
    node, limit = signed(group.nodes[query]), signed(group.limit[query])
    entries = doubts.candidates[: _gather(doubts, query)]
    kept = _rank(space, node, k, doubts.ceiling[query], limit, entries, doubts.keys)
    for place in range(kept):
        doubts.entries[place, query] = entries[place]
    doubts.counts[query] = kept
    doubts.room[query] = min(4 * max(kept, k), 2 * (k + space.cap)) + FIRST_ROOM
    past_cap = kept == k + space.cap
    if kept >= k:
        doubts.ceiling[query] = doubts.keys[k - 1]
        doubts.cutoff[query] = _hashed(node, entries[kept - 1]) if past_cap else NO_CUTOFF
    if past_cap or (2 * kept <= len(entries) and doubts.ceiling[query] < np.inf):
        doubts.blurred[query // VECTOR_LANES] |= 1 << query % VECTOR_LANES


@inlined
def recheck(
    space: MetricSpace,
    group: QueryGroup,
    doubts: Doubts,
    query: int,
    found: Answers,
    row: int,
    extras: int,
) -> int:
    """Write a query's answer. Takes and returns the number of extras written so far."""
    k, count = found.nearest.shape[1], _gather(doubts, query)
    entries, keys = doubts.candidates, doubts.keys
    first = np.uint64(query // VECTOR_LANES * k * VECTOR_LANES + query % VECTOR_LANES)
    for rank in range(k):
        other = group.near[first + np.uint64(rank * VECTOR_LANES)]
        entries[np.uint64(count)] = other
        count += other >= 0
    node, limit = signed(group.nodes[query]), signed(group.limit[query])
    kept = _rank(space, node, k, doubts.ceiling[query], limit, entries[:count], keys)
    has_ties = False
    for rank in range(k):
        found.nearest[row, rank] = entries[rank] if rank < kept else -1
    for rank in range(1, kept):
        has_ties |= keys[rank] == keys[rank - 1]
    if has_ties:
        for rank in range(k, _link_ties(keys[:kept], space.cap, found.links[row])):
            found.extras[extras] = entries[rank]
            found.extra_counts[row] += 1
            extras += 1
    return extras


@inner
def _link_ties(keys: Floats, cap: int, links: Longs) -> int:
    """Mark the runs of equal keys. Returns where the last run ends, or 0 if it passed the cap."""
    begin, broken = 0, False
    while begin < len(keys):
        end = begin + 1
        while end < len(keys) and keys[end] == keys[begin]:
            end += 1
        broken = end - begin > cap
        for rank in range(begin if broken else begin + 1, min(end, len(links))):
            links[rank] = BROKEN if broken else TIED
        begin = end
    return 0 if broken else len(keys)
