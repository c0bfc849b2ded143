"""How far along the row order each column stays alike.

Sums of b = 1, 4, 16, ... consecutive rows are correlated with the next such sum. For a correlation
r at that scale, the column's memory is m = 2 b r / (1 - r^2) rows: blocks of L rows then miss a
share m / L of the variance of its mean. An autoregression has about the same m at every scale,
while that of a trend or of a sorted table grows with b.

If the samples do not differ, they have the same memory. So what one sample clearly lacks is no
dependence to allow for, but part of the difference, or of how the other was sorted.
"""

import math
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from edgecount.base.arrays import Flags, Floats, Singles
from edgecount.kernels.jit import kernel

FEWEST_ROWS = 8
_FEWEST_SUMS = 6
_FALSE_ALARM = 1e-3
"""For all columns together at lag 1, and again for the rest. Order seldom changes a result."""
_ONCE_FOUND = 0.02
"""Once there is dependence, missing some of it is the greater risk."""
_SEVERAL = 3
_NOTHING, _CLEARLY_LESS = 1.3, 2.5
"""In standard errors. A sample lacks a memory if it shows nothing, and clearly less than others."""


class Memory(NamedTuple):
    columns: Floats
    """In rows. Zero for a column that shows none on its own."""
    overall: float
    """The longest of those, or the mean over all columns if that is longer."""
    correlation: float
    """At lag 1, in the column that has most."""
    grows: bool
    """True if it is several times what an autoregression with that correlation has."""
    uneven: bool
    """True if at some scale one sample clearly has less of it than the others."""


class _Scale(NamedTuple):
    """Per column, and last for all columns together."""

    rows: int
    sums: int
    correlation: Floats
    z: Floats
    refuted: Flags


def find_memory(samples: list[Singles], *, suspected: bool = False) -> Memory | None:
    """From each sample's scores in row order. None if the rows pass for independent."""
    scales = _scales([sample for sample in samples if len(sample) >= FEWEST_ROWS])
    if not scales:
        return None
    level = 5 * _ONCE_FOUND if suspected else _FALSE_ALARM
    if not _significant(scales, level).any():
        return None
    width, memory = len(scales[0].z) - 1, np.zeros(len(scales[0].z))
    found = _significant(scales, max(level, _ONCE_FOUND))
    for scale, counted in zip(scales, found, strict=True):
        # The largest of many estimates is too large by about this much.
        luck = math.sqrt(2 * math.log(width) / scale.sums) * (1 - scale.correlation**2)
        luck[-1] = 0
        r = np.clip(scale.correlation - luck, 0, 0.999)
        memory = np.maximum(memory, counted * 2 * scale.rows * r / (1 - r * r))
    first = float(np.clip(scales[0].correlation.max(), 0, 0.999))
    grows = memory.max() > _SEVERAL * 2 * first / (1 - first**2)
    strongest = int(scales[0].z[:-1].argmax())
    uneven = any(scale.refuted[[strongest, -1]].any() for scale in scales)
    return Memory(memory[:-1], float(memory.max()), first, bool(grows), uneven)


def _significant(scales: list[_Scale], level: float) -> Flags:
    """By scale and column. What a sample refutes at one scale stays refuted at longer ones."""
    z = np.array([scale.z for scale in scales])
    quantile, width = NormalDist().inv_cdf, z.shape[1] - 1
    limits = np.full(z.shape, -quantile(level / len(z) / (width + 1)))
    limits[:, -1] = -quantile(level / len(z) / 2)
    limits[0, -1] = -quantile(level)
    refuted = np.logical_or.accumulate([scale.refuted for scale in scales])
    return np.asarray((z > limits) & ~refuted)


def _scales(samples: list[Singles]) -> list[_Scale]:
    scales, rows = [], 1
    while samples and sum(map(len, samples)) >= 2 * _FEWEST_SUMS and samples[0].shape[1]:
        scales.append(_correlate(samples, rows))
        samples = [_sums_of_four(sample) for sample in samples if len(sample) >= 4 * _FEWEST_SUMS]
        rows *= 4
    return scales


def _correlate(samples: list[Singles], rows: int) -> _Scale:
    totals, squares, varying = np.array([_lag_products(one) for one in samples]).swapaxes(0, 1)
    counts = np.array([[len(sample) - 1] for sample in samples])
    total, square, count = totals.sum(axis=0), squares.sum(axis=0), int(counts.sum())
    # Dividing by the products' own spread keeps rare values and related columns from firing.
    variance = np.maximum(square - total * total / count, square / 2) / count + 1e-9
    null_variance = np.append(np.ones(len(total) - 1), variance[-1])
    own, rest = totals / counts, (total - totals) / np.maximum(count - counts, 1)
    gap_variance = null_variance * (1 / counts + 1 / np.maximum(count - counts, 1e-9))
    nothing = own < _NOTHING * np.sqrt(null_variance / counts)
    refuted = nothing & (rest - own > _CLEARLY_LESS * np.sqrt(gap_variance))
    # A sample that is calm over all columns, unlike the others, is calm in each weak column too.
    refuted |= refuted[:, -1:] & (own < _CLEARLY_LESS * np.sqrt(null_variance / counts))
    correlation = total / np.maximum((varying * counts).sum(axis=0), 1)
    return _Scale(rows, count, correlation, total / np.sqrt(variance * count), refuted.any(axis=0))


def neighbour_products(scores: Singles) -> tuple[Floats, int]:
    """Each row's inner product with the next, in standard scores, and how many columns vary."""
    products = np.zeros(len(scores) - 1)
    return products, int(_add_products(scores, products)[2, -1])


def _lag_products(scores: Singles) -> Floats:
    return _add_products(scores, np.zeros(len(scores) - 1))


@kernel
def _add_products(scores: Singles, together: Floats) -> Floats:
    """Sums of t and t^2, and the columns that vary. t is the product of neighbours' scores."""
    size, width = scores.shape
    mean, factor, sums = np.zeros(width), np.zeros(width), np.zeros((3, width + 1))
    for i in range(size):
        for j in range(width):
            mean[j] += scores[i, j]
            factor[j] += np.float64(scores[i, j]) ** 2
    for j in range(width):
        mean[j] /= size
        variance = factor[j] / size - mean[j] ** 2
        sums[2, j] = variance > 1e-10 * (1 + mean[j] ** 2)
        factor[j] = 1 / variance if sums[2, j] else 0.0
    for i in range(size - 1):
        total = 0.0
        for j in range(width):
            # Centring makes independent neighbours correlate by -1 / (size - 1).
            t = (scores[i, j] - mean[j]) * (scores[i + 1, j] - mean[j]) * factor[j]
            t += sums[2, j] / (size - 1)
            sums[0, j] += t
            sums[1, j] += t * t
            total += t
        together[i] = total
        sums[0, width] += total
        sums[1, width] += total * total
    sums[2, width] = sums[2, :width].sum()
    return sums


@kernel
def _sums_of_four(scores: Singles) -> Singles:
    sums = np.zeros((len(scores) // 4, scores.shape[1]), np.float32)
    for i in range(4 * len(sums)):
        for j in range(scores.shape[1]):
            sums[i // 4, j] += scores[i, j]
    return sums
