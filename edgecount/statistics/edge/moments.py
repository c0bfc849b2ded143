"""Exact moments of the within-sample edge weights R1 and R2 under random relabelling.

Split the pair weights as W_ij = mean + a_i + a_j + residual_ij. The difference Rd = R1 - R2 sees
only the row terms a, and Rw = ((n2 - 1) R1 + (n1 - 1) R2) / (N - 2) only the residual, so the two
are uncorrelated. With S the total weight, Q the sum of W^2 and G = sum (deg_i - 2S/N)^2:

    Var Rd = n1 n2 / (N)_2 * G
    Var Rw = (n1)_2 (n2)_2 / (N)_4 * (Q - G / (N - 2) - 2 S^2 / (N)_2)

Unlike the textbook form, this subtracts no terms of order N^2 to leave order N.
"""

from dataclasses import dataclass
from functools import cached_property

from edgecount.base.arrays import Floats, Numbers


@dataclass(frozen=True)
class GraphShape:
    """All that the moments need to know of a graph."""

    rows: int
    total: float
    excess_degree: Floats
    """Per node, a row's degree less the mean degree."""
    degree_squares: float
    residual_squares: float


@dataclass(frozen=True)
class NullMoments:
    """`n1` is an array where relabelling whole subjects changes the number of x rows."""

    shape: GraphShape
    n1: Numbers

    @cached_property
    def n2(self) -> Numbers:
        return self.shape.rows - self.n1

    @cached_property
    def weighted_variance(self) -> Numbers:
        n1, n2, rows = self.n1, self.n2, self.shape.rows
        chance = n1 / rows * (n1 - 1) / (rows - 1) * n2 / (rows - 2) * (n2 - 1) / (rows - 3)
        return chance * self.shape.residual_squares

    @cached_property
    def difference_variance(self) -> Numbers:
        rows = self.shape.rows
        return self.n1 / rows * self.n2 / (rows - 1) * self.shape.degree_squares

    def mean(self, a: Numbers, b: Numbers) -> Numbers:
        """E(a R1 + b R2)."""
        n1, n2, rows = self.n1, self.n2, self.shape.rows
        return self.shape.total * (a * n1 * (n1 - 1) + b * n2 * (n2 - 1)) / (rows * (rows - 1))

    def loadings(self, a: Numbers, b: Numbers) -> tuple[Numbers, Numbers]:
        """a R1 + b R2 as multiples of Rw and Rd."""
        return a + b, (a * (self.n1 - 1) - b * (self.n2 - 1)) / (self.shape.rows - 2)

    def variance(self, a: Numbers, b: Numbers) -> Numbers:
        """Var(a R1 + b R2)."""
        weighted, difference = self.loadings(a, b)
        return weighted**2 * self.weighted_variance + difference**2 * self.difference_variance


def residual_squares(rows: int, total: float, squares: float, degree_squares: float) -> float:
    """Q - G / (N - 2) - 2 S^2 / (N)_2."""
    return squares - degree_squares / (rows - 2) - 2 * total**2 / (rows * (rows - 1))
