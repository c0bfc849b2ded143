"""The arrays that a search passes between its kernels."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from edgecount.arrays import Floats, Indices, Longs, Singles
from edgecount.graphs.simd import LANES
from edgecount.graphs.tiles import RUN

Links = NDArray[np.uint8]
FARTHER, TIED, BROKEN = range(3)
"""A neighbour is farther than the one before, tied with it, or one of more ties than the cap."""

FIRST_ROOM = 24
"""A query gathers this many doubts, and twice those that it must keep, before it checks them."""


class Space(NamedTuple):
    points: Floats
    metric: int
    horizon: float
    """Distances below this are rounded before they are compared."""
    cap: int
    """The most neighbours of a node that may tie at one distance."""


class Barred(NamedTuple):
    """Pairs that a search passes over: those with one label, and the edges of earlier trees."""

    label: Indices
    box_label: Indices
    """The label of all the nodes in a box, or -1. It may be empty."""
    start: Longs
    target: Indices
    """Edges from the lower node to the higher, in order. Both arrays may be empty."""


class Found(NamedTuple):
    """Per query, its k nearest nodes in order, and the others that tie with the last."""

    nearest: Indices
    """-1 where there are too few."""
    links: Links
    extra_counts: Indices
    extras: Indices


class Group(NamedTuple):
    """Working space for the queries that walk the boxes together, 16 to a vector."""

    nodes: Indices
    labels: Indices
    origin: Floats
    coordinates: Singles
    pairs: Indices
    """The coordinates as int16. Empty unless the search screens by products."""
    squares: Singles
    units: Singles
    slack: Singles
    limit: Indices
    """The bits of the largest screened distance that could still matter."""
    far: Indices
    near: Indices
    """The k least screened distances so far and their nodes, as [vector, rank, lane]."""


class Stage(NamedTuple):
    """Working space for the 16 rows that a group is looking at."""

    rows: Indices
    coordinates: Singles
    pairs: Indices
    squares: Singles
    units: Singles
    tile: Singles
    keys: Indices
    spilled: Indices
    stack: Longs


class Doubts(NamedTuple):
    """Per query, the candidates outside its k best that the screen cannot rule out."""

    entries: Longs
    """As [place, query]: the screened distance's bits, then the node."""
    counts: Indices
    room: Indices
    ceiling: Floats
    """No neighbour has a larger exact key."""
    blurred: Indices
    """Per vector, the lanes for which float32 has proved too coarse."""
    candidates: Longs
    keys: Floats
    """One query's entries while they are checked."""


def working_space(space: Space, k: int, lanes: int, products: bool) -> tuple[Group, Stage, Doubts]:
    width = -(-space.points.shape[1] // RUN) * RUN
    paired = width // 2 if products else 0
    most_doubts = min(3 * k + 2 * space.cap + FIRST_ROOM, len(space.points) + 1)
    f, i = np.float32, np.int32
    group = _aligned(
        (lanes, i), (lanes, i), (width, np.float64), (lanes * width, f), (lanes * paired, i),
        (lanes, f), (lanes, f), (lanes, f), (lanes, i), (lanes * k, i), (lanes * k, i),
    )  # fmt: skip
    stage = _aligned(
        (LANES, i), (LANES * width, f), (LANES * paired, i), (LANES, f), (LANES, f),
        (LANES * LANES, f), (LANES * LANES, i), (2 * LANES, i), (128, np.int64),
    )  # fmt: skip
    doubts = Doubts(
        entries=np.empty((most_doubts, lanes), np.int64),
        counts=np.empty(lanes, i),
        room=np.empty(lanes, i),
        ceiling=np.empty(lanes),
        blurred=np.empty(lanes // LANES, i),
        candidates=np.empty(most_doubts, np.int64),
        keys=np.empty(most_doubts),
    )
    return Group(*group), Stage(*stage), doubts


def _aligned(*shapes: tuple[int, type[np.generic]]) -> list[Any]:
    """Flat arrays that each begin on a cache line."""
    sizes = [64 * math.ceil(count * np.dtype(kind).itemsize / 64) for count, kind in shapes]
    memory = np.empty(sum(sizes) + 64, np.uint8)
    offset, arrays = -memory.ctypes.data % 64, []
    for size, (count, kind) in zip(sizes, shapes, strict=True):
        arrays.append(np.ndarray(count, kind, memory, offset))
        offset += size
    return arrays
