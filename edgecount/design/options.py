"""Which rows and columns a test uses, and which rows go together."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from edgecount.base.options import Options
from edgecount.tables.options import Name


class SampleOptions(Options):
    group_column: Name | None = None
    """With one table, the column that says which sample each row belongs to."""
    groups: Annotated[list[Name], Field(min_length=2)] | None = None
    """The values of `group_column` to compare, x first. Left out: all, in sorted order."""
    columns: Annotated[list[Name], Field(min_length=1)] | None = None
    """Use just these columns, even if they look like ids. A matrix has columns "0", "1", ..."""
    exclude: list[Name] | None = None
    """Columns to leave out."""
    categorical: list[Name] | None = None
    """Columns to treat as categories although they hold numbers."""
    cluster_column: Name | None = None
    """Rows with the same value here are one subject, and are permuted together."""
    strata_column: Name | None = None
    """Rows are compared and relabelled only within each value here, such as a site or a batch."""
    block_size: Annotated[int, Field(ge=1, le=2**31 - 1, strict=True)] | None = None
    """Permute blocks of this many consecutive rows. 1 declares that rows are independent."""
    explain: Annotated[bool, Field(strict=True)] = True
    """Say how, in which columns and at which rows the samples differ."""
    explain_all: Annotated[bool, Field(strict=True)] = False
    """List every column and every row in the explanation, not just the leading ones."""

    @model_validator(mode="after")
    def _check_samples(self) -> Self:
        if self.groups is not None and self.group_column is None:
            raise ValueError("groups names values of group_column; give group_column too")
        if self.cluster_column is not None and (self.block_size or 1) > 1:
            raise ValueError("give cluster_column or block_size, not both")
        named = [self.group_column, self.cluster_column, self.strata_column]
        if len(set(named) - {None}) < len(named) - named.count(None):
            raise ValueError("group_column, cluster_column and strata_column must all differ")
        return self
