"""Integrals over both densities, as averages over a sample of the pooled density."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import expit, logit

from edgecount.base.arrays import Floats
from edgecount.power.models.pair import Pair

_FEWEST_ROWS = 8192


def integration_rows(dimension: int) -> int:
    """As many rows as fit in a few megabytes."""
    return min(max(2**20 // dimension, 256), 2**15)


@dataclass(frozen=True)
class Overlap:
    """The law of pi = p f / (p f + q g) at a point of p f + q g."""

    p: float
    pi: Floats
    weights: Floats

    @classmethod
    def of(cls, pair: Pair, p: float, dimension: int) -> Self:
        half, rng = integration_rows(dimension) // 2, np.random.default_rng(0)
        blocks = math.ceil(_FEWEST_ROWS / (2 * half))
        ratios = [pair.log_ratio(pair.sample(half, half, rng)) for _ in range(blocks)]
        pi = expit(np.concatenate(ratios) + logit(p))
        weights = np.tile(np.repeat([p, 1 - p], half), blocks) / (half * blocks)
        # pi has mean p exactly. Tilting the weights to match removes the first-order noise.
        mean = np.sum(weights * pi)
        if (variance := np.sum(weights * (pi - mean) ** 2)) > 1e-24:
            weights *= 1 + (p - mean) * (pi - mean) / variance
        return cls(p, pi, weights)

    def mean(self, values: Floats) -> float:
        return float(np.sum(self.weights * values))

    @property
    def separation(self) -> float:
        """1 - the integral of f g / (p f + q g), which is Var(pi) / pq."""
        return min(self.mean((self.pi - self.p) ** 2) / (self.p * (1 - self.p)), 1.0)

    @property
    def hellinger2(self) -> float:
        """1 - the integral of sqrt(f g)."""
        gaps = np.sqrt(self.pi / self.p) - np.sqrt((1 - self.pi) / (1 - self.p))
        return min(self.mean(gaps**2) / 2, 1.0)
