"""Cells of a few hundred nearby rows, by k-means.

The quick way splits the rows into a few parts, and each part again. Where clusters overlap in many
dimensions, its first cuts scatter them, so the careful way trains all the centres at once.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from edgecount.base.arrays import Floats, Indices, Longs, Points, Singles, offsets
from edgecount.kernels.blas import one_blas_thread
from edgecount.kernels.jit import compiled, entry
from edgecount.kernels.memory import prefetch_row
from edgecount.work import Work, row_slices, spans

_LEAST_CELL_ROWS, _LEAST_QUICK_ROWS = 256, 384
_MOST_PARTS = 64
_TRAINING_ROWS_PER_PART = 48
_TRAINING_ROUNDS = 4
_LOPSIDED = 0.8
_FARTHEST = 1e12
_AHEAD = 6
_ROUTED_AT_ONCE, _TRAINED_AT_ONCE = 1024, 4096


class Router(NamedTuple):
    """HNSW's M and ef. A row that is sent to the wrong cell loses most of its neighbours."""

    links: int = 48
    effort: int = 12
    exact_size: int = 0
    """Up to so many centres times columns, comparing a row with every centre is quicker."""


class Cells(NamedTuple):
    rows: Indices
    """Cell by cell, and within a cell from its centre outwards."""
    start: Longs
    centres: Floats
    low: Floats
    high: Floats
    """The corners of each cell's box."""
    radii: Floats
    """For each of `rows`, the distance to its cell's centre."""


@one_blas_thread()
def find_cells(points: Points, rows: Indices, work: Work, router: Router | None) -> Cells:
    """`rows` are in hash order, so their first few are a sample that depends on content alone.

    With no `router`, this takes the quick way.
    """
    part = work.part(0, 0.9)
    parts = (
        _routed(points, rows, router, part) if router else _split_until_small(points, rows, part)
    )
    start = offsets(np.array(list(map(len, parts))))
    centres, low, high = np.zeros((3, len(parts), points.shape[1]))
    cells = Cells(np.empty_like(rows), start, centres, low, high, np.empty(len(rows)))

    def fill(span: tuple[int, int]) -> None:
        for cell in range(*span):
            own = slice(start[cell], start[cell + 1])
            _measure(points, parts[cell], centres[cell], low[cell], high[cell], cells.radii[own])
            outwards = np.argsort(cells.radii[own])
            cells.rows[own], cells.radii[own] = parts[cell][outwards], cells.radii[own][outwards]

    work.part(0.9, 1).map(fill, spans(len(parts), _MOST_PARTS))
    return cells


def _split_until_small(points: Points, rows: Indices, work: Work) -> list[Indices]:
    size = max(_LEAST_QUICK_ROWS, math.isqrt(len(rows)) // 4)

    def cells_of(part: Indices, inner: Work) -> list[Indices]:
        if len(part) <= 2 * size:
            return [part]
        levels = math.ceil(math.log(len(part) / size, _MOST_PARTS))
        count = math.ceil((len(part) / size) ** (1 / levels))
        parts = _split(points, part, count, inner.part(0, 0.5))
        nested = inner.part(0.5, 1).map(lambda one: cells_of(one, Work()), parts)
        return [cell for cells in nested for cell in cells]

    return cells_of(rows, work)


def _routed(points: Points, rows: Indices, router: Router, work: Work) -> list[Indices]:
    """All centres are trained together, and then each row is sent to the nearest."""
    count = -(-len(rows) // max(_LEAST_CELL_ROWS, math.isqrt(len(rows)) // 2))
    frame = _Frame.around(points[rows[:255]])
    centres = _k_means(points, rows, frame, count, work.part(0, 0.4))
    few = centres.size <= router.exact_size
    nearest = partial(_nearest, centres=centres) if few else _indexed(centres, router)
    pieces = [rows[slice(*span)] for span in spans(len(rows), _ROUTED_AT_ONCE)]
    owners = work.part(0.4, 1).map(lambda piece: nearest(frame.convert(points, piece)), pieces)
    return _grouped(rows, np.concatenate(owners))


def _indexed(centres: Singles, router: Router) -> Callable[[Singles], Indices]:
    """The HNSW index is built on one thread, which makes it repeatable. Queries repeat on any."""
    import hnswlib

    index = hnswlib.Index("l2", centres.shape[1])
    index.init_index(len(centres), M=router.links, ef_construction=128, random_seed=0)
    index.add_items(centres, num_threads=1)
    index.set_ef(router.effort)
    return lambda points: index.knn_query(points, num_threads=1)[0][:, 0].astype(np.int32)


def _split(points: Points, rows: Indices, count: int, work: Work) -> list[Indices]:
    frame = _Frame.around(points[rows[:15]])
    centres = _k_means(points, rows, frame, count, Work())
    pieces = [rows[own] for own in row_slices(points, len(rows))]
    owners = work.map(lambda piece: _nearest(frame.convert(points, piece), centres), pieces)
    parts = _grouped(rows, np.concatenate(owners))
    if max(map(len, parts)) <= _LOPSIDED * len(rows):
        return parts
    # Peeling off a few rows at a time would take quadratic time.
    along = np.concatenate([frame.convert(points, piece) @ centres[0] for piece in pieces])
    return _grouped(rows, np.argsort(np.argsort(along, stable=True)) * 2 // len(rows))


def _k_means(points: Points, rows: Indices, frame: "_Frame", count: int, work: Work) -> Singles:
    """From the first rows. Centres that attract few others are dropped."""
    centres = frame.convert(points, rows[:count])
    others = frame.convert(
        points, rows[min(count, len(rows) - 1) : count * _TRAINING_ROWS_PER_PART]
    )
    pieces = [others[slice(*span)] for span in spans(len(others), _TRAINED_AT_ONCE)]
    for done in range(_TRAINING_ROUNDS):
        part = work.part(done / _TRAINING_ROUNDS, (done + 1) / _TRAINING_ROUNDS)
        owner = np.concatenate(part.map(partial(_nearest, centres=centres), pieces))
        sizes = np.empty(len(centres), np.int32)
        centres = centres[: _move_centres(others, owner, len(others) / count / 8, centres, sizes)]
    return centres


def _nearest(points: Singles, centres: Singles) -> Indices:
    owner, best = np.empty(len(points), np.int32), np.empty(len(points), np.float32)
    _pick_best(centres @ points.T, centres, owner, best)
    return owner


@entry
def _pick_best(products: Singles, centres: Singles, owner: Indices, best: Singles) -> None:
    """For each point, the centre with the largest product less half its squared length."""
    for i in range(len(best)):
        owner[i], best[i] = 0, -np.inf
    for centre in range(len(products)):
        own, half, number = products[centre], np.float32(0), np.int32(centre)
        for value in centres[centre]:
            half += value * value * np.float32(0.5)
        for i in range(len(best)):
            score, before = own[i] - half, best[i]
            owner[i] = max(owner[i], np.int32(number * (score > before)))
            best[i] = max(before, score)


def _grouped(rows: Indices, owner: Indices | Longs) -> list[Indices]:
    order = np.argsort(owner.astype(np.min_scalar_type(owner.max())), stable=True)
    parts = np.split(rows[order], np.cumsum(np.bincount(owner)))
    return [part for part in parts if len(part)]


@dataclass(frozen=True)
class _Frame:
    """For float32, rows must be centred and of moderate size."""

    half_origin: Floats
    half_unit: float

    @classmethod
    def around(cls, rows: Floats) -> "_Frame":
        halves = rows.astype(np.float64) / 2
        origin = np.sort(halves, axis=0)[len(rows) // 2]
        spread = np.sort(np.abs(halves - origin).max(axis=1))[len(rows) // 2]
        return cls(origin, max(float(spread), 1e-300))

    def convert(self, points: Points, rows: Indices) -> Singles:
        moved = np.empty((len(rows), points.shape[1]), np.float32)
        _move(points, rows, self.half_origin, 1 / self.half_unit, moved)
        return moved


@entry
def _move(points: Points, rows: Indices, half_origin: Floats, factor: float, out: Singles) -> None:
    for i in range(len(rows)):
        prefetch_row(points, rows[min(i + _AHEAD, len(rows) - 1)])
        row, moved = points[rows[i]], out[i]
        for j in range(len(row)):
            moved[j] = min(max((row[j] / 2 - half_origin[j]) * factor, -_FARTHEST), _FARTHEST)


@compiled(fastmath={"reassoc"}, _nrt=False)
def _measure(
    points: Points, rows: Indices, centre: Floats, low: Floats, high: Floats, radii: Floats
) -> None:
    for j in range(len(centre)):
        low[j], high[j] = np.inf, -np.inf
    for i in range(len(rows)):
        prefetch_row(points, rows[min(i + _AHEAD, len(rows) - 1)])
        own = points[rows[i]]
        for j in range(len(centre)):
            centre[j] += own[j] * (1 / len(rows))
            low[j], high[j] = min(low[j], own[j]), max(high[j], own[j])
    for i, row in enumerate(rows):
        own, squares = points[row], 0.0
        for j in range(len(centre)):
            squares += (own[j] - centre[j]) ** 2
        radii[i] = math.sqrt(squares)


@entry
def _move_centres(
    points: Singles, owner: Indices, least: float, centres: Singles, sizes: Indices
) -> int:
    """To the means of their rows. Those with at least so many come first, and are counted."""
    for centre in range(len(centres)):
        sizes[centre] = 0
        for j in range(centres.shape[1]):
            centres[centre, j] = 0
    for i in range(len(points)):
        row, total = points[i], centres[owner[i]]
        sizes[owner[i]] += 1
        for j in range(len(row)):
            total[j] += row[j]
    kept = 0
    for centre in range(len(centres)):
        if sizes[centre] >= least:
            for j in range(centres.shape[1]):
                centres[kept, j] = centres[centre, j] / sizes[centre]
            kept += 1
    return kept
