"""The samples as a test sees them."""

from dataclasses import dataclass

from edgecount.arrays import Flags, Floats, Indices, Longs
from edgecount.graphs.graph import Distance
from edgecount.notice import Notice
from edgecount.samples.summary import DataSummary
from edgecount.samples.table import Cells, Column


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
class Source:
    """The compared columns before encoding, so that an explanation can speak of them."""

    pieces: tuple[Cells, ...]
    """Stacked, these are the pooled rows. They may be the caller's own arrays."""
    positions: Longs
    """Where the compared columns are in the pieces, in an order that depends on content."""
    columns: tuple[Column, ...]
    """One per position."""
    rounded: Flags
    """Per position, whether the test saw the column rounded to float32."""
    row_numbers: Longs | None
    """The caller's number for each row. None if they count from 0 in x and again in y."""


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
    source: Source | None = None
    """None for given distances."""
