"""A stored sample as callers see it."""

from datetime import datetime

from edgecount.tables.table import ColumnDescription
from edgecount_schemas.jobs import Reply


class Dataset(Reply):
    id: str
    rows: int
    columns: list[ColumnDescription]
    """The columns as they were understood."""
    notes: list[str]
    """What the reader worked out, such as a skipped title or decimal commas."""
    created_at: datetime
    expires_at: datetime
