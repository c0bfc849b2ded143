"""What was done to the input before the test."""

from dataclasses import dataclass, field
from typing import Literal

Reason = Literal["id", "constant", "empty", "subject", "stratum", "time_index", "excluded"]


@dataclass(frozen=True)
class Group:
    name: str
    """`x` or `y`, or its value of `group_column`."""
    rows: int
    """How many rows it has."""


@dataclass(frozen=True)
class LeftOut:
    column: str
    """The column's name."""
    reason: Reason
    """What it was taken for, or `excluded` if the request left it out."""


@dataclass(frozen=True)
class Filled:
    """Missing cells. Being missing is itself compared, so no row is dropped."""

    column: str
    """The column's name."""
    cells: int
    """How many of its cells are missing, in all samples."""
    value: float | None
    """The pooled median that stands in. Null for categories, where missing is one more."""


@dataclass(frozen=True)
class Dependence:
    """Rows that were permuted together."""

    kind: Literal["clusters", "blocks"]
    """`clusters` share a value of a column, and `blocks` are consecutive rows."""
    column: str | None
    """For clusters, the column that names them."""
    block_size: int | None
    """For blocks, the rows in each."""
    units: int
    """How many clusters or blocks there are."""
    declared: bool
    """True if the request asked for it, false if it was detected."""
    skipped_rows: int = 0
    """Rows between blocks that were left out, to keep the blocks apart."""
    paired: bool = False
    """True if some clusters or blocks are in several samples. Each trades labels with itself."""


@dataclass(frozen=True)
class Strata:
    """Rows were compared and relabelled within each value of this column."""

    column: str
    """The column's name."""
    count: int
    """How many strata there are."""


@dataclass(frozen=True)
class IdColumn:
    """A column of ids. Its values are not compared, but its share of missing cells is."""

    column: str
    """The column's name."""
    missing: int
    """How many of its cells are missing, in all samples."""
    shared: int
    """Ids that occur in more than one sample."""


@dataclass(frozen=True)
class Settling:
    """Options that, added to the request, settle how the data is to be read."""

    cluster_column: str | None = None
    """The column that names subjects."""
    strata_column: str | None = None
    """The column to compare within."""
    block_size: int | None = None
    """Consecutive rows to keep together. 1 declares that rows are independent."""
    exclude: list[str] | None = None
    """Columns to leave out."""
    columns: list[str] | None = None
    """The columns to compare."""


@dataclass(frozen=True)
class DataSummary:
    """The columns of a matrix are named "0", "1" and so on."""

    groups: list[Group] = field(default_factory=list)
    """The samples, x first."""
    columns: list[str] = field(default_factory=list)
    """The columns that were compared."""
    scaled: list[str] = field(default_factory=list)
    """The columns that were scaled, as `settings.scale` says."""
    categorical: list[str] = field(default_factory=list)
    """The columns that were compared as labels."""
    filled: list[Filled] = field(default_factory=list)
    """The columns that have missing cells."""
    left_out: list[LeftOut] = field(default_factory=list)
    """The columns whose values were not compared, and why."""
    merged: list[str] = field(default_factory=list)
    """Columns in which values that differ only by float32 rounding were made equal."""
    shared_rows: int = 0
    """Rows that have an exact twin of their own in another sample, counted once per pair."""
    dependence: Dependence | None = None
    """Which rows were kept together. Null if they were taken to be independent."""
    strata: Strata | None = None
    """Set if the request has a `strata_column`."""
    ids: list[IdColumn] = field(default_factory=list)
    """The columns that were taken for ids."""
    text: list[str] = field(default_factory=list)
    """Columns of free text, compared by their length and their character n-grams."""
    notes: list[str] = field(default_factory=list)
    """What the reader worked out about the files, such as their encoding or a skipped title."""
