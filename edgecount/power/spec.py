"""Requests for a power prediction and for a simulation, with their cost and their limits."""

import itertools
import math
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from edgecount.base.errors import InvalidInput
from edgecount.base.options import Options, Seed
from edgecount.calibration.counting import least_p
from edgecount.graphs.options import MAX_NEIGHBOURS
from edgecount.points.options import distance_of
from edgecount.power.cost import draw_seconds, method_for, refuse_cost
from edgecount.power.models.spec import Dimension, ModelSpec, Number
from edgecount.power.planted.spec import PlantSpec
from edgecount.power.results import Axis, Unknown
from edgecount.statistics.options import TestOptions

MAX_ROWS = 10_000_000
MAX_VALUES = 100_000_000
MAX_EDGES = 100_000_000
MAX_GRID_POINTS = 2000
MAX_GRID_NUMBERS = 4_000_000
MAX_POWER_SECONDS = 3600.0
MAX_SIMULATION_SECONDS = 86_400.0
# The size search stops, by default, where one data set would take this long.
SEARCH_SECONDS_PER_DRAW = 5.0

Size = Annotated[int, Field(ge=2, le=10**12, strict=True)]
Total = Annotated[int, Field(ge=4, le=10**12, strict=True)]
Numbers = Annotated[list[Number], Field(min_length=1, max_length=MAX_GRID_POINTS)]
Exponent = Annotated[float, Field(ge=0, le=10, strict=True)]


@dataclass(frozen=True)
class Scenario:
    """A model and the sizes to draw from it."""

    model: ModelSpec
    n1: int
    n2: int

    @property
    def shape(self) -> tuple[int, int, int]:
        return self.n1, self.n2, self.model.dimension


def split_rows(rows: int, n1: int, n2: int) -> tuple[int, int]:
    """Two sizes that add up to `rows`, in the ratio n1 : n2."""
    first = min(max(round(rows * n1 / (n1 + n2)), 2), rows - 2)
    return first, rows - first


def check_sizes(test: TestOptions, n1: int, n2: int, dimension: int) -> None:
    """Refuse sizes that the test cannot take, or whose data sets would not fit in memory."""
    rows = n1 + n2
    if rows > MAX_ROWS or rows * dimension > MAX_VALUES:
        raise InvalidInput(
            f"a data set of {rows:,} rows in dimension {dimension:,} would take "
            f"{8e-9 * rows * dimension:,.1f} GB; the limits are {MAX_ROWS:,} rows and "
            f"{MAX_VALUES:,} values, so lower the sizes or the dimension"
        )
    test.check_size(n1, n2, dimension)
    if test.statistic_kind.uses_graph and rows * test.graph.k_for(rows) > MAX_EDGES:
        raise InvalidInput(f"the graph would have over {MAX_EDGES:,} edges; lower k or the sizes")


def fits(test: TestOptions, n1: int, n2: int, dimension: int) -> bool:
    try:
        check_sizes(test, n1, n2, dimension)
    except InvalidInput:
        return False
    return True


def too_few_labellings(test: TestOptions, n1: int, n2: int) -> bool:
    """Whether even the most extreme relabelling has a p-value above alpha."""
    return test.relabels and least_p(np.array([[n1, n2]])) > test.alpha


def _check_metric(test: TestOptions) -> None:
    if distance_of(test.metric) == "given":
        raise ValueError(f"metric '{test.metric}' is for counts, which no model draws; use a pilot")


def with_k(test: TestOptions, k: int) -> TestOptions:
    """The same statistic at another k, although naming a k would change the default one."""
    graph = dict(test.graph) | {"k": k}
    return test.parse(dict(test) | {"graph": graph, "statistic": test.chosen_statistic})


class CurveSpec(Options):
    over: Axis
    """`n` is n1 + n2, in the same ratio. `effect` multiplies theta2 - theta1. `share` is that of a
    planted change."""
    values: Annotated[list[Number], Field(min_length=1, max_length=100)] | None = None
    """Left out: a range around the request's own value."""

    def default_values(self, rows: int, test: TestOptions) -> list[float]:
        if self.over == "n":
            return sorted({max(round(rows * 2**step), 4) for step in (-2, -1, -0.5, 0, 0.5, 1, 2)})
        if self.over == "k":
            return list(scales.usual_ks) if (scales := test.graph_kind.scales) else []
        return [0, 0.25, 0.5, 0.75, 1, 1.25, 1.5, 2]

    @model_validator(mode="after")
    def _check_values(self) -> Self:
        ranges = {"n": (4, MAX_ROWS), "k": (1, MAX_NEIGHBOURS)}
        if self.over in ranges:
            low, high = ranges[self.over]
            if any(value % 1 or not low <= value <= high for value in self.values or ()):
                raise ValueError(f"values of {self.over} must be whole, from {low} to {high:,}")
        if self.over == "share" and any(not 0 <= value <= 1 for value in self.values or ()):
            raise ValueError("values of share must be from 0 to 1")
        return self


class PowerSpec(Options):
    """What would this test detect? From a model, from pilot samples, or from a table."""

    model: ModelSpec | None = None
    """The two distributions. Leave it out to use pilot samples or `plant`."""
    plant: PlantSpec | None = None
    """A change to plant in rows that are drawn from one table."""
    n1: Size | None = None
    """Rows of x. It may be left out with pilot samples, or when solving for the sample size."""
    n2: Size | None = None
    """Rows of y. It goes with `n1`."""
    test: TestOptions = TestOptions()
    """The options of the test whose power is wanted. Left out, the default test."""
    precision: Annotated[float, Field(ge=0.001, le=0.25, strict=True)] | None = None
    """Data sets are added until the 95% interval reaches no further than this from the power.
    Left out: 0.02, or 0.05 with `plant`."""
    target_power: Annotated[float, Field(gt=0, le=0.999, strict=True)] | None = None
    """Solve for the smallest sample size, effect or share that has this power."""
    solve_for: Unknown | None = None
    """Left out, a `target_power` solves for the sample size, in the ratio n1 : n2."""
    max_rows: Annotated[int, Field(ge=4, le=MAX_ROWS, strict=True)] | None = None
    """The largest n1 + n2 that the solver tries. Left out, it follows from the test's cost."""
    curves: Annotated[list[CurveSpec], Field(max_length=3)] = Field(default=[])
    """Also give the power over a range of sizes, effects, k or shares."""
    seed: Seed = 0
    """Of the random draws. The same request always gives the same answer."""

    @property
    def wanted_precision(self) -> float:
        return self.precision or (0.05 if self.plant else 0.02)

    @property
    def unknown(self) -> Unknown | None:
        return None if self.target_power is None else self.solve_for or "sample_size"

    @property
    def ratio(self) -> tuple[int, int]:
        return self.n1 or 1, self.n2 or 1

    def check_source(self, samples: set[str]) -> None:
        """Refuse a request that has both a model and samples, or neither."""
        if self.plant is not None and samples != {"data"}:
            raise InvalidInput("plant needs one table, as data or dataset")
        if bool(samples) == (self.model is not None):
            raise InvalidInput("give either a model or pilot samples x and y, and not both")

    def largest_rows(self, dimension: int) -> int:
        """Where the search for a sample size ends."""
        if self.max_rows is not None:
            return self.max_rows
        for rows in (int(m * 10**e) for e in range(6, 1, -1) for m in (5, 2, 1)):
            sizes = split_rows(rows, *self.ratio)
            quick = draw_seconds([self.test], *sizes, dimension) <= SEARCH_SECONDS_PER_DRAW
            if quick and fits(self.test, *sizes, dimension):
                return rows
        return 100

    @property
    def estimated_seconds(self) -> float:
        """A rough cost on one core. It is 0 for pilot samples, whose size is not known here."""
        if self.model is None:
            return 0.0
        rows = sum(self.ratio) if self.n1 else 1000
        seconds = self._seconds(self.test, rows) * (8 if self.unknown == "effect" else 1)
        if self.unknown == "sample_size":
            largest = split_rows(self.largest_rows(self.model.dimension), *self.ratio)
            seconds += 10 * draw_seconds([self.test], *largest, self.model.dimension)
        for curve in self.curves:
            for value in curve.values or curve.default_values(rows, self.test):
                test = with_k(self.test, int(value)) if curve.over == "k" else self.test
                seconds += self._seconds(test, int(value) if curve.over == "n" else rows)
        return seconds

    def check_cost(self, max_seconds: float = MAX_POWER_SECONDS) -> None:
        remedy = "lower the sizes, ask for less precision, or name a K-NN statistic such as max"
        refuse_cost(self.estimated_seconds, max_seconds, remedy)

    def _seconds(self, test: TestOptions, rows: int) -> float:
        assert self.model is not None
        sizes = split_rows(rows, *self.ratio)
        spread = 0.025 + 1 / math.sqrt(rows)
        if method_for(test, *sizes, self.model.dimension) == "relabelling":
            spread += 0.02
        draws = max(6.0, (2 * spread / self.wanted_precision) ** 2)
        return draws * draw_seconds([test], *sizes, self.model.dimension)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (self.n1 is None) != (self.n2 is None):
            raise ValueError("give both n1 and n2")
        if self.target_power is None and (self.solve_for or self.max_rows):
            raise ValueError("solve_for and max_rows need a target_power, such as 0.8")
        if self.target_power is not None and self.target_power <= self.test.alpha:
            raise ValueError("target_power must be above alpha, which is reached with no data")
        searched = self.test.statistic_kind.uses_graph and self.test.graph_kind.scales
        if not searched and any(curve.over == "k" for curve in self.curves):
            raise ValueError("a curve over k needs a test on graph knn or mst")
        varied = {self.unknown, *(curve.over for curve in self.curves)}
        if "effect" in varied and self.model is None:
            raise ValueError("an effect needs a model; with samples, use the sample size")
        if "share" in varied and self.plant is None:
            raise ValueError("a share needs a change to plant in a table")
        if (self.model or self.plant) and self.n1 is None and self.unknown != "sample_size":
            raise ValueError("give n1 and n2, or a target_power to solve for them")
        if self.model is not None:
            self._check_model(self.model)
        return self

    def _check_model(self, model: ModelSpec) -> None:
        _check_metric(self.test)
        if model.theta2 is None:
            raise ValueError("model.theta2 is required: the parameter of y's distribution")
        if self.n1 is not None:
            check_sizes(self.test, *self.ratio, model.dimension)
        if self.max_rows is not None:
            check_sizes(self.test, *split_rows(self.max_rows, *self.ratio), model.dimension)
        for curve in self.curves:
            for value in curve.values or ():
                if curve.over == "effect":
                    model.with_effect(value)
                elif curve.over == "n":
                    check_sizes(self.test, *split_rows(int(value), *self.ratio), model.dimension)
                elif self.n1 is not None:
                    check_sizes(with_k(self.test, int(value)), *self.ratio, model.dimension)


class Grid(Options):
    """Every combination of the lists that are given."""

    effect: Numbers | None = None
    """Multiples of theta2 - theta1."""
    n: Annotated[list[Total], Field(min_length=1, max_length=MAX_GRID_POINTS)] | None = None
    """Values of N = n1 + n2, split in the ratio n1 : n2."""
    dimension: Annotated[list[Dimension], Field(min_length=1, max_length=200)] | None = None
    """Numbers of columns. Each theta must then have a single entry."""
    h: Numbers | None = None
    """With `b`, sets theta2 = theta1 + h N^-b in every coordinate, in place of the model's."""
    b: Annotated[list[Exponent], Field(min_length=1, max_length=MAX_GRID_POINTS)] | None = None
    """The rate at which the difference shrinks with N. It goes with `h`."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (self.h is None) != (self.b is None):
            raise ValueError("h and b go together, as theta2 = theta1 + h N^-b; give both")
        if self.h is not None and self.effect is not None:
            raise ValueError("effect and h both set theta2; give one of them")
        if self.size > MAX_GRID_POINTS:
            raise ValueError(
                f"the grid has {self.size:,} points, over the limit of {MAX_GRID_POINTS:,}; thin it"
            )
        return self

    @property
    def size(self) -> int:
        return math.prod(len(values) for _, values in self if values)


@dataclass(frozen=True)
class GridPoint:
    scenario: Scenario
    effect: float | None
    h: float | None
    b: float | None


class SimulationSpec(Options):
    """The power of several tests, on the same draws, at each point of a grid."""

    model: ModelSpec
    """The two distributions."""
    n1: Size
    """Rows of x."""
    n2: Size
    """Rows of y."""
    tests: Annotated[list[TestOptions], Field(min_length=1, max_length=20)] = Field(
        default=[TestOptions()]
    )
    """The options of each test. Left out, the default test alone."""
    replications: Annotated[int, Field(ge=1, le=10**12, strict=True)] = 200
    """Data sets per grid point."""
    grid: Grid = Grid()
    """What to vary. Left out, there is one point: the model as it is."""
    method: Literal["plain", "conditional"] = "plain"
    """`plain` tests each data set once. `conditional` averages over its labels, so that one data
    set is worth dozens to thousands of plain replications."""
    sizes: Literal["fixed", "poissonized"] = "fixed"
    """`poissonized` draws each data set's sizes from Poisson laws with means n1 and n2."""
    seed: Seed = 0
    """Of the data and the relabellings. A test's own seed is not used."""

    @cached_property
    def points(self) -> list[GridPoint]:
        grid = self.grid
        axes = (grid.dimension, grid.n, grid.effect, grid.h, grid.b)
        return [self._point(*values) for values in itertools.product(*(a or [None] for a in axes))]

    def seconds_per_replication(self, scenario: Scenario) -> float:
        return draw_seconds(self.tests, *scenario.shape, plain=self.method == "plain")

    @property
    def estimated_seconds(self) -> float:
        """A rough cost on one core."""
        return self.replications * sum(
            self.seconds_per_replication(p.scenario) for p in self.points
        )

    def check_cost(self, max_seconds: float = MAX_SIMULATION_SECONDS) -> None:
        remedy = "lower replications or the sizes, or thin the grid"
        if self.method == "plain":
            remedy += "; method 'conditional' needs only about 20 replications"
        refuse_cost(self.estimated_seconds, max_seconds, remedy)

    def _point(self, *values: float | None) -> GridPoint:
        dimension, rows, effect, h, b = values
        n1, n2 = split_rows(int(rows), self.n1, self.n2) if rows else (self.n1, self.n2)
        model = self.model.changed(dimension=dimension) if dimension else self.model
        if h is not None and b is not None:
            model = model.changed(theta2=[theta + h * (n1 + n2) ** -b for theta in model.theta1])
        elif effect is not None:
            model = model.with_effect(effect)
        return GridPoint(Scenario(model, n1, n2), effect, h, b)

    def _measure_grid(self) -> None:
        """Each point gets a copy of the model, and each cell of the result a copy of theta2."""
        model = self.model
        theta = max(len(model.theta1), len(model.theta2 or ()))
        vectors = [*(model.covariance1 or ()), *(model.covariance2 or ())]
        vectors += [component.mean for component in model.components or ()]
        numbers = self.grid.size * (theta * (1 + len(self.tests)) + sum(map(len, vectors)))
        if numbers > MAX_GRID_NUMBERS:
            raise ValueError(
                f"the grid's models and results would hold {numbers:,} numbers, over the limit of "
                f"{MAX_GRID_NUMBERS:,}; thin the grid, or give theta as one entry for all"
            )

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.model.theta2 is None and self.grid.h is None:
            raise ValueError("give model.theta2, or h and b in the grid")
        for test in self.tests:
            _check_metric(test)
        self._measure_grid()
        try:
            scenarios = [point.scenario for point in self.points]
        except InvalidInput as error:
            raise ValueError(f"a grid point is outside the model: {error}") from None
        for sizes in dict.fromkeys(one.shape for one in scenarios):
            for test in self.tests:
                check_sizes(test, *sizes)
        return self
