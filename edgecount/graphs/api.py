"""Graphs for their own sake, in the caller's row numbers."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from edgecount.base.arrays import Floats, Indices, Longs, offsets
from edgecount.base.errors import InvalidInput
from edgecount.base.options import Options
from edgecount.graphs.algorithms.neighbours import check_k
from edgecount.graphs.algorithms.spanning_trees import grow_trees
from edgecount.graphs.distinct import Distinct
from edgecount.graphs.graph import Engine, Search
from edgecount.graphs.metrics import METRIC_CODES, in_units_of, separation, separations
from edgecount.graphs.search.engines import search_all
from edgecount.kernels.jit import entry, inlined, signed
from edgecount.kernels.simd import prefetch
from edgecount.points.options import SearchMetric
from edgecount.tables.convert import as_matrix
from edgecount.work import Progress, Work, row_slices


@dataclass(frozen=True)
class NearestRows:
    indices: Indices
    """N x k: each row's nearest other rows, nearest first."""
    distances: Floats
    search: Search


@dataclass(frozen=True)
class SpanningEdges:
    edges: Indices
    """One pair of rows per edge, the lower first. The edges are in no special order."""
    distances: Floats
    search: Search


class _Choices(Options):
    metric: SearchMetric
    engine: Engine


def knn_graph(
    points: ArrayLike,
    k: int,
    *,
    metric: SearchMetric = "euclidean",
    engine: Engine = "exact",
    threads: int | None = None,
    progress: Progress | None = None,
) -> NearestRows:
    """The k nearest other rows of every row. A hash chooses between rows at equal distance.

    >>> knn_graph([[0.0], [1.0], [3.0]], 1).indices.tolist()
    [[1], [0], [1]]
    """
    matrix, work = _checked(points, k, metric, engine), Work.start(threads, progress)
    check_k(k, len(matrix))
    engine = _engine_for(matrix, engine)
    searched = search_all(matrix, int(k), metric, engine, work.part(0, 0.9), False)
    distinct, lists = searched.distinct, searched.lists
    indices, lengths = np.empty((len(matrix), k), np.int32), np.empty((len(matrix), k))
    source = distinct.points, METRIC_CODES[metric], lists.nearest, *_members(distinct)
    work.part(0.9, 1).map(
        lambda own: _spell_out(*source, indices, lengths, own.start, own.stop),
        row_slices(indices, len(distinct.counts)),
    )
    return NearestRows(indices, in_units_of(metric, lengths), searched.search)


def mst_graph(
    points: ArrayLike,
    k: int = 1,
    *,
    metric: SearchMetric = "euclidean",
    engine: Engine = "exact",
    threads: int | None = None,
    progress: Progress | None = None,
) -> SpanningEdges:
    """A minimum spanning tree of N - 1 edges, or k successive trees that share no edge.

    The trees span the distinct rows. Each further copy of a row hangs on the first by one edge.

    >>> float(mst_graph([[0.0], [1.0], [3.0]]).distances.sum())
    3.0
    """
    matrix, work = _checked(points, k, metric, engine), Work.start(threads, progress)
    engine = _engine_for(matrix, engine)
    distinct, codes, search = grow_trees(matrix, int(k), metric, engine, work.part(0, 0.95), False)
    start, rows = _members(distinct)
    count = len(codes) + len(rows) - len(distinct.counts)
    edges, lengths = np.empty((count, 2), np.int32), np.zeros(count)
    source = distinct.points, METRIC_CODES[metric], start, rows, codes
    work.part(0.95, 1).map(
        lambda own: _name_edges(*source, edges, lengths, own.start, own.stop),
        row_slices(edges, len(codes)),
    )
    _hang_copies(start, rows, edges[len(codes) :])
    return SpanningEdges(edges, in_units_of(metric, lengths), Search(search.engine, search.recall))


def _checked(points: ArrayLike, k: Any, metric: SearchMetric, engine: Engine) -> Floats:
    _Choices.parse({"metric": metric, "engine": engine})
    if isinstance(k, bool) or not isinstance(k, int | np.integer):
        raise InvalidInput("k must be a whole number")
    matrix = as_matrix(points, "points")
    if len(matrix) == 0:
        raise InvalidInput("points has no rows")
    return np.ascontiguousarray(matrix, dtype=np.float64)


def _engine_for(matrix: Floats, engine: Engine) -> Engine:
    """A graph for its own sake needs a high recall, so `auto` is exact up to about five seconds."""
    rows, width = matrix.shape
    if engine != "auto":
        return engine
    return "hnsw" if width > 12 and rows >= 50_000 and rows**2 * (width + 16) > 2e12 else "exact"


def _members(distinct: Distinct) -> tuple[Longs, Indices]:
    """The rows of node u are `rows[start[u]:start[u + 1]]`. Without copies, `start` is empty."""
    copies = len(distinct.counts) < len(distinct.members)
    return offsets(distinct.counts) if copies else np.empty(0, np.int64), distinct.members


@inlined
def _first_row(start: Longs, rows: Indices, node: int) -> int:
    return signed(np.uint32(rows[np.uint64(start[node] if len(start) else node)]))


@entry
def _spell_out(
    points: Floats,
    metric: int,
    nearest: Indices,
    start: Longs,
    rows: Indices,
    indices: Indices,
    lengths: Floats,
    begin: int,
    end: int,
) -> None:
    """Turn lists of nodes into lists of rows. A row's own copies come first."""
    k = indices.shape[1]
    for node in range(begin, end):
        ahead = _first_row(start, rows, min(node + 12, end - 1)) * k  # answers land all over memory
        for rank in range(0, k + 7, 8):
            prefetch(lengths, ahead + min(rank, k - 1))
            prefetch(indices, ahead + min(rank, k - 1))
        if len(start) == 0:
            row = _first_row(start, rows, node)
            for other in nearest[min(node + 4, end - 1)]:
                prefetch(points, other * points.shape[1])
                prefetch(rows, other)
            for rank in range(k):
                indices[row, rank] = rows[np.uint32(nearest[node, rank])]
            separations(points, metric, node, nearest[node], lengths[row])
            continue
        for row in rows[start[node] : start[node + 1]]:
            filled, rank = 0, -1
            while filled < k:
                other = node if rank < 0 else signed(nearest[node, rank])
                length = separation(points, metric, node, other) if rank >= 0 else 0.0
                for member in rows[start[other] : min(start[other + 1], start[other] + k + 1)]:
                    if member != row and filled < k:
                        indices[row, filled], lengths[row, filled] = member, length
                        filled += 1
                rank += 1


@entry
def _name_edges(
    points: Floats,
    metric: int,
    start: Longs,
    rows: Indices,
    codes: Longs,
    edges: Indices,
    lengths: Floats,
    begin: int,
    end: int,
) -> None:
    for edge in range(begin, end):
        u, v = codes[edge] >> 32, codes[edge] & 0xFFFFFFFF
        a, b = _first_row(start, rows, u), _first_row(start, rows, v)
        edges[edge, 0], edges[edge, 1] = min(a, b), max(a, b)
        lengths[edge] = separation(points, metric, u, v)


@entry
def _hang_copies(start: Longs, rows: Indices, edges: Indices) -> None:
    edge = 0
    for node in range(len(start) - 1):
        for place in range(start[node] + 1, start[node + 1]):
            edges[edge, 0], edges[edge, 1] = rows[start[node]], rows[place]
            edge += 1
