"""Sums of features over the x rows, as standard scores under relabelling."""

import numpy as np

from edgecount.base.arrays import Floats, Indices
from edgecount.kernels.jit import kernel
from edgecount.statistics.adaptive.features import Shorts


@kernel
def standard_scores(
    sums: Floats, n1: Floats, rows: int, means: Floats, precision: Floats
) -> Floats:
    """In place. A sum over n1 of N rows has variance n1 n2 / (N)_2 times the sum of squares."""
    factor = np.empty(len(n1))
    for lane in range(len(n1)):
        factor[lane] = np.sqrt(rows * (rows - 1.0) / max(n1[lane] * (rows - n1[lane]), 1))
    for column in range(len(sums)):
        row, scale = sums[column], np.sqrt(precision[column])
        for lane in range(len(n1)):
            row[lane] = (row[lane] - means[column] * n1[lane]) * scale * factor[lane]
    return sums


@kernel
def column_moments(table: Shorts, counts: Indices) -> tuple[Floats, Floats]:
    """Over all rows, each column's mean and its sum of squared deviations."""
    totals, squares = np.zeros(table.shape[1]), np.zeros(table.shape[1])
    for node in range(len(table)):
        for column in range(table.shape[1]):
            change = float(table[node, column] - table[0, column])
            totals[column] += counts[node] * change
            squares[column] += counts[node] * change * change
    rows = counts.sum()
    for column in range(table.shape[1]):
        squares[column] -= totals[column] ** 2 / rows
        totals[column] = table[0, column] + totals[column] / rows
    return totals, squares
