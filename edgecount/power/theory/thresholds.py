"""Theorem 4.2: what a K-NN test detects as N grows and the difference shrinks.

Under the model, the standardised count moves by a N^(1/2 - 2/d) + b N^(1/2), with

    a = -r c C_{K,2} (J + boundary) / (4 d sigma)     c = p for `directed`, p - q for `original`
    b = r^2 m h'Ih / (4 sigma)                        m = K for `directed`, 2 K for `original`

Here r = 2pq, and sigma^2 is the null variance. The paper prints b twice as large for `directed`.
"""

import math
from dataclasses import dataclass

from scipy.special import ndtr, ndtri

from edgecount.power.results import Direction, Regime

CRITICAL_DIMENSION = 8


def exponents(dimension: int) -> tuple[float, float]:
    """beta and gamma of (4.12)."""
    return max(1 / 4, 1 / 2 - 2 / dimension), min(1 / 4, 2 / dimension)


@dataclass(frozen=True)
class Drift:
    """The two terms at h = theta2 - theta1. `a` is None where it diverges and is negligible."""

    a: float | None
    b: float
    dimension: int
    rows: int
    alpha: float

    @property
    def direction(self) -> Direction | None:
        if self.a is None:
            return None
        return "good" if self.a > 0 else "bad" if self.a < 0 else "degenerate"

    @property
    def threshold_exponent(self) -> float:
        beta, gamma = exponents(self.dimension)
        return 1 / 4 if not self.a else beta if self.a > 0 else gamma

    @property
    def two_term_power(self) -> float:
        return self._power(sum(self._terms()))

    def regimes(self) -> list[Regime]:
        """From the largest differences to the smallest."""
        first, second = self._terms()
        if self.dimension == CRITICAL_DIMENSION:
            at = [Regime(1 / 4, 1 / 4, self.two_term_power, "Phi(z_alpha + a(h) + b(h))")]
        elif self.dimension < CRITICAL_DIMENSION or not self.a:
            at = [Regime(1 / 4, 1 / 4, self._power(second), "Phi(z_alpha + b(h))")]
        else:
            beta, gamma = exponents(self.dimension)
            at = [
                Regime(gamma, gamma, float(first + second > 0), "1 if a(h) + b(h) > 0, else 0"),
                Regime(gamma, beta, float(first > 0), "1 if a(h) > 0, else 0"),
                Regime(beta, beta, self._power(first), "Phi(z_alpha + a(h))"),
            ]
        large, small = at[0].b_from, at[-1].b_from
        return [Regime(0.0, large, 1.0, "1"), *at, Regime(small, None, self.alpha, "alpha")]

    def _terms(self) -> tuple[float, float]:
        first = (self.a or 0.0) * self.rows ** (1 / 2 - 2 / self.dimension)
        return first, self.b * math.sqrt(self.rows)

    def _power(self, shift: float) -> float:
        return float(ndtr(ndtri(self.alpha) + shift))
