"""The search kernel: groups of queries walk the boxes together, one query to a lane."""

from typing import Any, NamedTuple

import numpy as np

from edgecount.base.arrays import Floats, Indices
from edgecount.graphs.metrics import EUCLIDEAN, GIVEN
from edgecount.graphs.search import screen
from edgecount.graphs.search.exact_recheck import NO_CUTOFF, add_doubt, is_barred, recheck
from edgecount.graphs.search.kd_tree import KdTree
from edgecount.graphs.search.screen import INFINITY, Errors
from edgecount.graphs.search.space import MetricSpace, prefetch_node
from edgecount.graphs.search.workspace import (
    FIRST_ROOM,
    Answers,
    Barred,
    Doubts,
    QueryGroup,
    Stage,
)
from edgecount.kernels import simd
from edgecount.kernels.jit import entry, inlined, signed
from edgecount.kernels.simd import VECTOR_LANES, choose, integers, load, store

_PASSED_OVER = 0x7FFFFFFF
_SLOT_BITS = VECTOR_LANES - 1
_SHORT_LIST = 40
_WORTH_FETCHING = 8

Entry = tuple[Any, Any]
"""For each lane, a screened distance's bits and its node."""


class Traversal(NamedTuple):
    """All that one group of queries needs on its way."""

    space: MetricSpace
    errors: Errors
    boxes: KdTree
    barred: Barred
    group: QueryGroup
    stage: Stage
    doubts: Doubts
    k: int
    scale: float


@entry
def answer_queries(
    space: MetricSpace,
    errors: Errors,
    boxes: KdTree,
    roots: Indices,
    barred: Barred,
    nodes: Indices,
    ceilings: Floats,
    group: QueryGroup,
    stage: Stage,
    doubts: Doubts,
    found: Answers,
) -> int:
    """Find each node's neighbours under `roots`, up to its ceiling. Returns the count of extras."""
    k, extras, end = found.nearest.shape[1], signed(0), 0
    while end < len(nodes):
        begin = end
        end += screen.close_together(space, nodes[begin : begin + len(group.nodes)], errors.reach)
        vectors = (end - begin + VECTOR_LANES - 1) // VECTOR_LANES
        scale = screen.choose_frame(space, nodes[begin:end], group.origin)
        for query in range(vectors * VECTOR_LANES):
            row = min(begin + query, end - 1)  # spare lanes repeat the last query
            group.nodes[query], group.labels[query] = nodes[row], barred.label[nodes[row]]
            doubts.counts[query], doubts.room[query] = 0, 2 * k + FIRST_ROOM
            doubts.ceiling[query] = ceilings[row] if len(ceilings) else np.inf
            doubts.cutoff[query] = NO_CUTOFF
        walk = Traversal(space, errors, boxes, barred, group, stage, doubts, k, scale)
        for vector in range(vectors):
            _start_vector(walk, vector)
        for root in roots:
            _descend(walk, root, vectors)
        for vector in range(vectors):
            first = vector * VECTOR_LANES
            settled = _settled_lanes(walk, vector)
            for query in range(first, min(first + VECTOR_LANES, end - begin)):
                if settled >> (query - first) & 1:
                    _answer_as_screened(group, vector, query - first, found.nearest[begin + query])
                else:
                    extras = recheck(space, group, doubts, query, found, begin + query, extras)
    return extras


@inlined
def _settled_lanes(walk: Traversal, vector: int) -> int:
    """The queries whose lists need no exact check."""
    _, errors, _, _, group, _, doubts, k, _ = walk
    lanes, first = screen.ranked_lanes(errors, group, k, vector), vector * VECTOR_LANES
    lanes &= simd.equal(load(doubts.counts, first), integers(0))
    for lane in range(VECTOR_LANES):
        lanes &= ~((doubts.ceiling[first + lane] < np.inf) << lane)
    kth = simd.as_floats(load(group.far, ((vector + 1) * k - 1) * VECTOR_LANES))
    return int(lanes | screen.sharp_lanes(errors, group, vector, kth))


@inlined
def _answer_as_screened(group: QueryGroup, vector: int, lane: int, nearest: Indices) -> None:
    for rank in range(len(nearest)):
        nearest[rank] = group.near[np.uint64((vector * len(nearest) + rank) * VECTOR_LANES + lane)]


@inlined
def _start_vector(walk: Traversal, vector: int) -> None:
    space, errors, _, _, group, stage, doubts, k, scale = walk
    first = vector * VECTOR_LANES
    screen.stage_rows(space, group, stage, scale, group.nodes[first:])
    screen.adopt_queries(space, errors, group, stage, vector)
    for rank in range(vector * k, (vector + 1) * k):
        store(group.far, rank * VECTOR_LANES, integers(INFINITY))
        store(group.near, rank * VECTOR_LANES, integers(-1))
    for lane in range(VECTOR_LANES):
        ceiling = doubts.ceiling[first + lane] * scale
        stage.tile[lane] = ceiling * ceiling if space.metric == EUCLIDEAN else ceiling
    store(group.limit, first, screen.limit_beyond(errors, group, vector, load(stage.tile, 0)))
    doubts.blurred[vector] = 0


@inlined
def _descend(walk: Traversal, root: int, vectors: int) -> None:
    """Depth first, nearer child first. Each box on the stack has a mask of vectors to serve."""
    boxes, stack, depth = walk.boxes, walk.stage.stack, 1
    stack[0] = root << 32 | (1 << vectors) - 1
    while depth:
        depth -= 1
        box, live = stack[depth] >> 32, stack[depth] & (1 << 32) - 1
        if boxes.low.shape[1]:
            live = _vectors_near(walk, box, live)
        right = boxes.right[box]
        if live and right:
            axis = boxes.axis[box]
            left_first = -2 * walk.group.origin[axis] < boxes.low[right, axis]
            stack[depth + left_first] = (box + 1) << 32 | live
            stack[depth + 1 - left_first] = right << 32 | live
            depth += 2
        elif live:
            for first in range(boxes.begin[box], boxes.end[box], VECTOR_LANES):
                _scan(walk, live, first, min(VECTOR_LANES, boxes.end[box] - first))


@inlined
def _scan(walk: Traversal, waiting: int, first: int, count: int) -> None:
    """Show up to 16 consecutive nodes to the waiting vectors, while the next 16 are fetched."""
    space, group, stage, scale = walk.space, walk.group, walk.stage, walk.scale
    for slot in range(VECTOR_LANES):
        stage.rows[slot] = first + min(slot, count - 1)
    screen.stage_rows(space, group, stage, scale, stage.rows)
    ahead = first + VECTOR_LANES
    long_rows = space.metric != GIVEN and space.points.shape[1] >= _WORTH_FETCHING
    end = min(ahead + VECTOR_LANES, space.nodes) if long_rows else ahead
    while waiting:
        vector, waiting = simd.lowest_bit(waiting), waiting & waiting - 1
        if ahead < end:
            prefetch_node(space, ahead)
            ahead += 1
        if screen.fill_tile(space, group, stage, scale, vector):
            _admit(walk, vector, count)


@inlined
def _vectors_near(walk: Traversal, box: int, waiting: int) -> int:
    space, _, boxes, barred, group, stage, doubts, _, scale = walk
    screen.stage_box(boxes, box, group, stage, scale)
    live, label = 0, barred.box_label[box] if len(barred.box_label) else -1
    while waiting:
        vector, waiting = simd.lowest_bit(waiting), waiting & waiting - 1
        lanes = ~simd.equal(load(group.labels, vector * VECTOR_LANES), integers(label))
        lanes &= screen.lanes_near_box(space, group, stage, vector)
        while lanes and not lanes & ~doubts.blurred[vector]:
            query = vector * VECTOR_LANES + simd.lowest_bit(lanes)
            if not screen.box_is_beyond(
                space, boxes, box, group.nodes[query], doubts.ceiling[query]
            ):
                break
            lanes &= lanes - 1
        live |= (lanes != 0) << vector
    return live


@inlined
def _admit(walk: Traversal, vector: int, count: int) -> None:
    """Move a tile's entries into the lists: every lane's two least, and so on while any matter."""
    _, errors, _, barred, group, stage, _, k, _ = walk
    key = _write_keys(barred, group, stage, vector, count)
    limit = load(group.limit, vector * VECTOR_LANES)
    for _ in range(VECTOR_LANES // 2):
        if not simd.at_most(key, limit):
            break
        # The other lanes insert too. That is harmless, and no round waits for the last one's limit.
        second = _next_key(stage, key)
        both = _entry(walk, vector, key, limit), _entry(walk, vector, second, limit)
        one, other = _insert(group, k, vector, both[0], both[1])
        kth = simd.as_floats(load(group.far, ((vector + 1) * k - 1) * VECTOR_LANES))
        limit = simd.smaller(limit, screen.limit_beyond(errors, group, vector, kth))
        store(group.limit, vector * VECTOR_LANES, limit)
        reach = simd.smaller(limit, integers(INFINITY - 1))
        if simd.at_most(simd.smaller(one[0], other[0]), reach):
            for far, node in (one, other):
                _spill(walk, vector * VECTOR_LANES, simd.at_most(far, reach), far, node)
        key = _next_key(stage, second)


@inlined
def _spill(walk: Traversal, first: int, lanes: int, far: Any, node: Any) -> None:
    """Hand over what fell off the lists, yet may be a neighbour."""
    spilled = walk.stage.spilled
    store(spilled, 0, far)
    store(spilled, VECTOR_LANES, node)
    while lanes:
        lane, lanes = simd.lowest_bit(lanes), lanes & lanes - 1
        candidate = spilled[lane] << 32 | spilled[VECTOR_LANES + lane]
        add_doubt(walk.space, walk.group, walk.doubts, walk.k, first + lane, candidate)


@inlined
def _write_keys(barred: Barred, group: QueryGroup, stage: Stage, vector: int, count: int) -> Any:
    """Put each entry's slot in its low bits, and return the least key of each lane."""
    labels, least = load(group.labels, vector * VECTOR_LANES), integers(_PASSED_OVER)
    first = signed(stage.rows[0])
    for slot in range(VECTOR_LANES):
        bits = simd.both(
            simd.as_integers(load(stage.tile, slot * VECTOR_LANES)), integers(~_SLOT_BITS)
        )
        key = integers(_PASSED_OVER)
        if count == VECTOR_LANES or slot < count:
            passed = simd.equal(labels, integers(barred.label[np.uint64(first + slot)]))
            key = choose(passed, key, simd.add(bits, integers(slot)))
        store(stage.keys, slot * VECTOR_LANES, key)
        least = simd.smaller(least, key)
    return least


@inlined
def _next_key(stage: Stage, key: Any) -> Any:
    """Keys up to `key` wrap round in the subtraction, and so lose to all the others."""
    above = simd.add(key, integers(1))
    least = integers(-1)
    for slot in range(VECTOR_LANES):
        least = simd.smaller(least, simd.subtract(load(stage.keys, slot * VECTOR_LANES), above))
    return simd.larger(simd.add(least, above), key)


@inlined
def _entry(walk: Traversal, vector: int, key: Any, limit: Any) -> Entry:
    node = simd.add(integers(walk.stage.rows[0]), simd.both(key, integers(_SLOT_BITS)))
    if len(walk.barred.target) == 0:
        return key, node
    store(walk.stage.spilled, 0, node)
    allowed = waiting = simd.at_most(key, limit)
    while waiting:
        lane, waiting = simd.lowest_bit(waiting), waiting & waiting - 1
        query = walk.group.nodes[vector * VECTOR_LANES + lane]
        allowed ^= is_barred(walk.barred, query, walk.stage.spilled[lane]) << lane
    return choose(allowed, key, integers(_PASSED_OVER)), node


@inlined
def _insert(
    group: QueryGroup, k: int, vector: int, one: Entry, other: Entry
) -> tuple[Entry, Entry]:
    """Insert into 16 sorted lists at once, and return what falls off their ends."""
    first, span, least = vector * k, k, simd.smaller(one[0], other[0])
    while span > _SHORT_LIST:  # skip the ranks that no lane's key displaces
        half = span // 2
        displaces = simd.below(least, load(group.far, (first + half) * VECTOR_LANES))
        first, span = (first, half) if displaces else (first + half, span - half)
    for rank in range(first, (vector + 1) * k):
        held = load(group.far, rank * VECTOR_LANES), load(group.near, rank * VECTOR_LANES)
        held, one = _in_order(held, one)
        held, other = _in_order(held, other)
        store(group.far, rank * VECTOR_LANES, held[0])
        store(group.near, rank * VECTOR_LANES, held[1])
    return one, other


@inlined
def _in_order(a: Entry, b: Entry) -> tuple[Entry, Entry]:
    swapped = simd.below(b[0], a[0])
    nearer = simd.smaller(a[0], b[0]), choose(swapped, b[1], a[1])
    return nearer, (simd.larger(a[0], b[0]), choose(swapped, a[1], b[1]))
