"""The tests without a graph as the catalogue lists them, with their limits and costs."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from edgecount.statistics.kind import LOOKUP_SECONDS, StatisticKind, Workload

if TYPE_CHECKING:
    from edgecount.statistics.classical.classical_test import ClassicalTest
    from edgecount.statistics.ground import Ground
    from edgecount.work import Work

MAX_DEPTH_WORK = 1e11
"""Roughly the multiplications that a depth test may take."""


@dataclass(frozen=True)
class _DepthCost:
    multiplications: Callable[[int, int], float]
    """For one labelling, by rows and columns."""
    seconds_each: float
    fewest_labellings: int = 1

    def seconds(self, load: Workload) -> float:
        work = self.multiplications(load.rows, load.columns)
        return load.labellings * (2e-5 + self.seconds_each * work)

    def size_problem(self, load: Workload) -> str | None:
        labellings = max(load.relabellings, self.fewest_labellings)
        if self.multiplications(load.rows, load.columns) * labellings <= MAX_DEPTH_WORK:
            return None
        return (
            f"is out of reach for {load.rows:,} rows of {load.columns} columns; "
            "use fewer rows or permutations, or adaptive"
        )


_MAHALANOBIS = _DepthCost(lambda rows, columns: rows * (columns**2 + 200), 3e-10)
_SPATIAL = _DepthCost(lambda rows, columns: rows**2 * (columns + 8) / 8, 4.8e-10, 256)


def _moment_seconds(load: Workload) -> float:
    products = load.rows * load.columns * (load.columns + load.labellings)
    return 3e-4 + load.drawing_seconds + 2e-10 * products


def _rank_seconds(load: Workload) -> float:
    return _moment_seconds(load) + LOOKUP_SECONDS * load.observed


def _one_column(load: Workload) -> str | None:
    if load.columns == 1:
        return None
    return f"takes one column, not {load.columns}; pick one or use adaptive"


def _pooled_covariance(load: Workload) -> str | None:
    if load.rows > load.columns + 1:
        return None
    return f"needs over {load.columns + 1} pooled rows; use adaptive"


def _covariance_of_x(load: Workload) -> str | None:
    if load.n1 > load.columns + 1:
        return _MAHALANOBIS.size_problem(load)
    return f"needs over {load.columns + 1} rows in x; use depth_spatial"


def _hotelling() -> "type[ClassicalTest]":
    from edgecount.statistics.classical.parametric import Hotelling

    return Hotelling


def _likelihood_ratio() -> "type[ClassicalTest]":
    from edgecount.statistics.classical.parametric import ScaleLikelihoodRatio

    return ScaleLikelihoodRatio


def _mahalanobis_depth() -> "type[ClassicalTest]":
    from edgecount.statistics.classical.depth import MahalanobisDepth

    return MahalanobisDepth


def _spatial_depth() -> "type[ClassicalTest]":
    from edgecount.statistics.classical.depth import SpatialDepth

    return SpatialDepth


def _kolmogorov_smirnov() -> "type[ClassicalTest]":
    from edgecount.statistics.classical.univariate import KolmogorovSmirnov

    return KolmogorovSmirnov


def _mann_whitney() -> "type[ClassicalTest]":
    from edgecount.statistics.classical.univariate import MannWhitney

    return MannWhitney


def _kind(
    name: str,
    load: Callable[[], "type[ClassicalTest]"],
    sees: Literal["shift", "spread"],
    seconds: Callable[[Workload], float],
    size_problem: Callable[[Workload], str | None] = lambda load: None,
) -> StatisticKind:
    def procedure(ground: "Ground", options: object, work: "Work") -> "ClassicalTest":
        from edgecount.points.alignment import aligned

        points, strata = ground.source.points, ground.stratum_of_row
        # Within pairs, a shift shows in the differences, and a change of spread does not.
        points = aligned(points, strata) if strata is not None and sees == "shift" else points
        return load()(points, name, work)

    return StatisticKind(
        name=name, procedure=procedure, seconds=seconds, size_problem=size_problem, sees=sees
    )


CLASSICAL_KINDS = (
    _kind("hotelling", _hotelling, "shift", _moment_seconds, _pooled_covariance),
    _kind("likelihood_ratio", _likelihood_ratio, "spread", _moment_seconds),
    _kind(
        "depth_mahalanobis", _mahalanobis_depth, "spread", _MAHALANOBIS.seconds, _covariance_of_x
    ),
    _kind("depth_spatial", _spatial_depth, "spread", _SPATIAL.seconds, _SPATIAL.size_problem),
    _kind("kolmogorov_smirnov", _kolmogorov_smirnov, "shift", _rank_seconds, _one_column),
    _kind("mann_whitney", _mann_whitney, "shift", _rank_seconds, _one_column),
)
