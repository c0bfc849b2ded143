"""A column as a balance table shows it: moments for numbers, and proportions for labels."""

import math
from dataclasses import replace

import numpy as np

from edgecount.base.arrays import Floats, Longs
from edgecount.design.columns.infinite import given
from edgecount.explain.columns.categories import count_levels
from edgecount.explain.results import ColumnDifference, Proportion
from edgecount.explain.wording import ColumnWriter
from edgecount.kernels.jit import kernel
from edgecount.tables.table import Column, label_of

_LISTED_LABELS = 12


def with_balance(
    found: ColumnDifference,
    column: Column,
    cells: Floats,
    bounds: Longs,
    group: int,
    writer: ColumnWriter,
) -> ColumnDifference:
    """`cells` come sample by sample, and are infinite where missing."""
    sizes = bounds[1:] - bounds[:-1]
    if column.labels:
        groups = np.repeat(np.arange(len(sizes)), sizes)
        shares = count_levels(cells, groups, len(column.labels), len(sizes)) / sizes
        used = np.flatnonzero(shares.any(axis=1))
        used = np.sort(
            used[np.argsort(-np.ptp(shares[used], axis=1), stable=True)[:_LISTED_LABELS]]
        )
        labels = [column.labels[k] if k < len(column.labels) else None for k in used]
        return replace(found, proportions=list(map(Proportion, labels, shares[used].tolist())))
    sums = np.zeros((len(sizes), 5))
    low, high, is_flag, difference, variance_ratio = _summarise(cells, bounds, group, sums)
    present, at_low, at_high, means = sums[:, :4].T
    low, high = given(column, low), given(column, high)
    if unbounded := math.isinf(low) or math.isinf(high):
        difference = variance_ratio = np.nan
    counted = (
        [(label_of(column, low), at_low), (label_of(column, high), at_high)] if is_flag else []
    )
    proportions = [Proportion(label, (rows / sizes).tolist()) for label, rows in counted]
    if (present < sizes).any():
        proportions.append(Proportion(None, (1 - present / sizes).tolist()))
    description = found.description
    quartiles_say_little = is_flag and found.change in ("shift", "spread", "shape")
    if quartiles_say_little or (unbounded and not description):
        description = writer.share(label_of(column, high), at_high, group)
    elif not description:
        description = writer.means(column, means, group)
    return replace(
        found,
        description=description,
        standardised_difference=difference if math.isfinite(difference) else None,
        variance_ratio=variance_ratio if math.isfinite(variance_ratio) else None,
        proportions=proportions,
    )


@kernel
def _summarise(
    cells: Floats, bounds: Longs, group: int, sums: Floats
) -> tuple[float, float, bool, float, float]:
    """Fill `sums` per sample: its cells, those at either extreme, their mean and their squares."""
    low, high = np.inf, -np.inf
    for value in cells:
        if value < np.inf:
            low, high = min(low, value), max(high, value)
    half = high / 2 - low / 2 if high > low else 1.0
    for g in range(len(sums)):
        for value in cells[bounds[g] : bounds[g + 1]]:
            if value < np.inf:
                moved = (value / 2 - low / 2) / half
                sums[g, 0], sums[g, 1], sums[g, 2] = (
                    sums[g, 0] + 1,
                    sums[g, 1] + (value == low),
                    sums[g, 2] + (value == high),
                )
                sums[g, 3], sums[g, 4] = sums[g, 3] + moved, sums[g, 4] + moved * moved
    own, rest = sums[group].copy(), sums.sum(axis=0) - sums[group]
    first = max(own[4] - own[3] ** 2 / own[0], 0.0) / (own[0] - 1)
    second = max(rest[4] - rest[3] ** 2 / rest[0], 0.0) / (rest[0] - 1)
    difference = (own[3] / own[0] - rest[3] / rest[0]) / np.sqrt((first + second) / 2)
    sums[:, 3] = low + 2 * (sums[:, 3] / sums[:, 0]) * half
    is_flag = high > low and sums[:, 1:3].sum() == sums[:, 0].sum()
    return low, high, is_flag, difference, first / second
