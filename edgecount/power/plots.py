"""Power curves as SVG or PNG."""

import io
import math
import threading
from typing import Literal

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import LogLocator, NullFormatter, StrMethodFormatter

from edgecount.power.panels import AXIS_TITLES, MAX_PANELS, Panel, Series, panels_of
from edgecount.power.results import PowerResult, SimulationResult

ImageFormat = Literal["svg", "png"]

# Okabe and Ito's palette, which colour-blind readers can tell apart.
_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
_MARKERS = "os^Dv"
# Matplotlib's settings are global.
_DRAWING = threading.Lock()


def plot(result: SimulationResult | PowerResult, image_format: ImageFormat = "svg") -> bytes:
    """The power with its intervals. The same result always gives the same bytes."""
    image = io.BytesIO()
    with _DRAWING, rc_context({"svg.hashsalt": "edgecount", "svg.fonttype": "none"}):
        figure = _figure(result)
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


def _draw(axes: Axes, panel: Panel) -> dict[str, Line2D]:
    """Returns the legend's entries."""
    axes.set_title(panel.title, fontsize="medium")
    axes.set_xlabel(AXIS_TITLES[panel.over])
    if panel.logarithmic:
        axes.set_xscale("log")
        span = panel.values[-1] / panel.values[0]
        multiples = (1,) if span > 200 else (1, 3) if span > 30 else (1, 2, 5)
        axes.xaxis.set_major_locator(LogLocator(subs=multiples, numticks=7))
        axes.xaxis.set_minor_formatter(NullFormatter())
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.10g}"))
    for alpha in panel.alphas:
        axes.axhline(alpha, color="grey", linewidth=0.8, zorder=0)
    if panel.target:
        axes.axhline(panel.target, color="grey", linestyle="--", linewidth=0.8)
    return {series.name: _draw_series(axes, series) for series in panel.series if series.points}


def _draw_series(axes: Axes, series: Series) -> Line2D:
    values, colour = (
        [point.value for point in series.points],
        _COLOURS[series.style % len(_COLOURS)],
    )
    low, high = zip(*(point.power_interval for point in series.points), strict=True)
    axes.vlines(values, low, high, color=colour, linewidth=1)
    for powers, style in ((series.predicted, "-"), (series.limits, ":")):
        if powers:
            drawn = [math.nan if power is None else power for power in powers]
            axes.plot(values, drawn, color=colour, linestyle=style, linewidth=1.1)
    marker, line = _MARKERS[series.style % len(_MARKERS)], "-" if series.joined else "none"
    measured = [point.power for point in series.points]
    return axes.plot(values, measured, color=colour, marker=marker, markersize=4, linestyle=line)[0]


def _figure(result: SimulationResult | PowerResult) -> Figure:
    panels = panels_of(result)
    figure, places = _panels(min(max(len(panels), 1), MAX_PANELS))
    legend: dict[str, Line2D] = {}
    for axes, panel in zip(places, panels, strict=False):
        legend |= _draw(axes, panel)
    if isinstance(result, PowerResult):
        figure.suptitle(f"Predicted power of {result.test}", fontsize="medium")
        return figure
    if any(cell.predicted_power is not None for cell in result.cells):
        legend["lines: predicted"] = Line2D([], [], color="grey")
    if any(cell.limit_power is not None for cell in result.cells):
        legend["two-term limit"] = Line2D([], [], color="grey", linestyle=":")
    # About 13 characters fit in an inch, and a marker takes the room of 8.
    widest = 8 + max(map(len, legend), default=0)
    columns = max(int(13 * figure.get_figwidth() / widest), 1)
    figure.legend(legend.values(), legend, loc="outside lower center", ncols=columns, frameon=False)
    if len(panels) > MAX_PANELS:
        figure.suptitle(f"The first {MAX_PANELS} of {len(panels)} panels", fontsize="medium")
    return figure
