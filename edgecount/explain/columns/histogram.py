"""A numeric column's distribution in each sample, on bins that a reader can name."""

import math

import numpy as np

from edgecount.base.arrays import Floats, Longs
from edgecount.design.columns.infinite import Unbounded
from edgecount.explain.results import Histogram
from edgecount.tables.table import Column

_MOST_BINS, _FEWEST_BINS = 40, 10
_FENCE = 3.0
"""Tukey's "far out": so many interquartile ranges beyond a quartile."""
_LARGEST = 1e300
_DAY = 86_400


def histogram_of(column: Column, cells: Floats, bounds: Longs) -> Histogram | None:
    """`cells` come sample by sample, and are infinite where missing."""
    samples = [np.sort(cells[bounds[g] : bounds[g + 1]]) for g in range(len(bounds) - 1)]
    samples = [values[: np.searchsorted(values, np.inf)] for values in samples]
    filled = [values for values in samples if len(values)]
    if not filled:
        return None
    least, greatest = column.finite if isinstance(column, Unbounded) else (-_LARGEST, _LARGEST)
    lows, highs = zip(*map(_bulk, filled), strict=True)
    low, high = (min(max(end, least), greatest) for end in (min(lows), max(highs)))
    unit = _DAY if column.type == "date" else 1
    whole = not any((values % unit).any() for values in filled)
    bins = min(max(2 * math.sqrt(min(map(len, filled))), _FEWEST_BINS), _MOST_BINS)
    edges = _edges(low / unit, high / unit, bins, whole) * unit
    if not (np.diff(edges) > 0).all():  # The values differ only in their last digits.
        return None
    # A value on an edge, such as 0.3 on 3 * 0.1, belongs to the bin that starts there.
    cuts = edges - 1e-9 * (edges[1] - edges[0])
    cuts[0], cuts[-1] = max(cuts[0], least), min(cuts[-1], np.nextafter(greatest, np.inf))
    counts = [np.diff([0, *np.searchsorted(values, cuts), len(values)]) for values in samples]
    shares = (np.array(counts) / np.diff(bounds)[:, None]).round(6)
    below, inside, above = shares[:, 0].tolist(), shares[:, 1:-1].tolist(), shares[:, -1].tolist()
    return Histogram(edges.tolist(), inside, below, above, column.type == "date")


def _bulk(ordered: Floats) -> tuple[float, float]:
    """The range without far-out values, which would squeeze all others into one bin."""
    size = len(ordered)
    for tail in (size // 4, size // 50, 0):
        low, high = float(ordered[tail]), float(ordered[-1 - tail])
        if high > low:
            break
    reach = _FENCE * (high - low)
    first = np.searchsorted(ordered, low - reach)
    last = np.searchsorted(ordered, high + reach, "right") - 1
    return float(ordered[first]), float(ordered[last])


def _edges(low: float, high: float, bins: float, whole: bool) -> Floats:
    if whole and high - low <= 1.5 * bins:
        return low - 0.5 + np.arange(high - low + 2)
    width = max((high - low) / bins or abs(high), 1e-300)
    decade = 10.0 ** math.floor(math.log10(width))
    step = next(decade * multiple for multiple in (1, 2, 5, 10) if decade * multiple >= 0.8 * width)
    first, last = math.floor(low / step), math.floor(high / step + 1e-9)
    return (float(first) + np.arange(last - first + 2)) * step
