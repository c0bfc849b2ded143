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
class Histogram:
    """A column's values, as shares of each sample's rows, in the order of `data.groups`."""

    edges: list[float]
    """Evenly spaced, and one more than there are bins. A bin holds its lower edge."""
    shares: list[list[float]]
    """By sample, then by bin."""
    below: list[float]
    """By sample: values so far below the rest that the bins leave them out."""
    above: list[float]
    """The same above the bins."""
    dates: bool
    """True if the edges are moments, in seconds since 1970."""


@dataclass(frozen=True)
class ColumnDifference:
    name: str
    """The column's name."""
    change: Change
    """What differs most in this column."""
    p_value: float
    """Adjusted for all columns and pairs of columns (family-wise)."""
    significant: bool
    """True if `p_value` is at most alpha."""
    description: str
    """The evidence in a few words, such as each sample's median."""
    sample: str
    """The sample that the description compares with the others."""
    category: str | None = None
    """For labels: the one whose share differs most."""
    partner: str | None = None
    """The other column of a changed correlation."""
    standardised_difference: float | None = None
    """For numbers: the mean in `sample` less that in the others, in pooled standard deviations."""
    variance_ratio: float | None = None
    """For numbers: the variance in `sample` over that in the others."""
    proportions: list[Proportion] = field(default_factory=list)
    """Of up to 12 labels that differ most, of the two values of a flag, and of missing cells."""
    histogram: Histogram | None = None
    """For numbers that differ, in the first 12 columns, or all with `explain_all`."""


@dataclass(frozen=True)
class SetDifference:
    """A set of rows that the samples have different shares of."""

    description: str
    """The set in words, with each sample's share."""
    columns: list[str]
    """The columns that define the set."""
    sample: str
    """The one that has the largest share."""
    rows: list[int]
    """Of each sample, in the order of `data.groups`."""
    shares: list[float]
    """Of each sample's rows, in the order of `data.groups`."""
    p_value: float
    """Adjusted for all the sets that were tried."""
    example_rows: list[int]
    """Up to five of `sample`'s rows in the set."""


@dataclass(frozen=True)
class LoneCategory:
    """A category that occurs in one sample only."""

    column: str
    """The column's name."""
    category: str
    """The label."""
    sample: str
    """The one sample that has it."""
    rows: int
    """How many rows have it."""


@dataclass(frozen=True)
class RowDifference:
    """A row, and how far its own sample has the region around it to itself."""

    sample: str
    """The row's sample."""
    row: int
    """In its sample as given, or in the one table if there is a `group_column`."""
    local_share: float
    """Its sample's share of the rows around it."""
    overall_share: float
    """Its sample's share of all rows."""


@dataclass(frozen=True)
class ClosePair:
    sample: str
    """The sample of one row."""
    row: int
    """That row's number, from 0."""
    other_sample: str
    """The sample of the other row."""
    other_row: int
    """The other row's number, from 0."""
    distance: float
    """After scaling."""


@dataclass(frozen=True)
class CopyCheck:
    """Whether the samples are mixed better than independent draws can be."""

    suspected: bool
    """True if rows of one sample look copied from another."""
    p_value: float
    """Small if equal rows, or rows that are each other's nearest, join two samples too often."""
    pairs: int
    """How many such pairs gave the strongest evidence, closest first."""
    across: int
    """How many of those pairs join two samples."""
    expected_across: float
    """How many would, on average, if no row were copied."""
    exact_copies: int
    """Rows that have an exact twin in another sample."""
    closest: list[ClosePair]
    """If copying is suspected, the closest pairs across the samples."""


@dataclass(frozen=True)
class AxisRange:
    """The values that an axis of the view spans."""

    low: float
    """At 0. A principal component is measured in its standard deviations."""
    high: float
    """At 1."""
    dates: bool
    """True if these are moments, in seconds since 1970."""


@dataclass(frozen=True)
class View:
    """Some rows in two dimensions, each joined to its nearest neighbours in the graph."""

    axes: list[str]
    """The names of the horizontal axis and, if there is one, of the vertical."""
    horizontal: list[float]
    """From 0 to 1."""
    vertical: list[float]
    """From 0 to 1."""
    sample: list[int]
    """Positions in `data.groups`."""
    edge_from: list[int]
    """For each edge, the position of one end among the points."""
    edge_to: list[int]
    """The position of its other end."""
    ranges: list[AxisRange] = field(default_factory=list)
    """One for each of `axes`."""
    left_out: int = 0
    """Rows that were chosen but have no point, as their value on an axis is missing or infinite."""


@dataclass(frozen=True)
class Explanation:
    summary: str
    """One plain sentence."""
    pattern: Pattern
    """What the difference looks like, or `none` if the test found none."""
    columns: list[ColumnDifference]
    """Strongest evidence first; at most 100, unless `explain_all`. Empty for given distances."""
    significant_columns: int
    """How many columns differ, including any that `columns` has no room for."""
    lone_categories: list[LoneCategory]
    """Commonest first; at most 20."""
    rows: list[RowDifference]
    """The 25 where the samples differ most, or all. Empty for a statistic that uses no graph."""
    copy_check: CopyCheck | None
    """Whether rows look copied. Null for a statistic that uses no graph."""
    view: View | None
    """The points of a picture of the samples."""
    sets: list[SetDifference] = field(default_factory=list)
    """Up to 10 that differ, strongest first. Empty for given distances."""
