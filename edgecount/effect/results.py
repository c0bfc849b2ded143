"""The size of a difference, as it appears in a result."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Effect:
    """How far apart the distributions are."""

    separation: float
    """How well a row's sample can be predicted, as an out-of-fold R-squared: 0 for equal
    distributions, 1 for disjoint ones. It errs towards 0."""
    interval: list[float]
    """Holds the true separation in 95% of cases, as [low, 1]. No data bounds it from above."""
    henze_penrose: float
    """The Henze-Penrose dissimilarity, 1 - 2pq (1 - separation)."""
    bayes_error: list[float]
    """Holds the error of the best possible classifier in 95% of cases, as [0, high]."""
    magnitude: Literal["negligible", "small", "medium", "large"]
    """Of `separation`: small below 0.1, medium below 0.3, and otherwise large."""
    graph_separation: float | None = None
    """1 - between / E(between), clipped. From about five columns on it is far too low."""
    gap: float | None = None
    """The largest difference between the samples' shares of any one set of rows that was tried."""
    gap_interval: list[float] | None = None
    """Holds the true gap in 95% of cases, or in 1 - alpha if that is more, as [low, high]."""
