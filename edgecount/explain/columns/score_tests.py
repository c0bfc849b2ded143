"""Permutation tests of a sum of scores, by exact moments instead of by drawing.

T adds up the scores of one sample. Units are relabelled within strata, so with t a unit's total
minus its stratum's mean, and n of a stratum's m units in the sample, T - E T has

    variance       sum over strata of  n (m - n) / (m (m - 1))                    * sum t^2
    third moment   sum over strata of  n (m - n) (m - 2n) / (m (m - 1) (m - 2))   * sum t^3

The tail is that of a gamma law with these moments, or the normal one if that is heavier, after a
continuity correction. Scores are bounded, which makes far tails lighter than either.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import gammaincc, ndtr

from edgecount.base.arrays import Floats, Longs
from edgecount.design.rows.units import Units
from edgecount.kernels.jit import compiled, kernel


class Shuffle(NamedTuple):
    """How some rows, laid out sample by sample, may be relabelled."""

    bounds: Longs
    """Where each sample begins."""
    unit_of_row: Longs
    """Empty if each row is a unit."""
    stratum_of_unit: Longs
    group_of_unit: Longs
    sizes: Floats
    """Units by stratum and sample."""
    first_tested: int
    """With two samples only y is tested against the rest; with more, each one is."""


def plan_shuffle(samples: list[Longs], units: Units | None) -> Shuffle:
    counts = [len(rows) for rows in samples]
    bounds, first = np.cumsum([0, *counts]), int(len(samples) == 2)
    if units is None:
        nothing = np.empty(0, np.int64)
        return Shuffle(bounds, nothing, nothing, nothing, np.array([counts], np.float64), first)
    unit_of_row = units.unit_of_row[np.concatenate(samples)].astype(np.int64)
    strata = units.stratum_of_unit.astype(np.int64)
    group_of_unit = np.empty_like(strata)
    group_of_unit[unit_of_row] = np.repeat(np.arange(len(samples)), counts)
    sizes = np.zeros((strata.max() + 1, len(samples)))
    np.add.at(sizes, (strata, group_of_unit), 1)
    return Shuffle(bounds, unit_of_row, strata, group_of_unit, sizes, first)


def two_sided_p(tests: Floats) -> Floats:
    """From the z and skewness that `test_scores` wrote along the last axis."""
    z = np.abs(tests[..., 0])
    skewness = np.maximum(tests[..., 1] * np.sign(tests[..., 0]), 0.0)
    tail = ndtr(-z)
    skewed = (skewness > 0.01) & (z > 1)
    shape = 4 / skewness[skewed] ** 2
    tail[skewed] = np.maximum(gammaincc(shape, shape + z[skewed] * np.sqrt(shape)), tail[skewed])
    return np.asarray(2 * tail)


@kernel
def test_scores(scores: Floats, step: float, shuffle: Shuffle, out: Floats) -> None:
    """Write (z, skewness) for each tested sample. `step` is the widest gap between scores."""
    sizes = shuffle.sizes
    observed, powers = np.zeros(sizes.shape[1]), np.zeros((len(sizes), 2))
    mean = _total(scores) / len(scores)
    if len(shuffle.unit_of_row):
        step = _add_units(scores, mean, step, shuffle, observed, powers)
    else:
        for group in range(len(observed)):
            part = scores[shuffle.bounds[group] : shuffle.bounds[group + 1]]
            observed[group], second, third = _power_sums(part, mean)
            powers[0, 0] += second
            powers[0, 1] += third
    for k in range(len(out)):
        group = shuffle.first_tested + k
        variance = third = 0.0
        for stratum in range(len(sizes)):
            n, m = sizes[stratum, group], _total(sizes[stratum])
            share = n * (m - n) / max(m * (m - 1), 1.0)
            variance += share * powers[stratum, 0]
            third += share * (m - 2 * n) / max(m - 2, 1.0) * powers[stratum, 1]
        out[k, 0] = out[k, 1] = 0.0
        if variance > 1e-12:
            excess = max(abs(observed[group]) - step / 2, 1e-9)
            out[k, 0] = np.copysign(excess, observed[group]) / np.sqrt(variance)
            out[k, 1] = third / (variance * np.sqrt(variance))


@compiled(fastmath={"reassoc"})
def _total(values: Floats) -> float:
    total = 0.0
    for i in range(len(values)):
        total += values[i]
    return total


@compiled(fastmath={"reassoc"})
def _power_sums(scores: Floats, mean: float) -> tuple[float, float, float]:
    first = second = third = 0.0
    for i in range(len(scores)):
        t = scores[i] - mean
        first, second, third = first + t, second + t * t, third + t * t * t
    return first, second, third


@kernel
def _add_units(
    scores: Floats, mean: float, step: float, shuffle: Shuffle, observed: Floats, powers: Floats
) -> float:
    """Fill in the sums by unit, and return the step by which a unit can move T."""
    strata = shuffle.stratum_of_unit
    totals, means = np.zeros(len(strata)), np.zeros(len(powers))
    for row in range(len(scores)):
        totals[shuffle.unit_of_row[row]] += scores[row] - mean
    for unit in range(len(totals)):
        means[strata[unit]] += totals[unit] / _total(shuffle.sizes[strata[unit]])
    largest = 0.0
    for unit in range(len(totals)):
        t = totals[unit] - means[strata[unit]]
        observed[shuffle.group_of_unit[unit]] += t
        powers[strata[unit], 0] += t * t
        powers[strata[unit], 1] += t * t * t
        largest = max(largest, abs(t))
    return max(step, min(step * len(scores) / len(totals), largest))
