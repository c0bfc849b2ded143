"""How files are read."""

from typing import Annotated, Literal

from pydantic import Field

from edgecount.base.options import Options
from edgecount.tables.table import MAX_TEXT

FileFormat = Literal["csv", "tsv", "parquet", "arrow", "npy", "xlsx", "json", "jsonl"]
Name = Annotated[str, Field(max_length=MAX_TEXT)]


class ReadOptions(Options):
    """Each option settles something that is otherwise worked out from the file."""

    format: FileFormat | None = None
    """Left out, the file's first bytes decide."""
    delimiter: Annotated[str, Field(pattern=r"^[\t -!#-~]$")] | None = None
    """The character between cells of a text file. A space also stands for several."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark. The other of the two may then separate thousands."""
    encoding: Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]{1,40}$")] | None = None
    """The encoding of a text file, such as cp1250. Left out, it is detected."""
    header: bool | None = None
    """Whether the first row of the table holds column names."""
    skip_rows: Annotated[int, Field(ge=0, le=1_000_000)] | None = None
    """Lines above the table."""
    sheet: Name | None = None
    """The sheet of a workbook that has several."""
    date_order: Literal["dmy", "mdy"] | None = None
    """How to read a date such as 01/02/2024."""
    clock: Literal["h:mm", "m:ss"] | None = None
    """How to read a time with one colon, such as 25:10."""
    missing: list[Name] | None = None
    """Further spellings of a missing cell, such as -999."""
    text: list[Name] | None = None
    """Columns to read as categories, whatever they hold."""
