"""Quick distances with known error, which pick the few pairs worth a float64 distance.

A group of queries measures in its own frame: centred among them and scaled to their spacing. So
offsets, extreme magnitudes and far clusters cost no precision. With q a query in that frame and T
a true distance (squared, if Euclidean), its screened value v obeys

    |v - T| <= relative * T + absolute(q).

If v is the k-th least screened value, every true neighbour's is therefore at most

    limit = growth * v + (1 + growth) * absolute(q),    growth = (1 + relative) / (1 - relative).

docs/graphs.md derives the two terms.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from edgecount.base.arrays import Floats, Indices
from edgecount.graphs.metrics import EUCLIDEAN, GIVEN
from edgecount.graphs.search.kd_tree import KdTree
from edgecount.graphs.search.space import MetricSpace, between, coordinate, row_of
from edgecount.graphs.search.workspace import QueryGroup, Stage
from edgecount.kernels import distance_tiles, simd
from edgecount.kernels.distance_tiles import (
    CLAMP,
    NARROW,
    RUN,
    quantise_row,
    stage_narrow_row,
    stage_row,
)
from edgecount.kernels.jit import inlined, inner, signed
from edgecount.kernels.simd import VECTOR_LANES, floats, load, store

INFINITY = 0x7F800000
"""As float32 bits. Non-negative floats compare as their bits do."""

_ROUNDING = 2.0**-24
_SHARE = 2.0**-16
_QUANTISED_LENGTH = 32_000.0
_UNDERFLOW = 1e-22
_PRODUCT_WIDTHS = range(24, 16_385)


class Errors(NamedTuple):
    growth: float
    slack: float
    """The limit's constant term is this times |q| (squared, if Euclidean)."""
    trusted: float
    """Screened values beyond this may come from clamped coordinates."""
    reach: float
    """In multiples of the rows' spacing, how far from the origin the slack stays small."""
    tolerance: float
    """A list is taken as screened if the slack is within this share of its last value."""


def screens_by_products(space: MetricSpace) -> bool:
    """Whether int16 dot products, at twice the speed of float32, repay their set-up."""
    return space.metric == EUCLIDEAN and space.points.shape[1] in _PRODUCT_WIDTHS


def errors_of(space: MetricSpace, tolerance: float) -> Errors:
    width = 0 if space.metric == GIVEN else space.points.shape[1]
    summing = (width + 64) * _ROUNDING
    if space.metric == EUCLIDEAN:
        relative, absolute = summing + _SHARE, 5 * _ROUNDING**2 / _SHARE
    else:
        relative, absolute = summing, 3 * _ROUNDING * math.sqrt(width)
    if screens_by_products(space):
        quantising = 1.02 * math.sqrt(width) / (2 * _QUANTISED_LENGTH)
        relative += 2 * quantising + 2 * summing
        absolute += 6 * quantising + 8 * summing
    growth = (1 + relative) / (1 - relative)
    trusted = (CLAMP / 10) ** (2 if space.metric == EUCLIDEAN else 1)
    reach = 6.0 if screens_by_products(space) else 1000.0
    return Errors(growth, (1 + growth) * absolute, trusted, reach, tolerance)


@inlined
def sharp_lanes(errors: Errors, group: QueryGroup, vector: int, kth: Any) -> int:
    """The queries whose lists need no exact check, given their k-th screened values."""
    allowed = simd.as_integers(simd.multiply(kth, floats(errors.tolerance)))
    sharp = simd.below(simd.as_integers(load(group.slack, vector * VECTOR_LANES)), allowed)
    return int(sharp & simd.below(simd.as_integers(kth), simd.as_integers(floats(errors.trusted))))


@inlined
def limit_beyond(errors: Errors, group: QueryGroup, vector: int, kth: Any) -> Any:
    """The bits of the limit for a vector of queries, given their k-th screened values."""
    limit = simd.add(
        simd.multiply(kth, floats(errors.growth)), load(group.slack, vector * VECTOR_LANES)
    )
    if errors.tolerance:
        limit = simd.choose(sharp_lanes(errors, group, vector, kth), kth, limit)
    bits = simd.as_integers(limit)
    trusted = simd.below(bits, simd.as_integers(floats(errors.trusted)))
    return simd.choose(trusted, bits, simd.integers(INFINITY))


@inlined
def ranked_lanes(errors: Errors, group: QueryGroup, k: int, vector: int) -> int:
    """The queries whose k screened values lie too far apart for exact ones to tie or swap."""
    lanes, reach = simd.ALL_LANES, simd.integers(0)
    for rank in range(k):
        far = load(group.far, (vector * k + rank) * VECTOR_LANES)
        lanes &= simd.below(reach, far) if rank else lanes
        reach = limit_beyond(errors, group, vector, simd.as_floats(far))
    return int(lanes & simd.below(reach, simd.integers(INFINITY)))


@inner
def close_together(space: MetricSpace, nodes: Indices, reach: float) -> int:
    """How many queries come before a lasting jump, which one frame could not span sharply."""
    if len(nodes) < 4:
        return len(nodes)
    first, last = signed(nodes[0]), len(nodes) - 1
    a = between(space, first, signed(nodes[1]))
    b = between(space, signed(nodes[1]), signed(nodes[2]))
    c = between(space, signed(nodes[2]), signed(nodes[3]))
    far, jump = reach * max(min(a, b), min(max(a, b), c)), 0
    if between(space, first, signed(nodes[last])) > far:
        for i in range(1, len(nodes)):
            jump = jump + 1 if between(space, first, signed(nodes[i])) > far else 0
            if jump == VECTOR_LANES // 2:
                return i + 1 - jump
    return len(nodes) - jump


@inner
def choose_frame(space: MetricSpace, nodes: Indices, origin: Floats) -> float:
    """Set the origin to minus half the median of three queries, and return the scale."""
    probes = signed(nodes[0]), signed(nodes[len(nodes) // 2]), signed(nodes[len(nodes) - 1])
    for column in range(space.points.shape[1]):
        a, b = coordinate(space, probes[0], column), coordinate(space, probes[1], column)
        c = coordinate(space, probes[2], column)
        origin[column] = -0.5 * max(min(a, b), min(max(a, b), c))
    spacing = math.inf
    for node in probes:
        gap = between(space, node, node - 1 if node else space.nodes - 1)
        spacing = min(spacing, gap) if gap > 0 else spacing
    return 1 / min(max(spacing, 1e-307), 1e293) if spacing < math.inf else 1.0


@inlined
def stage_rows(
    space: MetricSpace, group: QueryGroup, stage: Stage, scale: float, rows: Indices
) -> None:
    """Bring 16 rows into the group's frame."""
    if space.metric == GIVEN:
        return
    if space.points.shape[1] > NARROW:
        _stage_long_rows(space, group.origin, stage, scale, rows)
        return
    for slot in range(VECTOR_LANES):
        stage_narrow_row(space.points, rows[slot], group.origin, 2 * scale, stage.coordinates, slot)


@inner
def _stage_long_rows(
    space: MetricSpace, origin: Floats, stage: Stage, scale: float, rows: Indices
) -> None:
    """As int16, each row gets its own unit, so that all keep the same relative precision."""
    for slot in range(VECTOR_LANES):
        row, staged = row_of(space, signed(rows[slot])), stage.coordinates
        if len(space.singles):
            stage.squares[slot] = stage_row(space.singles, row, origin, 2 * scale, staged, slot)
        else:
            stage.squares[slot] = stage_row(space.points, row, origin, 2 * scale, staged, slot)
    for slot in range(VECTOR_LANES if len(stage.pairs) else 0):
        stage.units[slot] = math.sqrt(max(stage.squares[slot], 1e-30)) / _QUANTISED_LENGTH
        quantise_row(
            stage.coordinates, slot, len(origin) // RUN, 1 / stage.units[slot], stage.pairs
        )


@inlined
def adopt_queries(
    space: MetricSpace, errors: Errors, group: QueryGroup, stage: Stage, vector: int
) -> None:
    """Turn the staged rows into a vector of queries, and set their slack."""
    width, first = space.points.shape[1] * (space.metric != GIVEN), vector * VECTOR_LANES
    squares = floats(0.0)
    for column in range(width):
        place = (vector * width + column) * VECTOR_LANES
        _transpose(stage.coordinates, RUN, column, group.coordinates[place:])
        coordinates = load(group.coordinates, place)
        squares = simd.add(squares, simd.multiply(coordinates, coordinates))
    store(group.slack, first, squares)
    for query in range(first, first + VECTOR_LANES):
        size = group.slack[query] if space.metric == EUCLIDEAN else math.sqrt(group.slack[query])
        underflow = _UNDERFLOW if space.metric == EUCLIDEAN else math.sqrt(_UNDERFLOW)
        group.slack[query] = errors.slack * size + underflow if size < errors.trusted else math.inf
    if len(stage.pairs):
        steps = (width + 1) // 2
        for step in range(steps):
            _transpose(
                stage.pairs, RUN // 2, step, group.pairs[(vector * steps + step) * VECTOR_LANES :]
            )
        store(group.squares, first, load(stage.squares, 0))
        store(group.units, first, simd.multiply(load(stage.units, 0), floats(-2.0)))


@inlined
def _transpose(staged: Any, run: int, step: int, lanes: Any) -> None:
    first = step // run * run * VECTOR_LANES + step % run
    for lane in range(VECTOR_LANES):
        lanes[lane] = staged[np.uint64(first + lane * run)]


@inlined
def fill_tile(
    space: MetricSpace, group: QueryGroup, stage: Stage, scale: float, vector: int
) -> bool:
    """Screen a vector of queries against the staged rows. Most tiles hold nothing worth storing."""
    width, first = space.points.shape[1], vector * VECTOR_LANES
    limit = load(group.limit, first)
    if len(stage.pairs):
        steps, squares = (width + 1) // 2, load(group.squares, first)
        products = distance_tiles.tile_of_products(group.pairs, first * steps, stage.pairs, steps)
        tile = distance_tiles.less_products(
            products, load(group.units, first), stage.units, stage.squares
        )
        if not simd.at_most(simd.as_integers(_plus(distance_tiles.least_of(tile), squares)), limit):
            return False
        distance_tiles.store_tile(stage.tile, tile)
        for slot in range(VECTOR_LANES):
            store(
                stage.tile,
                slot * VECTOR_LANES,
                _plus(load(stage.tile, slot * VECTOR_LANES), squares),
            )
        return True
    if space.metric == GIVEN:
        _look_up(space.points, group.nodes[first:], stage.rows, scale, stage.tile)
        return True
    if space.metric == EUCLIDEAN:
        tile = distance_tiles.tile_of_squares(
            group.coordinates, first * width, stage.coordinates, width
        )
    else:
        tile = distance_tiles.tile_of_gaps(
            group.coordinates, first * width, stage.coordinates, width
        )
    if not simd.at_most(simd.as_integers(distance_tiles.least_of(tile)), limit):
        return False
    distance_tiles.store_tile(stage.tile, tile)
    return True


@inlined
def _plus(values: Any, squares: Any) -> Any:
    return simd.larger(simd.add(values, squares), floats(0.0))


@inner
def _look_up(distances: Floats, queries: Indices, rows: Indices, scale: float, tile: Any) -> None:
    for lane in range(VECTOR_LANES):
        given = distances[queries[lane]]
        for slot in range(VECTOR_LANES):
            tile[slot * VECTOR_LANES + lane] = min(abs(given[np.uint32(rows[slot])]) * scale, CLAMP)


@inlined
def stage_box(boxes: KdTree, box: int, group: QueryGroup, stage: Stage, scale: float) -> None:
    if boxes.low.shape[1] <= NARROW:
        stage_narrow_row(boxes.low, box, group.origin, 2 * scale, stage.coordinates, 0)
        stage_narrow_row(boxes.high, box, group.origin, 2 * scale, stage.coordinates, 1)
    else:
        stage_row(boxes.low, box, group.origin, 2 * scale, stage.coordinates, 0)
        stage_row(boxes.high, box, group.origin, 2 * scale, stage.coordinates, 1)


@inlined
def lanes_near_box(space: MetricSpace, group: QueryGroup, stage: Stage, vector: int) -> int:
    """The queries for which the staged box may hold a neighbour."""
    width, total = space.points.shape[1], floats(0.0)
    for column in range(width):
        corner = np.uint64(column + (column & -RUN) * (VECTOR_LANES - 1))
        query = load(group.coordinates, (vector * width + column) * VECTOR_LANES)
        low, high = stage.coordinates[corner], stage.coordinates[corner + np.uint64(RUN)]
        gap = simd.subtract(simd.smaller(simd.larger(query, floats(low)), floats(high)), query)
        if space.metric == EUCLIDEAN:
            total = distance_tiles.plus_square(total, gap)
        else:
            total = simd.add(total, simd.larger(gap, simd.subtract(floats(0.0), gap)))
    return int(simd.at_most(simd.as_integers(total), load(group.limit, vector * VECTOR_LANES)))


@inner
def box_is_beyond(space: MetricSpace, boxes: KdTree, box: int, node: int, ceiling: float) -> bool:
    """The float64 test, for a query that float32 cannot serve."""
    total, unit = 0.0, 1 / max(ceiling, 1e-307)
    for column in range(space.points.shape[1]):
        value = coordinate(space, signed(node), column)
        gap = max(boxes.low[box, column] - value, value - boxes.high[box, column], 0.0) * unit
        total += gap * gap if space.metric == EUCLIDEAN else gap
    rounding = 2.0**-34 if ceiling <= space.horizon else 0.0
    return total > 1 + rounding + (space.points.shape[1] + 8) * 2.0**-51 and ceiling < 1e307
