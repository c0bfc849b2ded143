"""Blend scores into a probability: logistic regression on those that prove their worth."""

import numpy as np

from edgecount.base.arrays import Floats, Longs
from edgecount.kernels.jit import kernel

_MOST_SCORES = 4
_WORTH = 6.0
"""As a chi-squared. The best of a dozen useless scores passes it about one time in twelve."""
_RIDGE = 0.05
_STEPS = 12
_FITTED_ROWS = 2048


def blended(scores: Floats, is_x: Floats, prior: Floats, fold: Longs) -> Floats:
    """Each row's chance of being an x, from a blend that was fitted on other folds."""
    scores = scores - scores.mean(axis=1, keepdims=True)
    spread = scores.std(axis=1)
    design = np.vstack([np.ones(len(is_x)), scores[spread > 1e-12] / spread[spread > 1e-12, None]])
    certain = (prior == 0) | (prior == 1)
    offset = np.log(np.where(certain, 1, prior / np.maximum(1 - prior, 1e-300)))
    parts = 2 if len(is_x) > _FITTED_ROWS else 5
    chances = prior.copy()
    for part in range(parts):
        held = fold % parts == part
        fitted = np.flatnonzero(~held & ~certain)
        fitted = fitted[:: max(len(fitted) // _FITTED_ROWS, 1)]
        weights = _select_and_fit(
            np.ascontiguousarray(design[:, fitted]), is_x[fitted], offset[fitted]
        )
        if weights.any():
            held &= ~certain
            chances[held] = 1 / (
                1 + np.exp(-np.clip(offset[held] + weights @ design[:, held], -40, 40))
            )
    return chances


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
            logit = offset[i]
            for k in used:
                logit += weights[k] * design[k, i]
            chance[i] = 1 / (1 + np.exp(-min(max(logit, -40), 40)))
        if longest < 0.03:
            break
