"""A balanced k-d tree: nested boxes around runs of consecutive nodes."""

from typing import NamedTuple

import numpy as np

from edgecount.arrays import Floats, Indices, Longs
from edgecount.graphs.simd import entry, inlined, inner, prefetch, signed
from edgecount.work import Work

_SAMPLED_ROWS = 24
_CELLS_PER_TASK = 1 << 16
_ID_MASK = (1 << 31) - 1


class Boxes(NamedTuple):
    """Box b holds the nodes `begin[b]:end[b]`. Its children are b + 1 and `right[b]`."""

    begin: Indices
    end: Indices
    right: Indices
    """0 for a leaf."""
    axis: Indices
    """The column that separates the children."""
    low: Floats
    high: Floats

    @classmethod
    def blank(cls, count: int, width: int) -> "Boxes":
        begin, end, right, axis = np.zeros((4, count), np.int32)
        return cls(begin, end, right, axis, np.empty((count, width)), np.empty((count, width)))

    @classmethod
    def single(cls, nodes: int) -> "Boxes":
        """One box with no walls, which leaves a search nothing to skip."""
        boxes = cls.blank(1, 0)
        boxes.end[0] = nodes
        return boxes


def split_in_halves(points: Floats, rows: Indices, leaf: int, work: Work) -> tuple[Indices, Boxes]:
    """The rows in the tree's order, and boxes that `enclose` has yet to measure.

    Each cut is at the median of the widest column, moved so that all leaves but the last are full.
    No step looks at a row's number, so the outcome depends only on the sequence of points.
    """
    boxes = Boxes.blank(2 * -(-len(rows) // leaf) - 1, points.shape[1])
    boxes.end[0] = len(rows)
    keys = rows.astype(np.int64)
    subtrees = [(0, len(boxes.end))]
    while _is_large(subtrees[0], leaf, points) and len(subtrees) < 8 * work.threads:
        work.part(0, 0).map(lambda s: _split(points, keys, boxes, leaf, s[0], s[0] + 1), subtrees)
        subtrees = [child for subtree in subtrees for child in _children(boxes, *subtree)]
    work.map(lambda subtree: _split(points, keys, boxes, leaf, *subtree), subtrees)
    keys &= _ID_MASK
    return keys.astype(np.int32), boxes


def _is_large(subtree: tuple[int, int], leaf: int, points: Floats) -> bool:
    leaves = (subtree[1] - subtree[0]) // 2
    return leaves > 4 and leaves * leaf * points.shape[1] > _CELLS_PER_TASK


def _children(boxes: Boxes, root: int, end: int) -> list[tuple[int, int]]:
    return [(root + 1, int(boxes.right[root])), (int(boxes.right[root]), end)]


@entry
def _split(points: Floats, keys: Longs, boxes: Boxes, leaf: int, first: int, last: int) -> None:
    """Split the boxes `first:last`. Parents come before their children."""
    for box in range(first, last):
        begin, end = signed(boxes.begin[box]), signed(boxes.end[box])
        left_leaves = (end - begin + leaf - 1) // leaf // 2
        if left_leaves == 0:
            continue
        middle, right = begin + left_leaves * leaf, box + 2 * left_leaves
        axis = _widest(points, keys[begin:end], boxes.low[box], boxes.high[box])
        _write_keys(points, keys[begin:end], axis)
        _select(keys, begin, middle, end)
        boxes.axis[box], boxes.right[box] = axis, right
        boxes.begin[box + 1], boxes.end[box + 1] = begin, middle
        boxes.begin[right], boxes.end[right] = middle, end


@inlined
def _widest(points: Floats, keys: Longs, low: Floats, high: Floats) -> int:
    for column in range(len(low)):
        low[column], high[column] = np.inf, -np.inf
    for i in range(0, len(keys), 1 + len(keys) // _SAMPLED_ROWS):
        _widen(low, high, points[keys[i] & _ID_MASK], points[keys[i] & _ID_MASK])
    widest = 0
    for column in range(len(low)):
        if high[column] - low[column] > high[widest] - low[widest]:
            widest = column
    return widest


@inlined
def _widen(low: Floats, high: Floats, other_low: Floats, other_high: Floats) -> None:
    for column in range(len(low)):
        low[column] = min(low[column], other_low[column])
        high[column] = max(high[column], other_high[column])


@inlined
def _write_keys(points: Floats, keys: Longs, axis: int) -> None:
    """Integers that sort as the coordinates do, with the row's number in the low bits."""
    origin = points[keys[len(keys) // 2] & _ID_MASK, axis]
    for i in range(len(keys)):
        if i + 32 < len(keys) and len(keys) > 4096:
            prefetch(points, (keys[i + 32] & _ID_MASK) * points.shape[1] + axis)
        point = keys[i] & _ID_MASK
        bits = np.float64(points[np.uint64(point), np.uint64(axis)] - origin + 0.0).view(np.int64)
        keys[i] = (bits ^ ((bits >> 63) & (2**63 - 1))) & ~_ID_MASK | point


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
def enclose(points: Floats, boxes: Boxes) -> None:
    """Fit every box to its points."""
    for box in range(len(boxes.end) - 1, -1, -1):
        low, high, right = boxes.low[box], boxes.high[box], boxes.right[box]
        for column in range(len(low)):
            low[column], high[column] = np.inf, -np.inf
        if right:
            _widen(low, high, boxes.low[box + 1], boxes.high[box + 1])
            _widen(low, high, boxes.low[right], boxes.high[right])
        else:
            for node in range(boxes.begin[box], boxes.end[box]):
                _widen(low, high, points[node], points[node])
