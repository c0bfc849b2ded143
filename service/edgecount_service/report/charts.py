"""The geometry of a test report's charts, in the units of their SVG view boxes."""

import math
from dataclasses import dataclass

from edgecount.calibration.results import NullDistribution
from edgecount.explain.results import View

WIDTH, HEIGHT, MARGIN = 440, 320, 28
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#555555")
"""Okabe and Ito's palette, which colour-blind readers can tell apart."""

_GOLDEN = (math.sqrt(5) - 1) / 2


@dataclass(frozen=True)
class Histogram:
    bars: list[tuple[float, float, float]]
    """Left, width and height."""
    ticks: list[tuple[float, str]]
    observed: float
    off_scale: bool
    """Whether the observed value is too far out to draw in place."""


@dataclass(frozen=True)
class Scatter:
    points: list[tuple[float, float, str]]
    within: str
    """An SVG path of the edges inside a sample."""
    between: str


def colour(sample: int) -> str:
    return COLOURS[sample % len(COLOURS)]


def _across(share: float) -> float:
    return round(MARGIN + share * (WIDTH - 2 * MARGIN), 1)


def histogram(null: NullDistribution) -> Histogram:
    first, last = null.bin_edges[0], null.bin_edges[-1]
    reach = 1.5 * (last - first) or 1.0
    shown = min(max(null.observed, first - reach), last + reach)
    low, high = min(first, shown), max(last, shown)
    span, tallest = high - low or 1.0, max(null.probabilities) or 1.0
    edges = [_across((edge - low) / span) for edge in null.bin_edges]
    bars = [
        (left, round(right - left, 1), round(max(chance, 0) / tallest * (HEIGHT - 3 * MARGIN), 1))
        for left, right, chance in zip(edges, edges[1:], null.probabilities, strict=False)
    ]
    decade = 10 ** math.floor(math.log10(span / 6))
    step = next(decade * m for m in (1, 2, 5, 10) if decade * m >= span / 6)
    marks = (k * step for k in range(math.ceil(low / step), math.floor(high / step) + 1))
    off_scale = shown != null.observed
    ticks = [
        (_across((mark - low) / span), f"{mark:g}")
        for mark in marks
        if not off_scale or abs(mark - shown) > span / 6
    ]
    return Histogram(bars, ticks, _across((shown - low) / span), off_scale)


def scatter(view: View) -> Scatter:
    vertical = view.vertical
    if len(view.axes) == 1:  # a band for each sample
        bands = max(view.sample) + 1
        vertical = [
            1 - (s + 0.2 + 0.6 * (i * _GOLDEN % 1)) / bands for i, s in enumerate(view.sample)
        ]
    points = [
        (_across(x), round(HEIGHT - MARGIN - y * (HEIGHT - 1.4 * MARGIN), 1), colour(sample))
        for x, y, sample in zip(view.horizontal, vertical, view.sample, strict=True)
    ]
    paths: tuple[list[str], list[str]] = ([], [])
    for a, b in zip(view.edge_from, view.edge_to, strict=True):
        line = f"M{points[a][0]} {points[a][1]}L{points[b][0]} {points[b][1]}"
        paths[view.sample[a] != view.sample[b]].append(line)
    # Interleave the samples, so that none is drawn on top of the others.
    mixed = [points[i] for i in sorted(range(len(points)), key=lambda i: i * _GOLDEN % 1)]
    return Scatter(mixed, "".join(paths[0]), "".join(paths[1]))
