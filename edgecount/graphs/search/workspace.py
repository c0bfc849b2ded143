"""The arrays that a search passes between its kernels."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from edgecount.base.arrays import Floats, Indices, Longs, Singles
from edgecount.graphs.search.space import MetricSpace
from edgecount.kernels.distance_tiles import RUN
from edgecount.kernels.memory import aligned
from edgecount.kernels.simd import VECTOR_LANES

Links = NDArray[np.uint8]
FARTHER, TIED, BROKEN = range(3)
"""A neighbour is farther than the one before, tied with it, or one of more ties than the cap."""

FIRST_ROOM = 24
"""A query gathers this many doubts, beyond a multiple of those it must keep, between checks."""

DEEPEST_TREE = 512


class Barred(NamedTuple):
    """Pairs that a search passes over: those with one label, and the edges of earlier trees."""

    label: Indices
    box_label: Indices
    """The label of all the nodes in a box, or -1. It may be empty."""
    start: Longs
    target: Indices
    """Edges from the lower node to the higher, in order. Both arrays may be empty."""


class Answers(NamedTuple):
    """Per query, its k nearest nodes in order, and the others that tie with the last."""

    nearest: Indices
    """-1 where there are too few."""
    links: Links
    extra_counts: Indices
    extras: Indices


class QueryGroup(NamedTuple):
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
    cutoff: Longs
    """Nor, at the ceiling, a larger hash. It is set once the ties there have passed the cap."""
    blurred: Indices
    """Per vector, the lanes for which float32 has proved too coarse."""
    candidates: Longs
    keys: Floats
    """One query's entries while they are checked."""


def working_space(
    space: MetricSpace, k: int, lanes: int, products: bool
) -> tuple[QueryGroup, Stage, Doubts]:
    width = -(-space.points.shape[1] // RUN) * RUN
    paired = width // 2 if products else 0
    most_doubts = min(3 * k + 2 * space.cap + FIRST_ROOM, space.nodes + 1)
    ints, singles = np.dtype(np.int32), np.dtype(np.float32)
    group = QueryGroup(
        **aligned(
            ints,
            nodes=lanes,
            labels=lanes,
            pairs=lanes * paired,
            limit=lanes,
            far=lanes * k,
            near=lanes * k,
        ),
        **aligned(singles, coordinates=lanes * width, squares=lanes, units=lanes, slack=lanes),
        origin=np.zeros(width),
    )
    stage = Stage(
        **aligned(
            ints,
            rows=VECTOR_LANES,
            pairs=VECTOR_LANES * paired,
            keys=VECTOR_LANES**2,
            spilled=2 * VECTOR_LANES,
        ),
        **aligned(
            singles,
            coordinates=VECTOR_LANES * width,
            squares=VECTOR_LANES,
            units=VECTOR_LANES,
            tile=VECTOR_LANES**2,
        ),
        stack=np.empty(DEEPEST_TREE, np.int64),
    )
    doubts = Doubts(
        entries=np.empty((most_doubts, lanes), np.int64),
        counts=np.empty(lanes, ints),
        room=np.empty(lanes, ints),
        ceiling=np.empty(lanes),
        cutoff=np.empty(lanes, np.int64),
        blurred=np.empty(lanes // VECTOR_LANES, ints),
        candidates=np.empty(most_doubts, np.int64),
        keys=np.empty(most_doubts),
    )
    return group, stage, doubts
