"""What a power prediction and a simulation return. Intervals are 95%, as [low, high]."""

from dataclasses import dataclass
from typing import Literal

from edgecount.base.notice import Notice
from edgecount.power.cost import Method

Direction = Literal["good", "bad", "degenerate"]
Axis = Literal["n", "effect", "k", "share"]
Unknown = Literal["sample_size", "effect", "share"]


@dataclass(frozen=True)
class GraphConstants:
    """Averages per point of the graph on a uniform Poisson process."""

    kind: Literal["knn", "mst"]
    k: int
    degree_variance: float
    """V: the variance of the in-degree (K-NN) or of the degree (trees)."""
    mutual_neighbours: float | None
    """M: the mean number of a point's neighbours that also have it as a neighbour."""
    c_k2: float | None
    """C_{K,2}: the mean sum of squared distances to the K neighbours."""


@dataclass(frozen=True)
class Regime:
    """One case of Theorem 4.2, for differences that shrink as h N^-b."""

    b_from: float
    b_to: float | None
    """Equal to `b_from` at a threshold; otherwise the range is open. Null means no upper end."""
    power: float
    """The limiting power. At a threshold, h is the one that gives the model's difference at N."""
    formula: str


@dataclass(frozen=True)
class SamplingLimit:
    """The limits that depend on whether the sample sizes are random."""

    sigma2: float
    """The limit of Var(T) / N under the model."""
    null_sigma2: float
    """The same with no difference."""
    a: float | None
    """The first-order term, at h = theta2 - theta1."""
    b: float | None
    """The second-order term, at h = theta2 - theta1."""
    two_term_power: float | None
    """Phi(z_alpha + a N^(1/2 - 2/d) + b N^(1/2)). It explains; `power` predicts."""
    regimes: list[Regime] | None


@dataclass(frozen=True)
class StatisticLimit:
    """The limits of one count T of edges between the samples."""

    t_over_n: float
    null_t_over_n: float
    kappa2: float
    """The part of the Poissonized variance that comes from the labels (Theorem 3.1)."""
    tau2: float
    """The part that comes from the points (Theorem 3.3)."""
    direction: Direction | None
    """By the sign of a. In a bad direction the test is biased from dimension 8 on."""
    threshold_exponent: float | None
    """Differences along this direction are detected down to order N^-exponent."""
    poissonized: SamplingLimit
    fixed: SamplingLimit


@dataclass(frozen=True)
class Limit:
    """The theory as N grows. A member is null where it does not apply, and `notes` says why."""

    henze_penrose: float
    separation: float
    """The limit of a test's `effect.separation`: 0 for equal distributions, 1 for disjoint."""
    graph: GraphConstants | None
    information: float | None
    """h'Ih, the Fisher information along h = theta2 - theta1."""
    curvature: float | None
    """J(h), the integral in the paper's (4.6)."""
    boundary: float | None
    """What the edge of a truncated family adds to J(h)."""
    beta: float | None
    """Differences below N^-beta are never detected, whatever their direction."""
    gamma: float | None
    """Differences above N^-gamma are always detected."""
    direction: Direction | None
    """That of the chosen statistic, if it is `directed` or `original`."""
    directed: StatisticLimit | None
    symmetrised: StatisticLimit | None
    """Statistic `original`: the symmetrised K-NN test, or Friedman and Rafsky's on trees."""
    notes: list[str]


@dataclass(frozen=True)
class CurvePoint:
    value: float
    power: float
    power_interval: list[float]


@dataclass(frozen=True)
class Curve:
    over: Axis
    points: list[CurvePoint]


@dataclass(frozen=True)
class Solution:
    """The smallest sample size, effect or share that has the target power."""

    solve_for: Unknown
    target_power: float
    status: Literal["solved", "unreachable"]
    message: str
    n1: int | None = None
    n2: int | None = None
    effect: float | None = None
    """As a multiple of theta2 - theta1."""
    theta2: list[float] | None = None
    interval: list[float] | None = None
    """For n1 + n2, the effect or the share."""
    power: float | None = None
    """The power at the solution."""
    power_interval: list[float] | None = None
    searched: Curve | None = None
    """Every value that the solver tried."""
    share: float | None = None
    """Of the rows in which a change is planted."""


@dataclass(frozen=True)
class PowerResult:
    power: float
    power_interval: list[float]
    n1: int
    n2: int
    """The sizes that `power` is for: as given, else the solution's, else about 1,000 in all."""
    test: str
    alpha: float
    method: Literal[Method, "pilot", "planted"]
    draws: int
    """The data sets, or the subsamples of the pilot, behind `power`."""
    limit: Limit | None
    """Null with no model."""
    solution: Solution | None
    curves: list[Curve]
    warnings: list[Notice]


@dataclass(frozen=True)
class SimulationCell:
    """One test at one grid point."""

    power: float
    power_interval: list[float]
    test: str
    test_index: int
    point_index: int
    n1: int
    n2: int
    dimension: int
    effect: float | None
    h: float | None
    b: float | None
    theta2: list[float]
    alpha: float
    method: Method
    replications: int
    """Those finished so far."""
    predicted_power: float | None
    """Beside plain replication: the conditional prediction from the first few data sets."""
    limit_power: float | None
    """The two-term limit, for the K-NN statistics `directed` and `original`."""


@dataclass(frozen=True)
class SimulationResult:
    cells: list[SimulationCell]
    """By grid point, then by test. A partial result lacks the points not yet begun."""
    method: Literal["plain", "conditional"]
    sizes: Literal["fixed", "poissonized"]
    seed: int
    complete: bool
