"""The explanation as it appears in a result. Rows are counted from 0."""

from dataclasses import dataclass, field
from typing import Literal

Change = Literal["shift", "spread", "shape", "correlation", "category", "missing", "text"]
Pattern = Literal[Change, "local", "none"]


@dataclass(frozen=True)
class Proportion:
    label: str | None
    """Null for missing cells."""
    shares: list[float]
    """Of each sample's rows, in the order of `data.groups`."""


@dataclass(frozen=True)
class ColumnDifference:
    name: str
    change: Change
    """What differs most in this column."""
    p_value: float
    """Adjusted for all columns and pairs of columns (family-wise)."""
    significant: bool
    description: str
    sample: str
    """The sample that the description compares with the others."""
    category: str | None = None
    partner: str | None = None
    """The other column of a changed correlation."""
    standardised_difference: float | None = None
    """For numbers: the mean in `sample` less that in the others, in pooled standard deviations."""
    variance_ratio: float | None = None
    """For numbers: the variance in `sample` over that in the others."""
    proportions: list[Proportion] = field(default_factory=list)
    """Of up to 12 labels that differ most, of the two values of a flag, and of missing cells."""


@dataclass(frozen=True)
class SetDifference:
    """A set of rows that the samples have different shares of."""

    description: str
    columns: list[str]
    sample: str
    """The one that has the largest share."""
    rows: list[int]
    """Of each sample, in the order of `data.groups`."""
    shares: list[float]
    p_value: float
    """Adjusted for all the sets that were tried."""
    example_rows: list[int]
    """Up to five of `sample`'s rows in the set."""


@dataclass(frozen=True)
class LoneCategory:
    """A category that occurs in one sample only."""

    column: str
    category: str
    sample: str
    rows: int


@dataclass(frozen=True)
class RowDifference:
    """A row, and how far its own sample has the region around it to itself."""

    sample: str
    row: int
    """In its sample as given, or in the one table if there is a `group_column`."""
    local_share: float
    """Its sample's share of the rows around it."""
    overall_share: float


@dataclass(frozen=True)
class ClosePair:
    sample: str
    row: int
    other_sample: str
    other_row: int
    distance: float
    """After scaling."""


@dataclass(frozen=True)
class CopyCheck:
    """Whether the samples are mixed better than independent draws can be."""

    suspected: bool
    p_value: float
    """Small if equal rows, or rows that are each other's nearest, join two samples too often."""
    pairs: int
    """How many such pairs gave the strongest evidence, closest first."""
    across: int
    expected_across: float
    exact_copies: int
    closest: list[ClosePair]
    """If copying is suspected, the closest pairs across the samples."""


@dataclass(frozen=True)
class View:
    """Some rows in two dimensions, each joined to its nearest neighbours in the graph."""

    axes: list[str]
    horizontal: list[float]
    """From 0 to 1."""
    vertical: list[float]
    sample: list[int]
    """Positions in `data.groups`."""
    edge_from: list[int]
    edge_to: list[int]


@dataclass(frozen=True)
class Explanation:
    summary: str
    """One plain sentence."""
    pattern: Pattern
    """What the difference looks like, or `none` if the test found none."""
    columns: list[ColumnDifference]
    """Strongest evidence first; at most 100, unless `explain_all`. Empty for given distances."""
    significant_columns: int
    lone_categories: list[LoneCategory]
    """Commonest first; at most 20."""
    rows: list[RowDifference]
    """The 25 where the samples differ most, or all. Empty for a statistic that uses no graph."""
    copy_check: CopyCheck | None
    view: View | None
    sets: list[SetDifference] = field(default_factory=list)
    """Up to 10 that differ, strongest first. Empty for given distances."""
