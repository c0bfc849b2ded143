"""The rows whose number is round: whole, a multiple of ten, or short of decimals."""

import numpy as np

from edgecount.base.arrays import Floats
from edgecount.kernels.jit import kernel
from edgecount.statistics.scan.sets import Bins, Family, Lines, Sets

STEPS = np.array([1e-3, 1e-2, 0.1, 1, 10, 100, 1e3, 1e4])
_FLOAT32 = 1.2e-7
"""Decimals that went through float32 are still round."""
_TELLING = 1e-3
"""Past this tolerance, in steps, any number could pass for round."""
_PROBE = 256
_COMMON = 0.03


def roundness_sets(lines: Lines, least: int) -> list[Sets]:
    """Only for columns in which round numbers are commoner than continuous ones would have it."""
    probe = np.ascontiguousarray(lines.cells[:, :: -(-lines.cells.shape[1] // _PROBE)])
    lines = lines.take((round_levels(probe) > 1).sum(axis=1) > _COMMON * probe.shape[1])
    if not lines.columns:
        return []
    bins, lines = round_levels(lines.cells), lines.without_cells()
    top = len(STEPS) + 2
    rows = np.array([np.bincount(line, minlength=top) for line in bins])
    rounder = np.cumsum(rows[:, ::-1], axis=1)[:, ::-1]
    usable = (rows > 0) & (rounder >= least) & (rounder[:, 1:2] - rounder >= least)
    line, low = np.nonzero(usable)

    def describe(s: int) -> str:
        return f"{lines.name(int(line[s]))} is {round_name(low[s])}"

    high, family = np.full(len(line), top), np.full(len(line), Family.ROUNDNESS)
    return [Sets(bins, lines.alone(), line, low, high, family, describe)]


def round_name(level: int) -> str:
    """What the numbers of this level and above are."""
    step = STEPS[level - 2]
    return "a whole number" if step == 1 else f"a multiple of {step:g}"


@kernel
def round_levels(cells: Floats) -> Bins:
    """0 for a missing cell, and otherwise 1 more than the last step that divides it."""
    bins = np.empty(cells.shape, np.uint8)
    for j in range(len(cells)):
        line, out = cells[j], bins[j]
        out[:] = 1
        for level in range(len(STEPS)):
            step, per_step = STEPS[level], 1 / STEPS[level]
            for row in range(len(line)):
                whole = np.rint(line[row] * per_step)
                slack = _FLOAT32 * abs(whole)
                near = (
                    (abs(line[row] * per_step - whole) <= slack) & (slack < _TELLING) & (step < 1)
                )
                out[row] = level + 2 if near | (whole * step == line[row]) else out[row]
        for row in range(len(line)):
            out[row] *= line[row] < np.inf
    return bins
