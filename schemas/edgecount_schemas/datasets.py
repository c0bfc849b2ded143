"""A stored sample as callers see it."""

from datetime import datetime
from typing import Annotated

from pydantic import Field

from edgecount.base.options import Options
from edgecount.tables.table import ColumnDescription
from edgecount_schemas.jobs import Reply


class DatasetOptions(Options):
    """How a data set is kept."""

    name: Annotated[str, Field(max_length=200)] | None = None
    """What lists and reports call the data set. Left out, the name of its file."""
    ttl_seconds: Annotated[float, Field(ge=1)] | None = None
    """How long it is kept after its last use. Left out, the longest that the server allows."""


class DatasetSummary(Reply):
    """A data set without its columns."""

    id: str
    """Names the data set in tests and power requests."""
    name: str | None
    """As it was given with the upload, or else the name of its file."""
    rows: int
    """How many rows of data it holds."""
    ttl_seconds: float
    """How long it is kept after its last use."""
    created_at: datetime
    """When it was uploaded."""
    expires_at: datetime
    """When it is erased, unless a job uses it before then or a monitor needs it."""


class Dataset(DatasetSummary):
    columns: list[ColumnDescription]
    """The columns as they were understood."""
    notes: list[str]
    """What the reader worked out, such as a skipped title or decimal commas."""


class DatasetPage(Reply):
    datasets: list[DatasetSummary]
    """Newest first."""
    next_cursor: float | None
    """Pass it as `cursor` for the next page. Null on the last page."""
