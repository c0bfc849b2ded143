"""What a test returns."""

from dataclasses import dataclass
from typing import Literal

from edgecount.explain.results import Explanation
from edgecount.graphs.graph import Distance
from edgecount.notice import Notice
from edgecount.options import GraphKind, Scale, StatisticName
from edgecount.samples.summary import DataSummary


@dataclass(frozen=True)
class Edges:
    """Edge weight by the samples at its ends. Averaging over ties makes these fractional."""

    total: float
    within_x: float
    within_y: float
    between: float


@dataclass(frozen=True)
class Statistic:
    """One statistic. A member is null where it has no meaning."""

    value: float | None
    null_mean: float | None
    null_variance: float | None
    z: float | None
    p_value: float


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


@dataclass(frozen=True)
class GraphSettings:
    kind: GraphKind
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
class Part:
    """One ingredient of the adaptive test."""

    name: str
    k: int | None
    sees: Literal["shift", "spread", "correlation", "shape", "local"]
    """The kind of difference that this part responds to most."""
    p_value: float
    """On its own, before the correction for trying several parts."""


@dataclass(frozen=True)
class Adaptive:
    fired: Part
    """The part with the strongest evidence."""
    parts: list[Part]


@dataclass(frozen=True)
class NullDistribution:
    """A histogram of the chosen statistic when the samples do not differ."""

    bin_edges: list[float]
    probabilities: list[float]
    observed: float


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


@dataclass(frozen=True)
class Cached:
    graph: bool = False
    result: bool = False


@dataclass(frozen=True)
class TestResult:
    p_value: float
    reject: bool
    edges: Edges | None
    statistics: dict[str, Statistic]
    effect: Effect | None
    settings: Settings
    data: DataSummary
    warnings: list[Notice]
    null_distribution: NullDistribution | None = None
    adaptive: Adaptive | None = None
    explanation: Explanation | None = None
    pairwise: list[Comparison] | None = None
    """With more than two groups, every pair of them."""
    cached: Cached = Cached()
