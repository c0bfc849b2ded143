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
    """The kind of graph."""
    k: int
    """Neighbours per row, or successive trees."""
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
    """The lower end of this range of b."""
    b_to: float | None
    """Equal to `b_from` at a threshold; otherwise the range is open. Null means no upper end."""
    power: float
    """The limiting power. At a threshold, h is the one that gives the model's difference at N."""
    formula: str
    """The limiting power, in symbols."""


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
    """The limiting power for each range of b, as the difference shrinks like N^-b."""


@dataclass(frozen=True)
class StatisticLimit:
    """The limits of one count T of edges between the samples."""

    t_over_n: float
    """The limit of T / N under the model."""
    null_t_over_n: float
    """The same with no difference."""
    kappa2: float
    """The part of the Poissonized variance that comes from the labels (Theorem 3.1)."""
    tau2: float
    """The part that comes from the points (Theorem 3.3)."""
    direction: Direction | None
    """By the sign of a. In a bad direction the test is biased from dimension 8 on."""
    threshold_exponent: float | None
    """Differences along this direction are detected down to order N^-exponent."""
    poissonized: SamplingLimit
    """With sample sizes that are drawn from Poisson laws, as in the paper."""
    fixed: SamplingLimit
    """With fixed sample sizes."""


@dataclass(frozen=True)
class Limit:
    """The theory as N grows. A member is null where it does not apply, and `notes` says why."""

    henze_penrose: float
    """The Henze-Penrose dissimilarity of the two distributions."""
    separation: float
    """The limit of a test's `effect.separation`: 0 for equal distributions, 1 for disjoint."""
    graph: GraphConstants | None
    """The constants of the test's graph."""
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
    """Statistic `directed`: the paper's K-NN test."""
    symmetrised: StatisticLimit | None
    """Statistic `original`: the symmetrised K-NN test, or Friedman and Rafsky's on trees."""
    notes: list[str]
    """Why members are null, and what to bear in mind about the others."""


@dataclass(frozen=True)
class CurvePoint:
    value: float
    """Of what the curve is `over`."""
    power: float
    """The chance that the test finds the difference there."""
    power_interval: list[float]
    """Its 95% interval, as [low, high]."""


@dataclass(frozen=True)
class Curve:
    over: Axis
    """What varies. `n` is n1 + n2, the rows of both samples together."""
    points: list[CurvePoint]
    """The power at each value."""


@dataclass(frozen=True)
class Solution:
    """The smallest sample size, effect or share that has the target power."""

    solve_for: Unknown
    """What was sought."""
    target_power: float
    """The power that was asked for."""
    status: Literal["solved", "unreachable"]
    """`unreachable` if no value within the search has that power."""
    message: str
    """The answer in a sentence, or why there is none."""
    n1: int | None = None
    """For a sample size: the rows of x."""
    n2: int | None = None
    """For a sample size: the rows of y."""
    effect: float | None = None
    """As a multiple of theta2 - theta1."""
    theta2: list[float] | None = None
    """For an effect: the parameter of y's distribution there."""
    interval: list[float] | None = None
    """For n1 + n2, the effect or the share."""
    power: float | None = None
    """The power at the solution."""
    power_interval: list[float] | None = None
    """Its 95% interval, as [low, high]."""
    searched: Curve | None = None
    """Every value that the solver tried."""
    share: float | None = None
    """Of the rows in which a change is planted."""


@dataclass(frozen=True)
class PowerResult:
    power: float
    """The chance that the test finds the assumed difference, from 0 to 1. Studies are often planned
    for 0.8."""
    power_interval: list[float]
    """The 95% interval of this estimate, as [low, high]."""
    n1: int
    """The rows of x that `power` is for: as given, else the solution's, else about 1,000 with
    n2."""
    n2: int
    """The rows of y."""
    test: str
    """A short name for the test."""
    alpha: float
    """The test's false-alarm rate."""
    method: Literal[Method, "pilot", "planted"]
    """How the power was estimated."""
    draws: int
    """The data sets, or the subsamples of the pilot, behind `power`."""
    limit: Limit | None
    """Null with no model."""
    solution: Solution | None
    """The answer to `target_power`. Null without one."""
    curves: list[Curve]
    """Those that the request asked for."""
    warnings: list[Notice]
    """What to know before relying on the result."""
    assumes: str = ""
    """The difference that the power is for, in words."""


@dataclass(frozen=True)
class SimulationCell:
    """One test at one grid point."""

    power: float
    """The estimated chance that the test finds the difference, from 0 to 1."""
    power_interval: list[float]
    """Its 95% interval, as [low, high]."""
    test: str
    """A short name for the test."""
    test_index: int
    """The test's position in the request's `tests`."""
    point_index: int
    """The point's position in the grid."""
    n1: int
    """Rows of x."""
    n2: int
    """Rows of y."""
    dimension: int
    """Columns."""
    effect: float | None
    """The multiple of theta2 - theta1, if the grid sets it."""
    h: float | None
    """In theta2 = theta1 + h N^-b, if the grid sets it."""
    b: float | None
    """In theta2 = theta1 + h N^-b, if the grid sets it."""
    theta2: list[float]
    """The parameter of y's distribution at this point."""
    alpha: float
    """The test's false-alarm rate."""
    method: Method
    """How the power was estimated."""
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
    """As in the request."""
    sizes: Literal["fixed", "poissonized"]
    """As in the request."""
    seed: int
    """As in the request."""
    complete: bool
    """False while some replications are missing."""
    assumes: str = ""
    """The difference that the power is for, in words."""
