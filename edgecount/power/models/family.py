"""What a family of distributions provides."""

from abc import ABC, abstractmethod

import numpy as np
from numpy.random import Generator

from edgecount.base.arrays import Flags, Floats


class Family(ABC):
    """Distributions indexed by a vector theta. Points are the rows of a matrix."""

    @abstractmethod
    def sample(self, theta: Floats, rows: int, rng: Generator) -> Floats: ...

    @abstractmethod
    def log_density(self, theta: Floats, points: Floats) -> Floats:
        """Normalised, and valid inside the support."""

    @abstractmethod
    def score(self, theta: Floats, h: Floats, points: Floats) -> Floats:
        """The derivative of the log density as theta moves along h."""

    def contains(self, points: Floats) -> Flags:
        """Which points are in the support, which does not depend on theta."""
        return np.ones(len(points), dtype=np.bool_)


def row_dots(left: Floats, right: Floats) -> Floats:
    dots: Floats = np.einsum("ij,ij->i", left, right)
    return dots
