"""What a test returns."""

from dataclasses import dataclass

from edgecount.base.notice import Notice
from edgecount.calibration.results import NullDistribution, Statistic
from edgecount.design.summary import DataSummary
from edgecount.effect.results import Effect
from edgecount.explain.results import Explanation
from edgecount.statistics.results import Adaptive, Edges
from edgecount.verdict.results import Comparison, Settings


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
