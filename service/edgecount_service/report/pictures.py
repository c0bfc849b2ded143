"""What a test report draws: the columns that differ, the rows, and the null distribution."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from edgecount.calibration.results import NullDistribution
from edgecount.explain.results import AxisRange, ColumnDifference, Histogram, Proportion, View
from edgecount.results import TestResult
from edgecount.tables.table import sample_name
from edgecount_service.report import charts
from edgecount_service.report.charts import Axis
from edgecount_service.report.sheets import percent

_GOLDEN = (math.sqrt(5) - 1) / 2
_DRAWN_COLUMNS, _MOST_BARS = 12, 27
_MARGIN = 0.03


@dataclass(frozen=True)
class Outlines:
    x: Axis
    y: Axis
    paths: list[str]
    """One for each sample."""


@dataclass(frozen=True)
class ColumnCard:
    column: ColumnDifference
    outlines: Outlines | None
    bars: list[Proportion]
    notes: list[str]

    @property
    def longest_bar(self) -> float:
        return max(max(bar.shares) for bar in self.bars) or 1.0


@dataclass(frozen=True)
class Scatter:
    x: Axis
    y: Axis
    points: list[tuple[float, float, int]]
    """From the left, from the top, and the sample."""
    edges: str


def column_cards(result: TestResult) -> list[ColumnCard]:
    names = [group.name for group in result.data.groups]
    columns = result.explanation.columns if result.explanation else []
    return [
        _card(column, names, column.name in result.data.text)
        for place, column in enumerate(columns)
        if column.significant and (place < _DRAWN_COLUMNS or column.histogram)
    ]


def _card(column: ColumnDifference, names: list[str], is_text: bool) -> ColumnCard:
    bars, histogram = column.proportions, column.histogram
    notes = ["What differs is how it goes with the other column."] * bool(column.partner)
    if histogram is None or any(bar.label is not None for bar in bars):
        bars = _most_different(bars, max(_MOST_BARS // len(names), 1))
        if bars and sum(sum(bar.shares) for bar in bars) < len(names) - 1e-6:
            notes.append("Only the labels that differ most are shown.")
        return ColumnCard(column, None, bars, notes)
    notes += _beyond(histogram, names)
    if column.change != "missing":
        bars, notes = [], notes + [f"Missing: {_shares(bar.shares, names)}." for bar in bars]
    return ColumnCard(column, _outlines(histogram, "characters" * is_text), bars, notes)


def _most_different(bars: list[Proportion], most: int) -> list[Proportion]:
    kept = sorted(bars, key=lambda bar: min(bar.shares) - max(bar.shares))[:most]
    return [bar for bar in bars if bar in kept]


def _outlines(histogram: Histogram, title: str) -> Outlines:
    edges, tallest = histogram.edges, max(map(max, histogram.shares))
    x = _axis(title, AxisRange(edges[0], edges[-1], histogram.dates), 0, edges[1] - edges[0])
    y = Axis.linear("", 0, 1.05 * tallest or 1, charts.share, least_step=tallest / 3.5)
    return Outlines(x, y, [charts.steps(x, y, edges, shares) for shares in histogram.shares])


def _beyond(histogram: Histogram, names: list[str]) -> list[str]:
    return [
        f"Off the scale to the {side}: {_shares(shares, names)}."
        for side, shares in (("left", histogram.below), ("right", histogram.above))
        if any(shares)
    ]


def _shares(shares: Sequence[float], names: list[str]) -> str:
    found = [(share, name) for share, name in zip(shares, names, strict=True) if share]
    if len(found) > 3:
        return f"from {percent(min(shares))} to {percent(max(shares))} of a group's rows"
    return ", ".join(f"{percent(share)} of {sample_name(name)}" for share, name in found)


def _axis(title: str, span: AxisRange, margin: float, least_step: float = 0) -> Axis:
    if span.dates:
        return Axis.dates(title, span.low, span.high, margin=margin)
    return Axis.linear(title, span.low, span.high, margin=margin, least_step=0.99 * least_step)


def scatter(view: View, samples: int) -> Scatter:
    titles = [f"column {name}" if name.isdecimal() else name for name in view.axes]
    axes = [_axis(title, span, _MARGIN) for title, span in zip(titles, view.ranges, strict=False)]
    # A view from version 0.1.0 has no ranges, and one of a single column has no second axis.
    x, y, *_ = *axes, *(Axis(title, 0, 1, []) for title in [*titles, ""][len(axes) :])
    vertical = view.vertical
    if len(view.axes) == 1:  # a band for each sample
        vertical = [
            1 - (s + 0.2 + 0.6 * (i * _GOLDEN % 1)) / samples for i, s in enumerate(view.sample)
        ]
    inset = Axis("", -_MARGIN, 1 + _MARGIN, [])
    points = [
        (inset.at(across), inset.down(up), sample)
        for across, up, sample in zip(view.horizontal, vertical, view.sample, strict=True)
    ]
    edges = "".join(
        f"M{points[a][0]} {points[a][1]}L{points[b][0]} {points[b][1]}"
        for a, b in zip(view.edge_from, view.edge_to, strict=True)
    )
    # Interleave the samples, so that none is drawn on top of the others.
    mixed = [points[i] for i in sorted(range(len(points)), key=lambda i: i * _GOLDEN % 1)]
    return Scatter(x, y, mixed, edges)


def null_outline(null: NullDistribution) -> tuple[Outlines, float]:
    """And where the observed value is drawn, which is short of it if it is far out."""
    first, last = null.bin_edges[0], null.bin_edges[-1]
    reach = 1.5 * (last - first) or 1.0
    shown = min(max(null.observed, first - reach), last + reach)
    x = Axis.linear("strength of the evidence", min(first, shown), max(last, shown), margin=_MARGIN)
    y = Axis("", 0, 1.15 * max(null.probabilities) or 1, [])
    heights = [max(chance, 0) for chance in null.probabilities]
    return Outlines(x, y, [charts.steps(x, y, null.bin_edges, heights)]), shown
