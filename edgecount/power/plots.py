"""Power curves as SVG or PNG."""

import io
import math
import threading
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Literal

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from edgecount.power.results import Curve, CurvePoint, PowerResult, SimulationCell, SimulationResult

ImageFormat = Literal["svg", "png"]

MAX_PANELS = 12
# Okabe and Ito's palette, which colour-blind readers can tell apart.
_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
_MARKERS = "os^Dv"
_AXES: dict[str, Callable[[SimulationCell], float | None]] = {
    "b": lambda cell: cell.b,
    "h": lambda cell: cell.h,
    "effect": lambda cell: cell.effect,
    "n": lambda cell: cell.n1 + cell.n2,
    "dimension": lambda cell: cell.dimension,
}
_LABELS = {
    "b": "b, in θ₂ = θ₁ + h N^(-b)",
    "h": "h, in θ₂ = θ₁ + h N^(-b)",
    "effect": "effect, as a multiple of θ₂ - θ₁",
    "share": "share of the rows that is changed",
    "n": "rows, n1 + n2",
    "dimension": "dimension",
    "k": "k",
}
# Matplotlib's settings are global.
_DRAWING = threading.Lock()


def plot(result: SimulationResult | PowerResult, image_format: ImageFormat = "svg") -> bytes:
    """The power with its intervals. The same result always gives the same bytes."""
    image = io.BytesIO()
    with _DRAWING, rc_context({"svg.hashsalt": "edgecount", "svg.fonttype": "none"}):
        figure = _prediction(result) if isinstance(result, PowerResult) else _simulation(result)
        metadata = {"Date": None} if image_format == "svg" else None
        figure.savefig(image, format=image_format, dpi=110, metadata=metadata)
    return image.getvalue()


def _panels(count: int) -> tuple[Figure, list[Axes]]:
    columns = 2 if count == 4 else min(count, 3)
    rows = math.ceil(count / columns)
    figure = Figure(figsize=(max(4.4 * columns, 6.4), 3.2 * rows + 0.8), layout="constrained")
    panels = [figure.add_subplot(rows, columns, place + 1) for place in range(count)]
    for axes in panels:
        axes.set(ylim=(-0.03, 1.03), ylabel="power")
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(alpha=0.2)
    return figure, panels


def _draw(axes: Axes, over: str, points: Sequence[CurvePoint], style: int, joined: bool) -> Line2D:
    values = [point.value for point in points]
    colour = _COLOURS[style % len(_COLOURS)]
    low, high = zip(*(point.power_interval for point in points), strict=True)
    axes.vlines(values, low, high, color=colour, linewidth=1)
    axes.set_xlabel(_LABELS[over])
    if over in ("n", "k", "dimension") and max(values) >= 10 * min(values):
        axes.set_xscale("log")
    powers = [point.power for point in points]
    marker, line = _MARKERS[style % len(_MARKERS)], "-" if joined else "none"
    return axes.plot(values, powers, color=colour, marker=marker, markersize=4, linestyle=line)[0]


def _prediction(result: PowerResult) -> Figure:
    searched = result.solution.searched if result.solution else None
    own = CurvePoint(result.n1 + result.n2, result.power, result.power_interval)
    curves = result.curves or [searched or Curve("n", [own])]
    figure, panels = _panels(len(curves))
    for axes, curve in zip(panels, curves, strict=True):
        if curve.points:
            _draw(axes, curve.over, sorted(curve.points, key=lambda p: p.value), 0, joined=True)
        axes.axhline(result.alpha, color="grey", linewidth=0.8)
        if result.solution:
            axes.axhline(result.solution.target_power, color="grey", linestyle="--", linewidth=0.8)
    figure.suptitle(f"Predicted power of {result.test}", fontsize="medium")
    return figure


def _simulation(result: SimulationResult) -> Figure:
    """The grid's longest axis runs across; each combination of the others gets a panel."""
    lengths = {name: len(set(map(read, result.cells))) for name, read in _AXES.items()}
    varied = sorted((name for name in _AXES if lengths[name] > 1), key=lambda name: -lengths[name])
    over, *others = varied or ["n"]
    groups = defaultdict(list)
    for cell in result.cells:
        groups[", ".join(f"{name} = {_AXES[name](cell):g}" for name in others)].append(cell)
    figure, panels = _panels(min(max(len(groups), 1), MAX_PANELS))
    legend: dict[str, Line2D] = {}
    for axes, (title, cells) in zip(panels, groups.items(), strict=False):
        axes.set_title(title, fontsize="medium")
        for index in sorted({cell.test_index for cell in cells}):
            legend |= _draw_test(axes, over, [cell for cell in cells if cell.test_index == index])
    if any(cell.predicted_power is not None for cell in result.cells):
        legend["lines: predicted"] = Line2D([], [], color="grey")
    if any(cell.limit_power is not None for cell in result.cells):
        legend["two-term limit"] = Line2D([], [], color="grey", linestyle=":")
    # About 13 characters fit in an inch, and a marker takes the room of 8.
    widest = 8 + max(map(len, legend), default=0)
    columns = max(int(13 * figure.get_figwidth() / widest), 1)
    figure.legend(legend.values(), legend, loc="outside lower center", ncols=columns, frameon=False)
    if len(groups) > MAX_PANELS:
        figure.suptitle(f"The first {MAX_PANELS} of {len(groups)} panels", fontsize="medium")
    return figure


def _draw_test(axes: Axes, over: str, cells: list[SimulationCell]) -> dict[str, Line2D]:
    cells = sorted(cells, key=lambda cell: _AXES[over](cell) or 0)
    values = [_AXES[over](cell) or 0 for cell in cells]
    points = [CurvePoint(v, c.power, c.power_interval) for v, c in zip(values, cells, strict=True)]
    line = _draw(axes, over, points, cells[0].test_index, joined=cells[0].method != "plain")
    for field, style in (("predicted_power", "-"), ("limit_power", ":")):
        powers = [math.nan if (p := getattr(cell, field)) is None else p for cell in cells]
        axes.plot(values, powers, color=line.get_color(), linestyle=style, linewidth=1.1)
    axes.axhline(cells[0].alpha, color="grey", linewidth=0.8, zorder=0)
    return {cells[0].test: line}
