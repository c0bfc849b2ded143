"""Values that differ only because one sample went through float32.

On a discrete column such values would tell the samples apart perfectly. A *cell* is the set of
numbers that round to one float32. A column is rounded to float32 throughout when one sample holds
nothing but float32 values and another has different values in the same cells.
"""

from collections.abc import Sequence

import numpy as np

from edgecount.base.arrays import Flags, Floats, Indices
from edgecount.kernels.jit import kernel

_DISCRETE = 128
"""A column that fills more cells than this counts only if just some samples are exact float32."""
_TRACKED = 2048
_WHOLE_NUMBERS = 2.0**24
"""Above this, float32 skips whole numbers, so a clash may be two real timestamps."""
_CONVINCING = 8
"""This many clashes with a sample of nothing but float32 values are no coincidence."""


def merge_roundings(
    points: Floats, group_of_row: Indices, groups: int, single: Sequence[bool]
) -> list[int]:
    """Round such columns in place, and list them. `single` marks columns that came as float32."""
    merged = []
    for j in np.flatnonzero(_suspects(points, group_of_row, groups)).tolist():
        column = np.ascontiguousarray(points[:, j])
        samples = [np.unique(column[group_of_row == group]) for group in range(groups)]
        if _went_through_float32(samples, single[j]):
            points[:, j] = column.astype(np.float32)
            merged.append(j)
    return merged


def _went_through_float32(samples: list[Floats], single: bool) -> bool:
    values = np.unique(np.concatenate(samples))
    sizes = np.abs(values[values != 0])
    if sizes.max() > 1e38 or sizes.min() < 1e-37:
        return False
    cells = values.astype(np.float32)
    clashes = np.unique(cells[1:][cells[1:] == cells[:-1]])
    if single or not len(clashes):
        return len(clashes) > 0
    needed = 1 if np.abs(clashes).min() < _WHOLE_NUMBERS else 2
    if any(_finer_than_float32(sample) for sample in samples):
        needed = _CONVINCING
    return any(
        np.isin(clashes, sample.astype(np.float32)).sum() >= needed and _all_float32(sample)
        for sample in samples
    )


def _finer_than_float32(values: Floats) -> bool:
    """Whether rounding would join sorted values that differ by more than float64 noise."""
    cells = values.astype(np.float32)
    apart = np.diff(values) > 1e-15 * np.abs(values[1:])
    return bool(np.any(apart & (cells[1:] == cells[:-1])))


def _all_float32(values: Floats) -> bool:
    """Whether these are float32 numbers, either exact or as programs print them."""
    cells = values.astype(np.float32)
    if np.array_equal(cells, values):
        return True
    return len(values) <= _DISCRETE and any(
        all(float(show(cell)) == value for cell, value in zip(cells, values, strict=True))
        for show in (str, "{:.9g}".format, "{:.8g}".format)
    )


@kernel
def _suspects(points: Floats, group_of_row: Indices, groups: int) -> Flags:
    """A quick screen. A continuous float64 column is dismissed after its first rows."""
    size, width = points.shape
    slots = 16
    while slots < 4 * min(size, _TRACKED):
        slots *= 2
    suspect = np.zeros(width, np.bool_)
    seen, differ = np.empty(slots), _precisions_differ(points, group_of_row, groups)
    for j in range(width):
        seen[:] = np.nan
        cells = 0
        for i in range(size):
            value = points[i, j]
            cell = np.float32(value + 0.0)
            slot = (np.int64(np.float32(cell).view(np.uint32)) * 2654435761 >> 19) & (slots - 1)
            while not np.isnan(seen[slot]) and np.float32(seen[slot]) != cell:
                slot = (slot + 1) & (slots - 1)
            if np.isnan(seen[slot]):
                seen[slot] = value
                cells += 1
                if cells == _DISCRETE + 1 and not differ[j]:
                    suspect[j] = False
                    break
                if cells > _TRACKED:
                    suspect[j] = True
                    break
            elif seen[slot] != value:
                suspect[j] = True
    return suspect


@kernel
def _precisions_differ(points: Floats, group_of_row: Indices, groups: int) -> Flags:
    """Per column, whether just some of the samples hold nothing but float32 values."""
    width = points.shape[1]
    wide, left = np.zeros((groups, width), np.bool_), np.full(groups, width)
    for i in range(len(points)):
        own, narrow = wide[group_of_row[i]], 0
        if left[group_of_row[i]]:
            for j in range(width):
                own[j] |= np.float32(points[i, j]) != points[i, j]
                narrow += not own[j]
            left[group_of_row[i]] = narrow
    differ = np.zeros(width, np.bool_)
    for group in range(1, groups):
        for j in range(width):
            differ[j] |= wide[group, j] != wide[0, j]
    return differ
