"""Integrals over both densities, as averages over a sample of the pooled density."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import expit, logit

from edgecount.arrays import Floats
from edgecount.power.families.pair import Pair


def integration_rows(dimension: int) -> int:
    return min(max(2**20 // dimension, 1000), 2**15)


@dataclass(frozen=True)
class Overlap:
    """The law of pi = p f / (p f + q g) at a point of p f + q g."""

    p: float
    pi: Floats
    weights: Floats

    @classmethod
    def of(cls, pair: Pair, p: float, dimension: int) -> Self:
        half = integration_rows(dimension) // 2
        pi = expit(pair.log_ratio(pair.sample(half, half, np.random.default_rng(0))) + logit(p))
        weights = np.repeat([p / half, (1 - p) / half], half)
        # pi has mean p exactly. Tilting the weights to match removes the first-order noise.
        centred = pi - weights @ pi
        if (variance := weights @ centred**2) > 1e-24:
            weights *= 1 + (p - weights @ pi) * centred / variance
        return cls(p, pi, weights)

    def mean(self, values: Floats) -> float:
        return float(self.weights @ values)

    @property
    def separation(self) -> float:
        """1 - the integral of f g / (p f + q g), which is Var(pi) / pq."""
        return min(self.mean((self.pi - self.p) ** 2) / (self.p * (1 - self.p)), 1.0)

    @property
    def hellinger2(self) -> float:
        """1 - the integral of sqrt(f g)."""
        gaps = np.sqrt(self.pi / self.p) - np.sqrt((1 - self.pi) / (1 - self.p))
        return min(self.mean(gaps**2) / 2, 1.0)
