"""Excel workbooks."""

import zipfile
from dataclasses import replace
from pathlib import Path

import fastexcel
import polars as pl

from edgecount.base.errors import InvalidInput
from edgecount.tables.frames import build_table
from edgecount.tables.options import ReadOptions
from edgecount.tables.parse.numerals import decimal_marks
from edgecount.tables.parse.text import Dialect
from edgecount.tables.read.layout import find_layout, trim
from edgecount.tables.table import Table, name_key, quoted

MAX_WORKBOOK_BYTES = 2 << 30
"""Of a workbook once unpacked."""

_HEAD_ROWS = 200


def read_workbook(path: Path, options: ReadOptions) -> Table:
    with zipfile.ZipFile(path) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_WORKBOOK_BYTES:
            raise InvalidInput("the workbook unpacks to over 2 GB; save it as CSV or Parquet")
    # Given a path, the reader would go by the suffix.
    book = fastexcel.read_excel(path.read_bytes())
    skip = options.skip_rows or 0
    name, head = _choose_sheet(book, options.sheet, skip)
    rows = [[(cell or "").strip() for cell in row] for row in head.rows()]
    layout = find_layout(rows, options)
    sheet = book.load_sheet(
        name, header_row=None, skip_rows=skip + layout.start, schema_sample_rows=None
    )
    frame, dropped = trim(sheet.to_polars(), layout.names)
    text = (series.drop_nulls().head(_HEAD_ROWS) for series in frame if series.dtype == pl.String)
    marks = decimal_marks(cell for series in text for cell in series)
    dialect = Dialect(options, marks.pop() if len(marks) == 1 else None)
    table = build_table(list(zip(layout.names, frame, strict=False)), "the file", dialect)
    return replace(table, notes=(*layout.notes, *dropped, *table.notes))


def _choose_sheet(
    book: fastexcel.ExcelReader, wanted: str | None, skip: int
) -> tuple[str, pl.DataFrame]:
    """The sheet's name, and its first rows as text."""
    heads = {}
    for name in book.sheet_names:
        if wanted is None or name_key(name) == name_key(wanted):
            sheet = book.load_sheet(
                name, header_row=None, skip_rows=0, n_rows=skip + _HEAD_ROWS, dtypes="string"
            )
            if sheet.height > skip and (wanted or sheet.visible == "visible"):
                heads[name] = sheet.to_polars().slice(skip)
    if len(heads) > 1:
        # A cover or a sheet of notes is one column of text.
        heads = {
            name: head
            for name, head in heads.items()
            if head.width > 1 or head.to_series().cast(pl.Float64, strict=False).count() > 1
        } or heads
    if len(heads) != 1:
        found = "several sheets hold data" if heads else "found no such sheet with data"
        raise InvalidInput(f"{found}; set the option sheet to one of {quoted(*book.sheet_names)}")
    return heads.popitem()
