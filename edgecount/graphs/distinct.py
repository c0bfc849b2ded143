"""Rows collapsed to distinct nodes, numbered by content alone.

Rows are sorted by a hash of their values. Any deterministic step after that depends on content
alone too.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from edgecount.base.arrays import Floats, Indices, Longs, Points, frozen, offsets, read_only
from edgecount.graphs.metrics import DROPPED_BITS, unit_vectors
from edgecount.kernels.hashing import coarse_bits, row_hashes, scramble
from edgecount.kernels.jit import entry, inlined
from edgecount.kernels.memory import prefetch_row
from edgecount.points.options import Distance
from edgecount.work import Work, row_slices

_LANDMARKS = 32
_AHEAD = 24


@dataclass(frozen=True)
class Distinct:
    points: Floats
    """One row per node (unit vectors under cosine), or the distances between the nodes."""
    members: Indices
    """The rows node by node, in rising order within each."""
    counts: Indices

    @cached_property
    def node_of_row(self) -> Indices:
        nodes = np.empty_like(self.members)
        _label_rows(self.members, self.counts, nodes)
        return nodes


@dataclass(frozen=True)
class Merged:
    """Which rows are equal. It copies no points until their order is known."""

    points: Points
    first: Indices
    """A row of each node."""
    members: Indices
    counts: Indices

    def arranged(self, rows: Indices, work: Work) -> Distinct:
        """The nodes in the order of `rows`, which is a rearrangement of `first`."""
        points = np.empty((len(rows), self.points.shape[1]))
        work.map(
            lambda piece: _copy_rows(self.points, rows[piece], points[piece]), row_slices(points)
        )
        return replace(self.numbered(rows), points=read_only(points))

    def numbered(self, rows: Indices) -> Distinct:
        """The same without their points."""
        none = np.empty((0, self.points.shape[1]))
        if len(rows) == len(self.points):
            return Distinct(none, rows, self.counts)
        place, members = np.empty_like(self.members), np.empty_like(self.members)
        place[self.first] = np.arange(len(rows))
        _regroup(self.members, offsets(self.counts), place[rows], members)
        return Distinct(none, members, self.counts[place[rows]])


def collapse(points: Floats, distance: Distance, work: Work) -> Distinct:
    merged = merge_rows(points, distance, work)
    if distance != "given":
        return merged.arranged(merged.first, work.part(1, 1))
    between = merged.points[np.ix_(merged.first, merged.first)]
    return Distinct(read_only(between), merged.members, merged.counts)


def merge_rows(points: Points, distance: Distance, work: Work) -> Merged:
    """Under cosine, rows that point the same way up to rounding are equal."""
    points = frozen(unit_vectors(points) if distance == "cosine" else points)
    rows, dropped = len(points), DROPPED_BITS if distance == "cosine" else 0
    if distance == "given":
        keys = _profiles(points, work)
    else:
        keys = row_hashes(points, work.threads, dropped).view(np.int64)
    row_mask = (1 << rows.bit_length()) - 1
    _tag(keys, row_mask)
    keys.sort()
    first, counts, members = (np.empty(rows, np.int32) for _ in range(3))
    nodes = _number(points, dropped, keys, row_mask, first, counts, members)
    return Merged(
        points, first[:nodes], members, counts if nodes == rows else counts[:nodes].copy()
    )


def _profiles(distances: Floats, work: Work) -> Longs:
    """Hashes of the rows of a distance matrix that ignore the order of its columns.

    The second round tells apart rows that have the same distances, but to different company.
    """
    colours = np.zeros(len(distances), np.int64)
    for part in (work.part(0, 0.5), work.part(0.5, 1)):
        pieces = part.map(lambda own: _refine(distances[own], colours), row_slices(distances))
        colours[:] = np.concatenate(pieces)
    # What still looks alike is nearly always symmetric, so any one row may serve as the landmark.
    for _ in range(_LANDMARKS):
        order = np.argsort(colours)
        alike = (np.diff(colours[order]) == 0) & (distances[order[1:], order[:-1]] > 0)
        if not alike.any():
            break
        landmark = distances[order[alike.argmax()]]
        views = np.column_stack([landmark, colours >> 12])
        colours = row_hashes(views).view(np.int64)
    return colours


def _refine(distances: Floats, colours: Longs) -> Longs:
    refined = np.empty(len(distances), np.int64)
    _hash_multisets(distances, colours, refined)
    return refined


@entry
def _hash_multisets(distances: Floats, colours: Longs, refined: Longs) -> None:
    for row in range(len(distances)):
        total = 0
        for column in range(len(colours)):
            total += scramble(coarse_bits(distances[row, column], 0) ^ colours[column])
        refined[row] = total


@entry
def _tag(keys: Longs, row_mask: int) -> None:
    """Put each row's number in its key's low bits: a plain sort is far quicker than argsort."""
    for row in range(len(keys)):
        keys[row] = keys[row] & ~row_mask | row


@inlined
def _compare(points: Floats, dropped: int, a: int, b: int) -> int:
    for column in range(points.shape[1]):
        left, right = (
            coarse_bits(points[a, column], dropped),
            coarse_bits(points[b, column], dropped),
        )
        if left != right:
            return -1 if left < right else 1
    return 0


@entry
def _number(
    points: Floats,
    dropped: int,
    keys: Longs,
    row_mask: int,
    first: Indices,
    counts: Indices,
    members: Indices,
) -> int:
    """Make nodes from sorted keys. Among rows of one hash, the least and its copies go first."""
    nodes = begin = 0
    while begin < len(keys):
        least, end = keys[begin] & row_mask, begin + 1
        mixed = False
        while end < len(keys) and keys[end] | row_mask == keys[begin] | row_mask:
            order = _compare(points, 0, keys[end] & row_mask, least)
            mixed |= order != 0
            if order < 0:
                least = keys[end] & row_mask
            end += 1
        done = left = begin
        for i in range(begin, end):
            if not mixed or _compare(points, dropped, keys[i] & row_mask, least) == 0:
                members[done], done = keys[i] & row_mask, done + 1
            else:
                keys[left], left = keys[i], left + 1
        for i in range(1, left - begin + 1):
            keys[end - i] = keys[left - i]
        first[nodes], counts[nodes] = least, done - begin
        nodes, begin = nodes + 1, done
    return nodes


@entry
def _copy_rows(points: Floats, rows: Indices, out: Floats) -> None:
    for i in range(len(rows)):
        prefetch_row(points, rows[min(i + _AHEAD, len(rows) - 1)])
        for j in range(np.uint64(points.shape[1])):
            out[np.uint64(i), j] = points[np.uint32(rows[i]), j]


@entry
def _regroup(members: Indices, start: Longs, order: Indices, out: Indices) -> None:
    filled = 0
    for node in order:
        for row in members[start[node] : start[node + 1]]:
            out[filled], filled = row, filled + 1


@entry
def _label_rows(members: Indices, counts: Indices, node_of_row: Indices) -> None:
    end = 0
    for node in range(len(counts)):
        end += counts[node]
        for row in members[end - counts[node] : end]:
            node_of_row[np.uint32(row)] = node
