"""The verdict, the settings and the pairwise comparisons, as they appear in a result."""

from dataclasses import dataclass
from typing import Literal

from edgecount.design.summary import Settling
from edgecount.effect.results import Effect
from edgecount.graphs.kinds.catalogue import GraphName
from edgecount.points.options import Metric, Scale
from edgecount.statistics.catalogue import StatisticName

Verdict = Literal["different", "no_difference_found", "equivalent", "inconclusive"]


@dataclass(frozen=True)
class ReadingResult:
    """The test under one way of reading the data."""

    assumes: str
    """What must be so for this reading to be the right one."""
    p_value: float
    reject: bool
    options: Settling
    """Add those that are not null to the request, to choose this reading."""
    gap_interval: list[float] | None = None


@dataclass(frozen=True)
class Inconclusive:
    """Why there is no verdict."""

    reason: Literal["too_few_rows", "readings_disagree", "margin_within_interval"]
    message: str
    """The cause, and what settles it."""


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
    metric: Literal[Metric, "given"]
    scale: Scale
    statistic: StatisticName
    calibration: Literal["asymptotic", "permutation", "exact"]
    """`exact` means a known null law, or every relabelling enumerated."""
    permutations: int | None
    alpha: float
    seed: int
    n1: int
    n2: int
    margin: float | None = None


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
    verdict: Verdict
    inconclusive: Inconclusive | None = None
