"""Edge counts and the adaptive test's parts, as they appear in a result."""

from dataclasses import dataclass
from typing import Literal

Sees = Literal["shift", "spread", "correlation", "shape", "local"]


@dataclass(frozen=True)
class Edges:
    """Edge weight by the samples at its ends. Averaging over ties makes these fractional."""

    total: float
    """Of all edges."""
    within_x: float
    """Of the edges that join two rows of x."""
    within_y: float
    """Of the edges that join two rows of y."""
    between: float
    """Of the edges that join a row of x and a row of y. Few are a sign of a difference."""


@dataclass(frozen=True)
class Part:
    """One ingredient of the adaptive test."""

    name: str
    """Which ingredient it is."""
    k: int | None
    """The neighbours per row that it counts, if it counts edges."""
    sees: Sees
    """The kind of difference that this part responds to most."""
    p_value: float
    """On its own, before the correction for trying several parts."""


@dataclass(frozen=True)
class Adaptive:
    fired: Part
    """The part with the strongest evidence."""
    parts: list[Part]
    """Every part that was tried."""
