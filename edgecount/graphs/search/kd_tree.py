"""A k-d tree: nested boxes around runs of consecutive nodes."""

from typing import NamedTuple

import numpy as np

from edgecount.base.arrays import Floats, Indices, Longs
from edgecount.kernels.jit import entry, inlined, inner, signed
from edgecount.kernels.simd import VECTOR_LANES, lowest_bit
from edgecount.work import Work

_SAMPLED_ROWS = 24
_CELLS_PER_TASK = 1 << 16
_ID_MASK = (1 << 31) - 1
_FETCHED_AT_ONCE = 1024
_BINS = 60
_MOST_LOPSIDED = 16


class KdTree(NamedTuple):
    """Box b holds the nodes `begin[b]:end[b]`. Its children are b + 1 and `right[b]`.

    Some boxes are unused, and hold no nodes.
    """

    begin: Indices
    end: Indices
    right: Indices
    """0 for a leaf."""
    axis: Indices
    """The column that separates the children."""
    low: Floats
    high: Floats

    @classmethod
    def blank(cls, count: int, width: int) -> "KdTree":
        begin, end, right, axis = np.zeros((4, count), np.int32)
        return cls(begin, end, right, axis, np.empty((count, width)), np.empty((count, width)))

    @classmethod
    def single(cls, nodes: int) -> "KdTree":
        """One box with no walls, which leaves a search nothing to skip."""
        boxes = cls.blank(1, 0)
        boxes.end[0] = nodes
        return boxes


def split_kd_tree(points: Floats, rows: Indices, leaf: int, work: Work) -> tuple[Indices, KdTree]:
    """The rows in the tree's order, and boxes that `enclose` has yet to measure.

    Each cut is across the widest column: in a gap if there is one, or else at the median.
    No step looks at a row's number, so the outcome depends only on the sequence of points.
    """
    boxes = KdTree.blank(_slots(len(rows), leaf), points.shape[1])
    boxes.end[0] = len(rows)
    keys = rows.astype(np.int64)
    most = max(len(rows) // (8 * work.threads), _CELLS_PER_TASK // points.shape[1], leaf)
    subtrees = [(0, len(boxes.end))]

    def split(first: int, last: int) -> None:
        _split(points, keys, boxes, leaf, first, last, np.empty(_FETCHED_AT_ONCE))

    while large := [s for s in subtrees if boxes.end[s[0]] - boxes.begin[s[0]] > most]:
        work.part(0, 0).map(lambda subtree: split(subtree[0], subtree[0] + 1), large)
        subtrees = [s for s in subtrees if s not in large]
        for root, end in large:
            subtrees += [(root + 1, int(boxes.right[root])), (int(boxes.right[root]), end)]
    work.map(lambda subtree: split(*subtree), subtrees)
    keys &= _ID_MASK
    return keys.astype(np.int32), boxes


@inlined
def _least_leaf(leaf: int) -> int:
    return max(VECTOR_LANES, leaf // 8)


@entry
def _slots(rows: int, leaf: int) -> int:
    """Enough boxes for any subtree of so many rows, so that threads need not agree on places."""
    return 2 * max(1, rows // _least_leaf(leaf)) - 1


@entry
def _split(
    points: Floats, keys: Longs, boxes: KdTree, leaf: int, first: int, last: int, room: Floats
) -> None:
    """Split the boxes `first:last`. Parents come before their children."""
    for box in range(first, last):
        begin, end = signed(boxes.begin[box]), signed(boxes.end[box])
        size, least = end - begin, _least_leaf(leaf)
        if size <= 2 * least:
            continue
        axis = _widest(points, keys[begin:end], boxes.low[box], boxes.high[box])
        low, high = boxes.low[box, axis], boxes.high[box, axis]
        filled = _write_keys(points, keys[begin:end], axis, low, high, room)
        left = _rows_before_gap(points, keys[begin:end], axis, low, high, filled)
        if _MOST_LOPSIDED * min(left, size - left) < max(size - _MOST_LOPSIDED * least, 1):
            if size <= leaf:
                continue
            left = (size + leaf - 1) // leaf // 2 * leaf  # the median, but for full leaves
        left = min(max(left, least), size - least)
        middle, right = begin + left, box + 1 + _slots(left, leaf)
        _select(keys, begin, middle, end)
        boxes.axis[box], boxes.right[box] = axis, right
        boxes.begin[box + 1], boxes.end[box + 1] = begin, middle
        boxes.begin[right], boxes.end[right] = middle, end


@inlined
def _widest(points: Floats, keys: Longs, low: Floats, high: Floats) -> int:
    step, widest = 1 + len(keys) // _SAMPLED_ROWS, 0
    for column in range(len(low)):
        least, most = np.inf, -np.inf
        for i in range(0, len(keys), step):
            value = points[np.uint64(keys[np.uint64(i)] & _ID_MASK), column]
            least, most = min(least, value), max(most, value)
        low[column], high[column] = least, most
        if high[column] - low[column] > high[widest] - low[widest]:
            widest = column
    return widest


@inlined
def _write_keys(
    points: Floats, keys: Longs, axis: int, low: float, high: float, room: Floats
) -> int:
    """Integers that sort as the coordinates do, with the row's number in the low bits.

    Returns a bit for each of the equal bins from `low` to `high` that holds a coordinate.
    """
    origin, per_unit = points[keys[len(keys) // 2] & _ID_MASK, axis], _BINS / (high - low)
    filled = 0
    for begin in range(0, len(keys), len(room)):
        some = keys[begin : begin + len(room)]
        for i in range(len(some)):  # on their own, many fetches are under way at once
            room[i] = points[np.uint64(some[i] & _ID_MASK), np.uint64(axis)]
        for i in range(len(some)):
            bits = np.float64(room[i] - origin + 0.0).view(np.int64)
            some[i] = (bits ^ ((bits >> 63) & (2**63 - 1))) & ~_ID_MASK | some[i] & _ID_MASK
            place = (room[i] - low) * per_unit
            filled |= 1 << int(min(place if place > 0 else 0.0, _BINS))
    return filled


@inlined
def _rows_before_gap(
    points: Floats, keys: Longs, axis: int, low: float, high: float, filled: int
) -> int:
    """The rows below the best run of empty bins, or 0 if none is longer than chance makes."""
    by_chance, best, cut, place = 32 * _BINS // len(keys), 0, 0.0, 0
    while filled & (filled + 1):
        occupied = lowest_bit(~filled)
        empty = lowest_bit(filled >> occupied)
        filled, place = filled >> (occupied + empty), place + occupied + empty
        twice_centre = 2 * place - empty
        merit = (empty - by_chance) * twice_centre * (2 * _BINS - twice_centre)
        if merit > best:
            best, cut = merit, low + (high - low) * (twice_centre / (2 * _BINS))
    rows = 0
    for i in range(len(keys) if best else 0):
        rows += points[keys[i] & _ID_MASK, axis] < cut
    return rows


@inner
def _select(keys: Longs, begin: int, middle: int, end: int) -> None:
    """Quickselect with no branch on the keys. Equal coordinates go left and right by turns."""
    while begin < middle < end:
        pivot_place, last = _pivot(keys, begin, middle, end), end - 1
        pivot, keys[pivot_place] = keys[pivot_place], keys[last]
        below, bound = np.uint64(begin), pivot & ~_ID_MASK
        for i in range(np.uint64(begin), np.uint64(last)):
            key = keys[i]
            keys[i], keys[below] = keys[below], key
            below += np.uint64(key < bound + (signed(i & np.uint64(1)) << 31))
        cut = signed(below)
        keys[last], keys[cut] = keys[cut], pivot
        if cut < middle:
            begin = cut + 1
        else:
            end = cut


@inlined
def _pivot(keys: Longs, begin: int, middle: int, end: int) -> int:
    """The place of the one of three keys whose rank best matches that of `middle`."""
    size = end - begin
    a, b, c = keys[begin + size // 4] >> 31, keys[begin + size // 2] >> 31, keys[end - 1] >> 31
    pivot = max(min(a, b), min(max(a, b), c))
    pivot = min(a, b, c) if 4 * (middle - begin) < size else pivot
    pivot = max(a, b, c) if 4 * (end - middle) < size else pivot
    return begin + size // 4 if pivot == a else begin + size // 2 if pivot == b else end - 1


@entry
def enclose(points: Floats, rows: Indices, boxes: KdTree) -> None:
    """Fit every box to its points. `rows` has each node's, or is empty if they are in order."""
    for box in range(len(boxes.end) - 1, -1, -1):
        begin, end, right = np.uint64(boxes.begin[box]), np.uint64(boxes.end[box]), boxes.right[box]
        for column in range(points.shape[1] if end else 0):
            low, high = np.inf, -np.inf
            if right:
                low = min(boxes.low[box + 1, column], boxes.low[right, column])
                high = max(boxes.high[box + 1, column], boxes.high[right, column])
            else:
                for node in range(begin, end):
                    value = points[np.uint64(rows[node]) if len(rows) else node, column]
                    low, high = min(low, value), max(high, value)
            boxes.low[box, column], boxes.high[box, column] = low, high
