"""Edge counts and the adaptive test's parts, as they appear in a result."""

from dataclasses import dataclass
from typing import Literal

Sees = Literal["shift", "spread", "correlation", "shape", "local"]


@dataclass(frozen=True)
class Edges:
    """Edge weight by the samples at its ends. Averaging over ties makes these fractional."""

    total: float
    within_x: float
    within_y: float
    between: float


@dataclass(frozen=True)
class Part:
    """One ingredient of the adaptive test."""

    name: str
    k: int | None
    sees: Sees
    """The kind of difference that this part responds to most."""
    p_value: float
    """On its own, before the correction for trying several parts."""


@dataclass(frozen=True)
class Adaptive:
    fired: Part
    """The part with the strongest evidence."""
    parts: list[Part]
