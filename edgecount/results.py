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
    """True if the graph was not built again."""
    result: bool = False
    """True if the whole result is that of an earlier, equal request."""


@dataclass(frozen=True)
class TestResult:
    verdict: Verdict
    """What the test concludes. `inconclusive` is no all-clear: see the member of that name."""
    p_value: float
    """The chance of evidence this strong if the samples do not differ."""
    reject: bool
    """True if `p_value` is at most alpha."""
    edges: Edges | None
    """The graph's edges, by the samples at their ends. Null if they were not counted."""
    statistics: dict[str, Statistic]
    """By name. The verdict rests on `settings.statistic` alone."""
    effect: Effect | None
    """How large the difference is. With more than two groups, see `pairwise` instead."""
    settings: Settings
    """The options as they were resolved."""
    data: DataSummary
    """Which rows and columns were compared, and how."""
    warnings: list[Notice]
    """What to know before relying on the result."""
    null_distribution: NullDistribution | None = None
    """What the statistic would be if the samples did not differ."""
    adaptive: Adaptive | None = None
    """With statistic `adaptive`, the evidence from each of its parts."""
    explanation: Explanation | None = None
    """How, in which columns and at which rows the samples differ. Null if `explain` is false."""
    pairwise: list[Comparison] | None = None
    """With more than two groups, every pair of them."""
    cached: Cached = Cached()
    """What was reused from earlier requests."""
    inconclusive: Inconclusive | None = None
    """With that verdict, its cause and what settles it."""
    readings: list[ReadingResult] = field(default_factory=list)
    """Where the data can be read in two ways, both, the cautious one first. Otherwise empty."""
