"""Blend scores into a probability: logistic regression on those that prove their worth."""

import numpy as np

from edgecount.base.arrays import Floats, Longs
from edgecount.kernels.jit import inlined, kernel

_MOST_SCORES = 4
_WORTH = 6.0
"""As a chi-squared. The best of a dozen useless scores passes it about one time in twelve."""
_RIDGE = 0.05
_STEPS = 12
_FITTED_ROWS = 2048


@kernel
def blended(scores: Floats, is_x: Floats, prior: Floats, fold: Longs) -> Floats:
    """Each row's chance of being an x, from a blend that was fitted on other folds."""
    design, rows = _design(scores), len(is_x)
    parts, chances = 2 if rows > _FITTED_ROWS else 5, prior.copy()
    part_of_row, offset, others = np.empty(rows, np.int64), np.zeros(rows), np.empty(rows, np.int64)
    for i in range(rows):
        part_of_row[i] = fold[i] % parts if 0 < prior[i] < 1 else -1
        offset[i] = np.log(prior[i] / (1 - prior[i])) if 0 < prior[i] < 1 else 0.0
    for part in range(parts):
        count = 0
        for i in range(rows):
            others[count] = i
            count += part_of_row[i] >= 0 and part_of_row[i] != part
        fitted = others[: count : max(count // _FITTED_ROWS, 1)]
        own = np.empty((len(design), len(fitted)))
        for k in range(len(design)):
            for i in range(len(fitted)):
                own[k, i] = design[k, fitted[i]]
        weights = _select_and_fit(own, is_x[fitted], offset[fitted])
        for i in range(rows if weights.any() else 0):
            if part_of_row[i] == part:
                chances[i] = _chance(design, weights, i, offset[i])
    return chances


@kernel
def _design(scores: Floats) -> Floats:
    """A line of ones, and then the scores that vary, standardised."""
    design, count, rows = np.ones((len(scores) + 1, scores.shape[1])), 1, scores.shape[1]
    for line in scores:
        mean, squares = line.sum() / rows, 0.0
        for value in line:
            squares += (value - mean) ** 2
        spread = np.sqrt(squares / rows)
        if spread > 1e-12:
            for i in range(rows):
                design[count, i] = (line[i] - mean) / spread
            count += 1
    return design[:count]


@inlined
def _chance(design: Floats, weights: Floats, row: int, offset: float) -> float:
    logit = offset
    for k in range(len(weights)):
        logit += weights[k] * design[k, row]
    return float(1 / (1 + np.exp(-min(max(logit, -40), 40))))


@kernel
def _select_and_fit(design: Floats, is_x: Floats, offset: Floats) -> Floats:
    """Add the score that would gain most, while one would. A score never counts against itself."""
    weights, used, count = np.zeros(len(design)), np.zeros(_MOST_SCORES + 1, np.int64), 1
    chance = 1 / (1 + np.exp(-offset))
    while count <= _MOST_SCORES:
        best, gain = 0, _WORTH
        for k in range(1, len(design)):
            slope, mass, first, second = 0.0, 1e-9, 0.0, 1e-9
            for i in range(len(is_x)):
                variance = chance[i] * (1 - chance[i])
                slope, mass = slope + (is_x[i] - chance[i]) * design[k, i], mass + variance
                first, second = (
                    first + variance * design[k, i],
                    second + variance * design[k, i] ** 2,
                )
            curvature = second - first * first / mass + _RIDGE
            if slope > 0 and weights[k] == 0 and slope * slope > gain * curvature:
                best, gain = k, slope * slope / curvature
        if best == 0:
            break
        used[count], count = best, count + 1
        _newton(design, used[:count], is_x, offset, weights, chance)
    return weights


@kernel
def _newton(
    design: Floats, used: Longs, is_x: Floats, offset: Floats, weights: Floats, chance: Floats
) -> None:
    size = len(used)
    for _ in range(_STEPS):
        system = np.zeros((size, size + 1))
        for a in range(size):
            system[a, a], system[a, size] = _RIDGE, -_RIDGE * weights[used[a]]
            for i in range(len(is_x)):
                system[a, size] += (is_x[i] - chance[i]) * design[used[a], i]
            for b in range(size):
                for i in range(len(is_x)):
                    system[a, b] += (
                        chance[i] * (1 - chance[i]) * design[used[a], i] * design[used[b], i]
                    )
        for a in range(size):  # Gauss-Jordan: the matrix is positive definite
            system[a] /= system[a, a]
            for b in range(size):
                system[b] -= (b != a) * system[b, a] * system[a]
        longest = np.abs(system[:, size]).max()
        for a in range(size):
            weights[used[a]] += system[a, size] / max(longest / 3, 1)
        for i in range(len(is_x)):
            chance[i] = _chance(design, weights, i, offset[i])
        if longest < 0.03:
            break
