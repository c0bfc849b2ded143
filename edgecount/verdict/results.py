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
    """Of the test under this reading."""
    reject: bool
    """True if `p_value` is at most alpha."""
    options: Settling
    """Add those that are not null to the request, to choose this reading."""
    gap_interval: list[float] | None = None
    """As `effect.gap_interval`, under this reading."""


@dataclass(frozen=True)
class Inconclusive:
    """Why there is no verdict."""

    reason: Literal["too_few_rows", "readings_disagree", "margin_within_interval", "shared_rows"]
    """A stable name for programs."""
    message: str
    """The cause, and what settles it."""


@dataclass(frozen=True)
class GraphSettings:
    kind: GraphName
    """The graph on the pooled rows."""
    k: int
    """Neighbours per row, or successive trees."""
    engine: Literal["exact", "hnsw"]
    """The search that found the neighbours. `hnsw` stands for every approximate one."""
    approximate: bool
    """True if some true neighbours may have been missed. The p-value stays valid."""
    recall: float | None
    """If approximate, the share of true neighbours found, estimated on sampled rows."""


@dataclass(frozen=True)
class Settings:
    """The options as resolved."""

    graph: GraphSettings | None
    """Null for a statistic that uses no graph."""
    metric: Literal[Metric, "given"]
    """The distance between rows. `given` stands for a matrix of distances."""
    scale: Scale
    """The scaling that was applied to the columns."""
    statistic: StatisticName
    """The one that the verdict rests on."""
    calibration: Literal["asymptotic", "permutation", "exact"]
    """`exact` means a known null law, or every relabelling enumerated."""
    permutations: int | None
    """How many relabellings gave the p-value. Null if a formula did."""
    alpha: float
    """The false-alarm rate."""
    seed: int
    """Of the random relabellings."""
    n1: int
    """Rows of x that were compared."""
    n2: int
    """Rows of y that were compared, or of all the other groups."""
    margin: float | None = None
    """The share of rows below which a difference does not matter, if one was given."""


@dataclass(frozen=True)
class Comparison:
    """Two of several groups."""

    x: str
    """The name of one group."""
    y: str
    """The name of the other."""
    p_value: float
    """Of these two groups alone, before the correction."""
    adjusted_p_value: float
    """Corrected for all the comparisons (Holm), and never below the overall p-value."""
    reject: bool
    """True if `adjusted_p_value` is at most alpha."""
    effect: Effect | None
    """How large the difference between these two is."""
    verdict: Verdict
    """What the test concludes about these two."""
    inconclusive: Inconclusive | None = None
    """With that verdict, its cause and what settles it."""
