"""Axes, colours and markers for the `plot` macro in templates/charts.html.

A place is a percentage of the plot's width or height, so a chart fills any screen while its text
and markers keep their size.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import count

import numpy as np

COLOURS = (
    *("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000"),
    *("#882255", "#999933", "#8C8C8C"),
)
"""Okabe and Ito's palette, which colour-blind readers can tell apart, and three more."""
_SHAPES = (
    "M-3 0a3 3 0 1 0 6 0a3 3 0 1 0-6 0",
    "M-2.7-2.7h5.4v5.4h-5.4z",
    "M0-3.8l3.6 6.4h-7.2z",
    "M0-3.9l3.6 3.9-3.6 3.9-3.6-3.9z",
    "M-1-4h2v3h3v2h-3v3h-2v-3h-3v-2h3z",
)
_NARROWEST, _CHARACTER, _GAP = 250, 7, 14
"""In pixels: a plot on a phone, a digit, and the space between two labels."""
_MOST_TICKS = 6

Ticks = list[tuple[float, str]]


def colour(series: int) -> str:
    return COLOURS[series % len(COLOURS)]


def shape(series: int) -> str:
    """An SVG path about the origin. No two of the first 50 share both colour and shape."""
    return _SHAPES[(series + series // len(COLOURS)) % len(_SHAPES)]


def plain(value: float, grouped: bool = True) -> str:
    return f"{value + 0.0:{',' * grouped}.12g}"


def share(value: float) -> str:
    return f"{100 * value:.10g}%"


def moment(seconds: float) -> str:
    return str(np.datetime64(round(seconds), "s")).replace("T", " ").removesuffix(" 00:00:00")


@dataclass(frozen=True)
class Axis:
    title: str
    low: float
    high: float
    ticks: Ticks
    """Each is a value and its label. They are few enough for a phone."""
    logarithmic: bool = False

    @classmethod
    def linear(
        cls,
        title: str,
        low: float,
        high: float,
        label: Callable[[float], str] | None = None,
        *,
        margin: float = 0.0,
        least_step: float = 0.0,
    ) -> "Axis":
        """`margin` is a share of the range to add at each end."""
        is_large = max(abs(low), abs(high)) >= 1e4  # else a year would be "2,024"
        label = label or (lambda value: plain(value, is_large))
        half = high / 2 - low / 2
        if not 1e-300 < half < 1e300:
            return cls(title, low, high, [(value, label(value)) for value in {low, high}])
        low, high = low - 2 * half * margin, high + 2 * half * margin
        for step in _steps(max(half / 4, least_step)):
            marks = range(math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9) + 1)
            if _fit(ticks := [(k * step, label(k * step)) for k in marks], step / 2 / half):
                break
        return cls(title, low, high, ticks)

    @classmethod
    def log(cls, title: str, low: float, high: float) -> "Axis":
        low, high = low / 1.1, high * 1.1
        decades = range(math.floor(math.log10(low)), math.floor(math.log10(high)) + 1)
        choices = [((1, 2, 5), 1), ((1, 3), 1), *(((1,), k) for k in range(1, len(decades) + 1))]
        for multiples, stride in choices:
            marks = [m * 10.0**decade for decade in decades[::stride] for m in multiples]
            ticks = [(mark, plain(mark)) for mark in marks if low <= mark <= high]
            if _fit(ticks, math.log(marks[1] / marks[0], high / low) if marks[1:] else 1):
                break
        return cls(title, low, high, ticks, logarithmic=True)

    @classmethod
    def dates(cls, title: str, low: float, high: float, *, margin: float = 0.0) -> "Axis":
        """Of seconds since 1970."""
        low, high = low - (high - low) * margin, high + (high - low) * margin
        ends = np.array([math.floor(low), math.floor(high)], "datetime64[s]")
        for unit in "YMDhms":
            first, last = ends.astype(f"datetime64[{unit}]")
            if (steps := int((last - first).astype(int))) >= 3:
                break
        for stride in count(max(steps // _MOST_TICKS, 1)):
            marks = np.arange(first + (steps > 0), last + 1, stride)
            labels = np.datetime_as_string(marks, "m" if unit == "h" else None).tolist()
            seconds = marks.astype("datetime64[s]").astype(float).tolist()
            ticks = [(at, text.replace("T", " ")) for at, text in zip(seconds, labels, strict=True)]
            if _fit(ticks, (seconds[1] - seconds[0]) / (high - low) if seconds[1:] else 1):
                break
        return cls(title, low, high, ticks)

    def at(self, value: float) -> float:
        """From the left."""
        scale = math.log if self.logarithmic else lambda one: one / 2
        span = scale(self.high) - scale(self.low)
        return round((scale(value) - scale(self.low)) / span * 100, 2) if span else 50.0

    def down(self, value: float) -> float:
        """From the top."""
        return round(100 - self.at(value), 2)

    @property
    def label_pixels(self) -> int:
        return _label_pixels(self.ticks)


def _steps(least: float) -> Iterable[float]:
    steps = (m * 10.0**e for e in count(math.floor(math.log10(least))) for m in (1, 2, 5))
    return (step for step in steps if step >= least)


def _label_pixels(ticks: Ticks) -> int:
    return _CHARACTER * max((len(label) for _, label in ticks), default=0)


def _fit(ticks: Ticks, spacing: float) -> bool:
    """`spacing` is a share of the axis."""
    roomy = spacing * _NARROWEST >= _label_pixels(ticks) + _GAP
    return len(ticks) < 2 or (roomy and len(ticks) <= _MOST_TICKS)


def line(x: Axis, y: Axis, across: Sequence[float], up: Sequence[float | None]) -> str:
    """An SVG path for the `stretched` macro. It breaks where a value is None."""
    path, pen = "", "M"
    for left, height in zip(across, up, strict=False):
        if height is not None:
            path += f"{pen}{x.at(left)} {y.down(height)}"
        pen = "M" if height is None else "L"
    return path


def steps(x: Axis, y: Axis, edges: Sequence[float], heights: Sequence[float]) -> str:
    """The outline of a histogram, as an SVG path for the `stretched` macro."""
    tops = (f"V{y.down(up)}H{x.at(edge)}" for up, edge in zip(heights, edges[1:], strict=True))
    return f"M{x.at(edges[0])} 100{''.join(tops)}V100"
