"""Bounded scores of the rows, from which to judge whether some of them are alike."""

from collections.abc import Sequence

import numpy as np

from edgecount.base.arrays import Floats, Longs, Singles, ratio
from edgecount.design.gather import Gathered

_MOST_CELLS = 1 << 21
_FEWEST_COLUMNS = 16
_QUANTILE_ROWS = 100
_PIVOTS = 64
_COMPARED_ROWS = 4096
_SURE = 3.0
"""In standard errors: about one time in a thousand by chance."""


def probed_columns(rows: Gathered, columns: Sequence[int]) -> list[int]:
    """All of them, unless that would cost a noticeable part of the test."""
    most = max(_MOST_CELLS // len(rows.group_of_row), _FEWEST_COLUMNS)
    return list(columns[:: max(-(-len(columns) // most), 1)])


def row_scores(rows: Gathered, columns: Sequence[int]) -> Singles:
    """Rows by columns, between 0 and 1.5. With given distances the columns are inner products."""
    if rows.distances is not None:
        return bounded(_inner_products(rows.distances))
    parts = [piece[:, np.asarray(columns, np.int64)] for piece in rows.pieces]
    return bounded(np.concatenate(parts, dtype=np.float64))


def _inner_products(distances: Floats) -> Floats:
    squares = distances[:, :: -(-len(distances) // _PIVOTS)]
    squares = ratio(squares, squares.max()) ** 2
    squares -= squares.mean(axis=0)
    return np.asarray(squares - squares.mean(axis=1, keepdims=True))


def bounded(cells: Floats) -> Singles:
    """Clipped near the 5th and 95th percentiles. A nearly constant column marks the rest."""
    ordered = np.sort(cells[:: -(-len(cells) // _QUANTILE_ROWS)], axis=0)
    last = np.maximum(np.count_nonzero(~np.isnan(ordered), axis=0) - 1, 0)
    low, high = np.nan_to_num(
        np.take_along_axis(ordered, np.stack([last // 20, last - last // 20]), 0)
    )
    with np.errstate(over="ignore", invalid="ignore"):
        cells -= low
        cells /= np.where(high > low, high - low, 1e-300)
    cells[:, high == low] = np.abs(cells[:, high == low])
    scores = np.clip(cells, 0, 1, out=cells).astype(np.float32)
    return np.nan_to_num(scores, copy=False, nan=1.5)


def are_alike(rows: Gathered, columns: Sequence[int], codes: Longs) -> bool:
    """Whether rows with one code are more alike than rows whose codes are next to each other.

    Rows that were only sorted, or that share a measured value, are as alike in both cases.
    """
    order = np.flatnonzero(codes >= 0)
    order = order[np.argsort(codes[order], stable=True)][:_COMPARED_ROWS]
    same = np.diff(codes[order]) == 0
    if min(np.count_nonzero(same), np.count_nonzero(~same)) < 3:
        return False
    scores = row_scores(rows, probed_columns(rows, columns))[order].astype(np.float64)
    for group in range(len(rows.sizes)):
        if (own := rows.group_of_row[order] == group).any():
            scores[own] -= scores[own].mean(axis=0)
    gaps = np.abs(np.diff(ratio(scores, scores.std(axis=0)), axis=0)).sum(axis=1)
    inside, across = gaps[same], gaps[~same]
    error = np.sqrt(inside.var(ddof=1) / len(inside) + across.var(ddof=1) / len(across))
    return bool(across.mean() - inside.mean() > _SURE * error + 1e-9)
