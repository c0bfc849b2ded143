"""Small tables of plain text, for both the page and the terminal, and how numbers are written."""

from collections.abc import Sequence
from dataclasses import dataclass

_SMALLEST_P = 1e-4


@dataclass(frozen=True)
class Sheet:
    title: str
    header: Sequence[str]
    """Empty for a list of names and values."""
    rows: Sequence[Sequence[str]]
    note: str = ""


@dataclass(frozen=True)
class Figure:
    """One of the few numbers at the top of a report."""

    name: str
    value: str
    meaning: str


def number(value: float | None) -> str:
    if value is None:
        return ""
    return f"{value:,.0f}" if 100 <= abs(value) < 1e15 else f"{value:.3g}"


def p_value(value: float) -> str:
    return f"< {_SMALLEST_P:g}" if value < _SMALLEST_P else f"{value:.3g}"


def percent(share: float) -> str:
    """Only none is 0%, and only all is 100%."""
    if 0 < share < 1e-4:
        return "< 0.01%"
    if 0.9995 <= share < 1:
        return "> 99.9%"
    points = 100 * share
    return f"{points:.2g}%" if points < 10 else f"{points:.{int(99.5 <= points < 100)}f}%"


def estimate(value: float, interval: Sequence[float]) -> str:
    return f"{value:.3f} ({interval[0]:.3f} to {interval[1]:.3f})"
