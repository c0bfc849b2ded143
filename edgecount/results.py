"""What a test returns."""

from dataclasses import dataclass, field

from edgecount.base.notice import Notice
from edgecount.calibration.results import NullDistribution, Statistic
from edgecount.design.summary import DataSummary
from edgecount.effect.results import Effect
from edgecount.explain.results import Explanation
from edgecount.statistics.results import Adaptive, Edges
from edgecount.verdict.results import Comparison, Inconclusive, ReadingResult, Settings, Verdict


@dataclass(frozen=True)
class Cached:
    graph: bool = False
    result: bool = False


@dataclass(frozen=True)
class TestResult:
    verdict: Verdict
    """What the test concludes. `inconclusive` is no all-clear: see the member of that name."""
    p_value: float
    """The chance of evidence this strong if the samples do not differ."""
    reject: bool
    """True if `p_value` is at most alpha."""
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
    inconclusive: Inconclusive | None = None
    """With that verdict, its cause and what settles it."""
    readings: list[ReadingResult] = field(default_factory=list)
    """Where the data can be read in two ways, both, the cautious one first. Otherwise empty."""
