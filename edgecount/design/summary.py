"""What was done to the input before the test."""

from dataclasses import dataclass, field
from typing import Literal

Reason = Literal["id", "constant", "empty", "subject", "stratum", "time_index", "excluded"]


@dataclass(frozen=True)
class Group:
    name: str
    rows: int


@dataclass(frozen=True)
class LeftOut:
    column: str
    reason: Reason


@dataclass(frozen=True)
class Filled:
    """Missing cells. Being missing is itself compared, so no row is dropped."""

    column: str
    cells: int
    value: float | None
    """The pooled median that stands in. Null for categories, where missing is one more."""


@dataclass(frozen=True)
class Dependence:
    """Rows that were permuted together."""

    kind: Literal["clusters", "blocks"]
    column: str | None
    block_size: int | None
    units: int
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
    count: int


@dataclass(frozen=True)
class IdColumn:
    """A column of ids. Its values are not compared, but its share of missing cells is."""

    column: str
    missing: int
    shared: int
    """Ids that occur in more than one sample."""


@dataclass(frozen=True)
class Settling:
    """Options that, added to the request, settle how the data is to be read."""

    cluster_column: str | None = None
    strata_column: str | None = None
    block_size: int | None = None
    exclude: list[str] | None = None
    columns: list[str] | None = None


@dataclass(frozen=True)
class DataSummary:
    """The columns of a matrix are named "0", "1" and so on."""

    groups: list[Group] = field(default_factory=list)
    """The samples, x first."""
    columns: list[str] = field(default_factory=list)
    """The columns that were compared."""
    scaled: list[str] = field(default_factory=list)
    categorical: list[str] = field(default_factory=list)
    filled: list[Filled] = field(default_factory=list)
    left_out: list[LeftOut] = field(default_factory=list)
    merged: list[str] = field(default_factory=list)
    """Columns in which values that differ only by float32 rounding were made equal."""
    shared_rows: int = 0
    """Rows that have an exact twin of their own in another sample, counted once per pair."""
    dependence: Dependence | None = None
    strata: Strata | None = None
    ids: list[IdColumn] = field(default_factory=list)
    text: list[str] = field(default_factory=list)
    """Columns of free text, compared by their length and their character n-grams."""
    notes: list[str] = field(default_factory=list)
    """What the reader worked out about the files, such as their encoding or a skipped title."""
