"""The samples as a test sees them."""

from dataclasses import dataclass

from edgecount.arrays import Floats, Indices
from edgecount.graphs.graph import Distance
from edgecount.notice import Notice
from edgecount.samples.summary import DataSummary


@dataclass(frozen=True)
class Units:
    """Rows that depend on each other, and so change sample together."""

    unit_of_row: Indices
    """Numbered from 0. All rows of a unit are in one sample."""
    stratum_of_unit: Indices
    """Units trade labels only within a stratum: one for each subject that is in several samples,
    and one for all other units."""
    declared: bool
    """True if the caller asked for these units, False if they were detected."""


@dataclass(frozen=True)
class Pooled:
    """All rows, encoded and scaled without regard to their sample."""

    points: Floats
    """C-ordered and finite: N x d with d >= 1, or N x N when `distance` is `given`."""
    distance: Distance
    group_of_row: Indices
    """0 for x and 1 for y; further groups count on."""
    group_names: tuple[str, ...]
    summary: DataSummary
    units: Units | None = None
    """None when rows are independent."""
    warnings: tuple[Notice, ...] = ()
