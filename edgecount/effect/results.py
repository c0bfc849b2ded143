"""The size of a difference, as it appears in a result."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Effect:
    """How far apart the distributions are. In high dimension it errs towards no difference."""

    separation: float
    """D = 1 - between / E(between), clipped: 0 for equal distributions, 1 for disjoint ones."""
    interval: list[float]
    """A 95% interval for `separation`, as [low, high]."""
    henze_penrose: float
    """The Henze-Penrose dissimilarity, 1 - 2pq (1 - D)."""
    bayes_error: list[float]
    """Bounds [low, high] on the error of the best possible classifier."""
    magnitude: Literal["negligible", "small", "medium", "large"]
