"""A result's curves, arranged for drawing. Image files and reports both draw these."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field

from edgecount.power.results import Curve, CurvePoint, PowerResult, SimulationCell, SimulationResult

MAX_PANELS = 12
AXES: dict[str, Callable[[SimulationCell], float | None]] = {
    "b": lambda cell: cell.b,
    "h": lambda cell: cell.h,
    "effect": lambda cell: cell.effect,
    "n": lambda cell: cell.n1 + cell.n2,
    "dimension": lambda cell: cell.dimension,
}
AXIS_TITLES = {
    "b": "b, in θ₂ = θ₁ + h N^(-b)",
    "h": "h, in θ₂ = θ₁ + h N^(-b)",
    "effect": "effect, as a multiple of the assumed difference",
    "share": "share of the rows that is changed",
    "n": "rows in both groups together",
    "dimension": "columns",
    "k": "k, the graph's neighbours or trees",
}


@dataclass(frozen=True)
class Series:
    name: str
    style: int
    points: list[CurvePoint]
    """In rising order of value."""
    joined: bool = True
    """False for plain replication, whose line is the prediction."""
    predicted: list[float | None] = field(default_factory=list)
    limits: list[float | None] = field(default_factory=list)


@dataclass(frozen=True)
class Panel:
    title: str
    over: str
    series: list[Series]
    alphas: list[float]
    target: float | None = None

    @property
    def values(self) -> list[float]:
        return sorted({point.value for series in self.series for point in series.points})

    @property
    def logarithmic(self) -> bool:
        values = self.values
        return (
            self.over in ("n", "k", "dimension") and bool(values) and values[-1] >= 10 * values[0]
        )


def panels_of(result: PowerResult | SimulationResult) -> list[Panel]:
    return _prediction(result) if isinstance(result, PowerResult) else _simulation(result)


def _prediction(result: PowerResult) -> list[Panel]:
    solution = result.solution
    own = CurvePoint(result.n1 + result.n2, result.power, result.power_interval)
    curves = result.curves or [(solution and solution.searched) or Curve("n", [own])]
    return [
        Panel(
            "",
            curve.over,
            [Series(result.test, 0, sorted(curve.points, key=lambda point: point.value))],
            [result.alpha],
            solution.target_power if solution else None,
        )
        for curve in curves
    ]


def _simulation(result: SimulationResult) -> list[Panel]:
    """The grid's longest axis runs across; each combination of the others gets a panel."""
    lengths = {name: len(set(map(read, result.cells))) for name, read in AXES.items()}
    varied = sorted((name for name in AXES if lengths[name] > 1), key=lambda name: -lengths[name])
    over, *others = varied or ["n"]
    groups: defaultdict[str, defaultdict[int, list[SimulationCell]]]
    groups = defaultdict(lambda: defaultdict(list))
    for cell in sorted(result.cells, key=lambda cell: cell.point_index):
        title = ", ".join(setting(name, AXES[name](cell) or 0) for name in others)
        groups[title][cell.test_index].append(cell)
    alphas = sorted({cell.alpha for cell in result.cells})
    return [
        Panel(title, over, [_series(over, cells) for cells in tests.values()], alphas)
        for title, tests in groups.items()
    ]


def setting(axis: str, value: float) -> str:
    if axis == "dimension":
        return f"{value:,.0f} column{'s' * (value != 1)}"
    return f"{value:,.0f} rows in all" if axis == "n" else f"{axis} = {value:g}"


def _series(over: str, cells: list[SimulationCell]) -> Series:
    cells = sorted(cells, key=lambda cell: AXES[over](cell) or 0)
    return Series(
        cells[0].test,
        cells[0].test_index,
        [CurvePoint(AXES[over](cell) or 0, cell.power, cell.power_interval) for cell in cells],
        joined=cells[0].method != "plain",
        predicted=[cell.predicted_power for cell in cells],
        limits=[cell.limit_power for cell in cells],
    )
