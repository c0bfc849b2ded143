"""Label-free numbers per distinct row, whose means the adaptive test compares.

Any function of the pooled rows would keep the test exact, so they are fitted on a few rows
and the results are rounded to small whole numbers. Sums of those are exact in any order.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from edgecount.base.arrays import Floats, Indices, ratio, read_only
from edgecount.calibration.column_sums import LARGEST_ENTRY
from edgecount.graphs.metrics import METRIC_CODES, separation, unit_vectors
from edgecount.kernels.jit import compiled, inlined, kernel, signed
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
_CELLS_PER_TASK = 1 << 19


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


class Features(NamedTuple):
    table: Shorts
    """One row per node."""
    layout: FeatureColumns
    linear_weights: Floats
    """How much each linear column counts in the distance between means."""
    points: Floats
    """What the linear columns were made of."""
    point_of_node: Indices


def features_of(
    points: Floats, distance: Distance, rows: Indices, nearest: Indices, k: int, work: Work
) -> Features:
    """`rows` holds one row of each node, and `nearest` each node's nearest other nodes."""
    points = read_only(unit_vectors(points) if distance == "cosine" else points)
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
    shapes, products = 2 * columns * fit.with_shape, directions * (directions + 1) // 2
    sizes = [1, 1, 1, 1, columns, columns, shapes, products, len(fit.pairs)]
    bounds = np.cumsum([0, *sizes]).tolist()
    table = np.empty((len(rows), bounds[-1]), np.int16)
    work.map(
        lambda span: _fill(table, points, rows, local, fit, *span),
        spans(len(rows), max(_CELLS_PER_TASK // bounds[-1], 1)),
    )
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
    for values in local:
        few = sample_of(values)
        spread = few.std() if few.std() > 1e-6 else 1.0
        values -= few.mean()
        values /= spread
    return local


@kernel
def _count_arrivals(nearest: Indices, k: int, arrivals: Floats) -> None:
    for node in range(len(nearest)):
        for rank in range(k):
            arrivals[np.uint32(nearest[node, rank])] += 1


@kernel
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
        own = signed(rows[node])
        far = max(separation(points, metric, own, signed(rows[nearest[node, last]])), 1e-305)
        product = 1.0
        for rank in (0, min(1, last)):
            near = separation(points, metric, own, signed(rows[nearest[node, rank]]))
            product *= max(near / far, 0.03)  # one close pair must not outweigh the rest
        local[2, node] = np.log(product) / 2
        local[1, node] = local[2, node] + np.log(far)


@kernel
def _fill(
    table: Shorts,
    points: Floats,
    rows: Indices,
    local: Floats,
    fit: FeatureFit,
    begin: int,
    end: int,
) -> None:
    columns, count = points.shape[1], len(fit.directions)
    powers, along = np.empty((4, columns)), np.empty(count)
    values = np.empty(table.shape[1])
    kept = powers.reshape(-1)[: (4 if fit.with_shape else 2) * columns]
    for node in range(begin, end):
        point = points[rows[node]]
        polynomials(point, fit, powers)
        values[0], values[1], values[2] = local[0, node], local[1, node], local[2, node]
        values[3] = _dot(powers[1], fit.radius)
        for i in range(len(kept)):
            values[4 + i] = kept[i]
        for j in range(columns):
            unclipped = (point[j] * fit.unit[j] - fit.centre[j]) * fit.factor[j]
            values[4 + j] = unclipped if fit.light[j] else kept[j]
        place = _add_products(powers[0], fit.directions, along, values, 4 + len(kept))
        for i in range(len(fit.pairs)):
            first, second = powers[0, fit.pairs[i, 0]], powers[0, fit.pairs[i, 1]]
            values[place + i] = abs(fit.contrasts[i, 0] * first + fit.contrasts[i, 1] * second)
        row = table[node]
        for i in range(len(row)):
            row[i] = np.rint(min(max(values[i] * STEPS, -LARGEST_ENTRY), LARGEST_ENTRY))


@inlined
def _add_products(z: Floats, directions: Floats, along: Floats, values: Floats, place: int) -> int:
    """Products of coordinates along the axes, without the overall size that `radius` covers."""
    size = 0.0
    for i in range(len(along)):
        along[i] = _dot(z, directions[i])
        size += along[i] ** 2 / len(along)
    for i in range(len(along)):
        for j in range(i + 1):
            values[place] = along[i] * along[j] - (size if i == j else 0.0)
            place += 1
    return place


@compiled(fastmath={"reassoc"})
def _dot(first: Floats, second: Floats) -> float:
    total = 0.0
    for i in range(len(first)):
        total += first[i] * second[i]
    return total
