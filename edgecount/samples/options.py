"""How samples are read and which of their rows and columns a test uses."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from edgecount.options import Options

FileFormat = Literal["csv", "tsv", "parquet", "arrow", "npy", "xlsx"]
Name = Annotated[str, Field(max_length=1000)]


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
    block_size: Annotated[int, Field(ge=1, le=2**31 - 1, strict=True)] | None = None
    """Permute blocks of this many consecutive rows. 1 declares that rows are independent."""
    explain: Annotated[bool, Field(strict=True)] = True
    """Say how, in which columns and at which rows the samples differ."""

    @model_validator(mode="after")
    def _check_samples(self) -> Self:
        if self.groups is not None and self.group_column is None:
            raise ValueError("groups names values of group_column; give group_column too")
        if self.cluster_column is not None and (self.block_size or 1) > 1:
            raise ValueError("give cluster_column or block_size, not both")
        return self


class ReadOptions(Options):
    """Each option settles something that is otherwise worked out from the file."""

    format: FileFormat | None = None
    """Left out, the file's first bytes decide."""
    delimiter: Annotated[str, Field(pattern=r"^[\t -!#-~]$")] | None = None
    """The character between cells of a text file."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark. The other of the two may then separate thousands."""
    encoding: Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]{1,40}$")] | None = None
    """The encoding of a text file that is not UTF-8, such as cp1252 or utf-16."""
    header: bool | None = None
    """Whether the first row of the table holds column names."""
    skip_rows: Annotated[int, Field(ge=0, le=1_000_000)] | None = None
    """Lines above the table."""
    sheet: Name | None = None
    """The sheet of a workbook that has several."""
    date_order: Literal["dmy", "mdy"] | None = None
    """How to read a date such as 01/02/2024."""
    missing: list[Name] | None = None
    """Further spellings of a missing cell, such as -999."""
    text: list[Name] | None = None
    """Columns to read as categories, whatever they hold."""
