"""Each node's nearest nodes in order, with every tie at the end of its list."""

from typing import NamedTuple

import numpy as np

from edgecount.base.arrays import Indices, Longs, offsets
from edgecount.graphs.search.workspace import TIED, Answers, Links
from edgecount.kernels.jit import inlined


class NeighbourLists(NamedTuple):
    nearest: Indices
    links: Links
    extra_start: Longs
    extras: Indices
    """What ties with the last of `nearest[u]` is `extras[extra_start[u]:extra_start[u + 1]]`.

    If nothing ties anywhere, all but `nearest` are empty.
    """

    @classmethod
    def of(cls, found: Answers) -> "NeighbourLists":
        if len(found.extras) == 0 and not found.links.any():
            return cls(
                found.nearest, np.empty((0, 0), np.uint8), np.empty(0, np.int64), found.extras
            )
        return cls(found.nearest, found.links, offsets(found.extra_counts), found.extras)


@inlined
def length_of(lists: NeighbourLists, node: int) -> int:
    extras = lists.extra_start[node + 1] - lists.extra_start[node] if len(lists.links) else 0
    return int(lists.nearest.shape[1] + extras)


@inlined
def neighbour_at(lists: NeighbourLists, node: int, rank: int) -> int:
    beyond = rank - lists.nearest.shape[1]
    if beyond < 0:
        return int(lists.nearest[np.uint64(node), np.uint64(rank)])
    return int(lists.extras[lists.extra_start[node] + beyond])


@inlined
def link_at(lists: NeighbourLists, node: int, rank: int) -> int:
    if len(lists.links) == 0:
        return 0
    return int(lists.links[node, rank]) if rank < lists.nearest.shape[1] else TIED


@inlined
def end_of_ties(lists: NeighbourLists, node: int, rank: int) -> int:
    """The first rank after `rank` that does not tie with it."""
    end, length = rank + 1, length_of(lists, node)
    while end < length and link_at(lists, node, end) == TIED:
        end += 1
    return end
