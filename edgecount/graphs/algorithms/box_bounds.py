"""Rule out whole boxes of nodes that lie too far inside their component to hold its best edge."""

import math

import numpy as np

from edgecount.base.arrays import Floats, Indices, Longs
from edgecount.graphs.algorithms.boruvka_rounds import is_allowed
from edgecount.graphs.metrics import EUCLIDEAN
from edgecount.graphs.search.exact_recheck import edge_key
from edgecount.graphs.search.kd_tree import KdTree
from edgecount.graphs.search.space import MetricSpace
from edgecount.graphs.search.workspace import Barred
from edgecount.kernels.jit import entry, inlined, signed

_WORTH_BOUNDING = 8
"""Fewer nodes of a box are as quickly searched from."""
_ROUNDED_DOWN = 1 - 2.0**-30


@entry
def label_boxes(boxes: KdTree, label: Indices, box_label: Indices) -> None:
    for box in range(len(box_label) - 1, -1, -1):
        first, mixed = label[boxes.begin[box]], False
        if boxes.right[box]:
            mixed = box_label[box + 1] != first or box_label[boxes.right[box]] != first
        else:
            for other in label[boxes.begin[box] : boxes.end[box]]:
                mixed |= other != first
        box_label[box] = -1 if mixed else first


@entry
def raise_bounds(
    space: MetricSpace,
    boxes: KdTree,
    roots: Indices,
    barred: Barred,
    nodes: Indices,
    bounds: Floats,
    best: Floats,
    ceilings: Floats,
    stack: Longs,
) -> None:
    """Raise the lower `bounds` of `nodes`, which are in order, to their box's distance from others.

    `ceilings` begin as `best`. Where that is infinite, they fall to short edges found on the way.
    """
    first = 0
    for box in range(len(boxes.end)):
        while first < len(nodes) and nodes[first] < boxes.begin[box]:
            first += 1
        if first + _WORTH_BOUNDING > len(nodes):
            return
        if barred.box_label[box] < 0 or nodes[first + _WORTH_BOUNDING - 1] >= boxes.end[box]:
            continue
        component = barred.box_label[box]
        gap, leaf = _gap_to_others(
            space.metric, boxes, roots, barred, box, ceilings[component], stack
        )
        if leaf >= 0 and not boxes.right[box] and best[component] == math.inf:
            ceilings[component] = min(
                ceilings[component], _short_edge(space, boxes, barred, box, leaf)
            )
        if leaf < 0 or not boxes.right[box]:
            while first < len(nodes) and nodes[first] < boxes.end[box]:
                bounds[nodes[first]] = max(bounds[nodes[first]], gap)
                first += 1


@inlined
def _gap_to_others(
    metric: int,
    boxes: KdTree,
    roots: Indices,
    barred: Barred,
    own: int,
    ceiling: float,
    stack: Longs,
) -> tuple[float, int]:
    """A lower bound, and the nearest foreign leaf within the ceiling, or -1.

    For a box with children, any such leaf will do, and the bound is then void.
    """
    least, nearest = math.inf, -1
    for root in roots:
        stack[0], depth = root, 1
        while depth:
            depth -= 1
            box = stack[depth]
            if barred.box_label[box] == barred.box_label[own]:
                continue
            gap, right = _gap(boxes, metric, own, box), boxes.right[box]
            if gap >= least:
                continue
            if gap > ceiling:
                least = gap
            elif right:
                left_first = boxes.low[own, boxes.axis[box]] < boxes.low[right, boxes.axis[box]]
                stack[depth + left_first], stack[depth + 1 - left_first] = box + 1, right
                depth += 2
            elif boxes.right[own] or gap == 0:
                return 0.0, box
            else:
                least, nearest = gap, box
    return least, nearest


@inlined
def _short_edge(space: MetricSpace, boxes: KdTree, barred: Barred, own: int, other: int) -> float:
    """The key of an edge between two leaves: from one node to its nearest, and back."""
    node, least = signed(boxes.begin[own]), math.inf
    for box in (other, own):
        source, least = node, math.inf
        for target in range(signed(boxes.begin[box]), signed(boxes.end[box])):
            key = edge_key(space, source, target)
            if key < least and is_allowed(barred, source, target):
                node, least = target, key
        if least == math.inf:
            break
    return least


@inlined
def _gap(boxes: KdTree, metric: int, first: int, second: int) -> float:
    """No edge between the two boxes has a smaller key, however its length was rounded."""
    a, b, total = np.uint64(first), np.uint64(second), 0.0
    for column in range(boxes.low.shape[1]):
        gap = max(boxes.low[a, column] - boxes.high[b, column], 0.0)
        gap = max(boxes.low[b, column] - boxes.high[a, column], gap)
        total += gap * gap if metric == EUCLIDEAN else gap
    total = min(total, 1e300) if total > 1e-280 else 0.0
    return (math.sqrt(total) if metric == EUCLIDEAN else total) * _ROUNDED_DOWN
