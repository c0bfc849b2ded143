"""A small two-dimensional picture of the samples and their graph."""

import numpy as np

from edgecount.base.arrays import Floats, Longs
from edgecount.design.columns.derived import Derived
from edgecount.design.columns.infinite import Unbounded
from edgecount.explain.nodes import Nodes
from edgecount.explain.regions import spread_out
from edgecount.explain.results import AxisRange, ColumnDifference, View
from edgecount.points.pooled import Pooled
from edgecount.tables.table import Column

_POINTS = 360
_FEW_COLUMNS = 4
_STRAY = 2.0


def draw_view(
    pooled: Pooled, samples: list[Longs], nodes: Nodes | None, ranking: list[ColumnDifference]
) -> View:
    """Past a few hundred rows, it shows evenly chosen rows of each sample and their neighbours."""
    everything = len(pooled.points) <= _POINTS
    quota = _POINTS if everything else _POINTS // (3 if nodes else 1) // len(samples)
    rows = np.concatenate([spread_out(sample, quota) for sample in samples])
    groups, edges = pooled.group_of_row[rows].astype(np.int64), np.empty((2, 0), np.int64)
    if nodes is not None:
        rows, groups, edges = _with_neighbours(nodes, rows, groups)
    columns, lines = _named_axes(pooled, rows, ranking) or _principal_axes(pooled, rows)
    shown = np.isfinite(lines[0]) & np.isfinite(lines[1])
    edges = (np.cumsum(shown) - 1)[edges[:, shown[edges[0]] & shown[edges[1]]]]
    lines, ranges = lines[:, shown], []
    for line, column in zip(lines, columns, strict=False):
        ends = (float(line.min()), float(line.max())) if len(line) else (0.0, 0.0)
        ranges.append(AxisRange(*ends, column.type == "date"))
    lines /= np.abs(lines).max(axis=1, keepdims=True, initial=1e-300)
    low = lines.min(axis=1, keepdims=True, initial=np.inf)
    high = lines.max(axis=1, keepdims=True, initial=-np.inf)
    horizontal, vertical = ((lines - low + 5e-14) / (high - low + 1e-13)).round(3).tolist()
    return View(
        [column.name for column in columns],
        horizontal,
        vertical,
        groups[shown].tolist(),
        edges[0].tolist(),
        edges[1].tolist(),
        ranges,
        int(np.count_nonzero(~shown)),
    )


def _with_neighbours(nodes: Nodes, rows: Longs, groups: Longs) -> tuple[Longs, Longs, Longs]:
    drawn = nodes.graph.node_of_row[rows]
    place = np.full(len(nodes.first_row), -1)
    place[drawn] = np.arange(len(drawn))
    ends = nodes.nearest[drawn].ravel()
    starts, ends = place[drawn].repeat(2)[ends >= 0], ends[ends >= 0]
    added = np.unique(ends[place[ends] < 0])
    place[added] = len(drawn) + np.arange(len(added))
    ends, size = place[ends], len(drawn) + len(added)
    edges = np.unique(np.minimum(starts, ends) * size + np.maximum(starts, ends))
    return (
        np.concatenate([rows, nodes.first_row[added]]),
        np.concatenate([groups, nodes.members[:, added].argmax(axis=0)]),
        np.stack(np.divmod(edges, size)),
    )


def _named_axes(
    pooled: Pooled, rows: Longs, ranking: list[ColumnDifference]
) -> tuple[list[Column], Floats] | None:
    """The two leading numeric columns, if there are only two or the difference lies in a few.

    So too if numbers are missing, since principal components would draw their stand-ins as data.
    """
    source = pooled.source
    if source is None:
        return None
    numeric = {
        column.name: j
        for j, column in enumerate(source.columns)
        if not (column.labels or isinstance(column, Derived))
    }
    ranked = dict.fromkeys([*(column.name for column in ranking), *numeric])
    names = [name for name in ranked if name in numeric][:2]
    if not names:
        return None
    significant = sum(column.significant for column in ranking)
    few = len(source.columns) <= 2 or 0 < significant <= _FEW_COLUMNS
    leading = len(names) == min(2, len(source.columns)) and next(iter(ranked)) in names
    if not (few and leading):
        has_marks = pooled.points.shape[1] > len(source.columns)
        if not (has_marks and np.isinf(source.cells(rows, np.array([*numeric.values()]))).any()):
            return None
    columns = [source.columns[numeric[name]] for name in names]
    lines = np.zeros((2, len(rows)))
    lines[: len(names)] = source.cells(rows, np.array([numeric[name] for name in names]))
    for line, column in zip(lines, columns, strict=False):
        if isinstance(column, Unbounded):
            line[(line < column.finite[0]) | (line > column.finite[1])] = np.inf
    return columns, lines


def _principal_axes(pooled: Pooled, rows: Longs) -> tuple[list[Column], Floats]:
    """By subspace iteration, which a picture needs only a few steps of."""
    given = pooled.distance == "given"
    points = pooled.points[np.ix_(rows, rows)] if given else pooled.points[rows].astype(float)
    points /= max(points.max(), -points.min(), 1e-300)
    if given:
        points = points**2 - np.mean(points**2, axis=1, keepdims=True)  # classical scaling
    elif pooled.distance == "cosine":
        points /= np.maximum(np.linalg.norm(points, axis=1, keepdims=True), 1e-150)
    points -= points.mean(axis=0)
    # Pull strays in, or they would take both axes for themselves.
    lengths = np.sqrt(np.einsum("ij,ij->i", points, points))
    reach = _STRAY * np.partition(lengths, len(rows) * 3 // 4)[len(rows) * 3 // 4] + 1e-150
    strays = lengths > reach
    points[strays] *= reach / lengths[strays, None]
    basis = np.cos(np.outer(np.arange(1, points.shape[1] + 1), np.arange(1, 7)) ** 1.5)
    for _ in range(3):
        basis = points.T @ (points @ basis)
    projected = points @ np.linalg.qr(basis)[0]
    lines = np.zeros((2, len(rows)))
    spreads, directions = np.linalg.eigh(projected.T @ projected)
    leading = directions[:, spreads > 1e-12 * spreads[-1]][:, :-3:-1]
    lines[: leading.shape[1]] = (projected @ leading).T
    lines /= np.maximum(lines.std(axis=1, keepdims=True), 1e-300)
    return [Column("principal component 1"), Column("principal component 2")], lines
