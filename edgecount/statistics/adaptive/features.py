"""Label-free numbers per distinct row, whose means the adaptive test compares.

Any function of the pooled rows would keep the test exact, so they are fitted on a few rows
and the results are rounded to small whole numbers. Sums of those are exact in any order.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import accumulate
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from edgecount.base.arrays import Floats, Indices, Longs, Points, frozen, ratio, read_only
from edgecount.calibration.column_sums import LARGEST_ENTRY
from edgecount.graphs.metrics import METRIC_CODES, separation, unit_vectors
from edgecount.kernels.jit import compiled, entry, inlined, kernel, signed
from edgecount.kernels.memory import prefetch_row
from edgecount.points.options import Distance
from edgecount.statistics.adaptive.feature_fit import (
    FeatureFit,
    embed,
    fit_features,
    polynomials,
    sample_of,
)
from edgecount.work import Work, spans

Shorts = NDArray[np.int16]

STEPS = 64
"""Whole numbers per standard deviation."""
_CELLS_PER_TASK, _MOST_STORED_CELLS = 1 << 19, 1 << 27
_AHEAD, _CELL_AHEAD = 4, 400
"""In nodes. A node's neighbours are mostly numbered within a few hundred of it."""


class FeatureColumns(NamedTuple):
    """Where each kind of feature is in the table."""

    in_degree: slice
    spacing: slice
    clumping: slice
    radius: slice
    linear: slice
    quadratic: slice
    shape: slice
    products: slice
    pairs: slice


@dataclass(frozen=True)
class Unstored:
    """A table too large to keep. Its rows are worked out again whenever they are asked for."""

    shape: tuple[int, int]
    fill: Callable[[Shorts, slice], None]

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, nodes: slice) -> Shorts:
        rows = np.empty((len(range(len(self))[nodes]), self.shape[1]), np.int16)
        self.fill(rows, nodes)
        return rows


class Features(NamedTuple):
    table: "Shorts | Unstored"
    """One row per node."""
    layout: FeatureColumns
    linear_weights: Floats
    """How much each linear column counts in the distance between means."""
    points: Points
    """What the linear columns were made of."""
    point_of_node: Indices


def features_of(
    points: Points, distance: Distance, rows: Indices, nearest: Indices, k: int, work: Work
) -> Features:
    """`rows` holds one row of each node, and `nearest` each node's nearest other nodes."""
    points = frozen(unit_vectors(points) if distance == "cosine" else points)
    local = _local_features(points, METRIC_CODES[distance], rows, nearest, k, work)
    weights = np.ones(points.shape[1])
    if distance == "given":
        points = read_only(embed(points, rows))
        rows, weights = (
            np.arange(len(rows), dtype=np.int32),
            ratio(points.var(axis=0), points.var()).round(6),
        )
    fit = fit_features(points, rows)
    columns, directions = points.shape[1], fit.directions.shape[0]
    # A column of few values, such as an indicator, lacks the higher polynomials.
    higher = columns + np.flatnonzero(fit.recurrence[:, 2])
    squares, products = np.count_nonzero(higher < 2 * columns), directions * (directions + 1) // 2
    sizes = [1, 1, 1, 1, columns, squares, len(higher) - squares, products, len(fit.pairs)]
    bounds = list(accumulate(map(int, sizes), initial=0))

    def fill(out: Shorts, nodes: slice) -> None:
        own = np.ascontiguousarray(rows[nodes]), np.ascontiguousarray(local[nodes])
        room = np.empty((4, columns)), np.empty(directions), np.empty(bounds[-1])
        _fill(out, points, *own, fit, higher, *room)

    table: Shorts | Unstored = Unstored((len(rows), bounds[-1]), fill)
    if len(rows) * bounds[-1] <= _MOST_STORED_CELLS:
        table = stored = np.empty(table.shape, np.int16)
        pieces = [slice(*span) for span in spans(len(rows), max(_CELLS_PER_TASK // bounds[-1], 1))]
        work.map(lambda piece: fill(stored[piece], piece), pieces)
    return Features(table, FeatureColumns(*map(slice, bounds, bounds[1:])), weights, points, rows)


def _local_features(
    points: Floats, metric: int, rows: Indices, nearest: Indices, k: int, work: Work
) -> Floats:
    """In-degree at k, log distance to the two nearest, and that less the log distance to the last.

    Copies of a row count once here, or rows that both samples share would pass for a clump.
    """
    local = np.zeros((3, len(rows)))
    if len(rows) > 1:
        work.map(
            lambda span: _log_distances(points, metric, rows, nearest, local, *span),
            spans(len(rows), 1 << 15),
        )
        _count_arrivals(nearest, min(k, nearest.shape[1]), local[0])
    return _standardised_by(local, sample_of(local.T).T.copy())


@kernel
def _standardised_by(lines: Floats, few: Floats) -> Floats:
    """As columns, with the mean and the spread of a few entries of each line."""
    columns = np.empty((lines.shape[1], len(lines)))
    for j in range(len(lines)):
        mean, squares = few[j].sum() / few.shape[1], 0.0
        for value in few[j]:
            squares += (value - mean) ** 2
        spread = np.sqrt(squares / few.shape[1])
        for i in range(len(columns)):
            columns[i, j] = (lines[j, i] - mean) / (spread if spread > 1e-6 else 1.0)
    return columns


@kernel
def _count_arrivals(nearest: Indices, k: int, arrivals: Floats) -> None:
    for node in range(len(nearest)):
        for rank in range(k):
            arrivals[np.uint32(nearest[node, rank])] += 1


@entry
def _log_distances(
    points: Floats,
    metric: int,
    rows: Indices,
    nearest: Indices,
    local: Floats,
    begin: int,
    end: int,
) -> None:
    last = nearest.shape[1] - 1
    for node in range(begin, end):
        prefetch_row(points, rows[min(node + _CELL_AHEAD, len(rows) - 1)])
        own = signed(rows[node])
        far = max(separation(points, metric, own, signed(rows[nearest[node, last]])), 1e-305)
        product = 1.0
        for rank in (0, min(1, last)):
            near = separation(points, metric, own, signed(rows[nearest[node, rank]]))
            product *= max(near / far, 0.03)  # one close pair must not outweigh the rest
        local[2, node] = np.log(product) / 2
        local[1, node] = local[2, node] + np.log(far)


@entry
def _fill(
    table: Shorts,
    points: Floats,
    rows: Indices,
    local: Floats,
    fit: FeatureFit,
    higher: Longs,
    powers: Floats,
    along: Floats,
    values: Floats,
) -> None:
    """The last three are working space for one row."""
    columns = points.shape[1]
    flat, linear, rest = powers.reshape(-1), values[4:], values[4 + columns :]
    for node in range(len(rows)):
        prefetch_row(points, rows[min(node + _AHEAD, len(rows) - 1)])
        point = points[rows[node]]
        polynomials(point, fit, powers)
        values[0], values[1], values[2] = local[node, 0], local[node, 1], local[node, 2]
        values[3] = _dot(powers[1], fit.radius)
        for i in range(len(higher)):
            rest[i] = flat[np.uint64(higher[i])]
        for j in range(columns):
            unclipped = (point[j] * fit.unit[j] - fit.centre[j]) * fit.factor[j]
            linear[j] = unclipped if fit.light[j] else flat[j]
        place = _add_products(powers[0], fit.directions, along, values, 4 + columns + len(higher))
        for i in range(len(fit.pairs)):
            first, second = flat[np.uint64(fit.pairs[i, 0])], flat[np.uint64(fit.pairs[i, 1])]
            values[np.uint64(place + i)] = abs(
                fit.contrasts[i, 0] * first + fit.contrasts[i, 1] * second
            )
        row = table[node]
        for i in range(len(row)):
            row[i] = np.rint(min(max(values[i] * STEPS, -LARGEST_ENTRY), LARGEST_ENTRY))


@inlined
def _add_products(z: Floats, directions: Floats, along: Floats, values: Floats, place: int) -> int:
    """Products of coordinates along the axes, without the overall size that `radius` covers."""
    size = 0.0
    for i in range(len(along)):
        along[i] = _dot(z, directions[i])
        size += along[i] ** 2
    for i in range(len(along)):
        own, factor = values[place:], along[i]
        for j in range(i + 1):
            own[j] = factor * along[j]
        own[i] -= size / len(along)
        place += i + 1
    return place


@compiled(fastmath={"reassoc"}, _nrt=False, forceinline=True)
def _dot(first: Floats, second: Floats) -> float:
    total = 0.0
    for i in range(len(first)):
        total += first[i] * second[i]
    return total
