"""The settings and the pairwise comparisons, as they appear in a result."""

from dataclasses import dataclass
from typing import Literal

from edgecount.effect.results import Effect
from edgecount.graphs.kinds.catalogue import GraphName
from edgecount.points.options import Distance, Scale
from edgecount.statistics.catalogue import StatisticName


@dataclass(frozen=True)
class GraphSettings:
    kind: GraphName
    k: int
    engine: Literal["exact", "hnsw"]
    approximate: bool
    recall: float | None
    """With HNSW, the share of true neighbours found, estimated on sampled rows."""


@dataclass(frozen=True)
class Settings:
    """The options as resolved."""

    graph: GraphSettings | None
    """Null for a statistic that uses no graph."""
    metric: Distance
    scale: Scale
    statistic: StatisticName
    calibration: Literal["asymptotic", "permutation", "exact"]
    """`exact` means a known null law, or every relabelling enumerated."""
    permutations: int | None
    alpha: float
    seed: int
    n1: int
    n2: int


@dataclass(frozen=True)
class Comparison:
    """Two of several groups."""

    x: str
    y: str
    p_value: float
    adjusted_p_value: float
    """Corrected for all the comparisons (Holm), and never below the overall p-value."""
    reject: bool
    effect: Effect | None
