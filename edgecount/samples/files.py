"""Read a sample from a file."""

import os
import zipfile
from dataclasses import replace
from pathlib import Path

import fastexcel
import numpy as np
import polars as pl

from edgecount.errors import InvalidInput
from edgecount.samples.cells import Dialect
from edgecount.samples.delimited import read_delimited
from edgecount.samples.frames import build_table
from edgecount.samples.layout import find_layout, trim
from edgecount.samples.numerals import decimal_marks
from edgecount.samples.options import FileFormat, ReadOptions
from edgecount.samples.table import Table, check_size, name_key, position_names, quoted
from edgecount.samples.validate import as_table

MAX_WORKBOOK_BYTES = 2 << 30
"""Of a workbook once unpacked."""

_ARROW_STREAM = b"\xff\xff\xff\xff"
_SIGNATURES: dict[bytes, FileFormat] = {
    b"PAR1\x15": "parquet",
    b"ARROW1\0\0": "arrow",
    _ARROW_STREAM: "arrow",
    b"\x93NUMPY": "npy",
    b"PK\x03\x04": "xlsx",
}
_HEAD_ROWS = 200
_DAMAGE = (
    pl.exceptions.PolarsError,
    pl.exceptions.PanicException,
    fastexcel.FastExcelError,
    zipfile.BadZipFile,
    OSError,
)


def read_table(path: str | os.PathLike[str], options: ReadOptions | None = None) -> Table:
    """Read CSV, TSV, Parquet, Arrow, .npy or xlsx. What is ambiguous raises `InvalidInput`."""
    path, options = Path(path).absolute(), options or ReadOptions()
    with path.open("rb") as file:
        start = file.read(8)
    signed = (kind for signature, kind in _SIGNATURES.items() if start.startswith(signature))
    kind = options.format or next(signed, "csv")
    try:
        if kind in ("csv", "tsv"):
            table = read_delimited(path, options)
        elif kind == "npy":
            table = _read_npy(path, options)
        elif kind == "xlsx":
            table = _read_workbook(path, options)
        else:
            table = _read_columnar(path, kind, start, options)
    except _DAMAGE:
        raise InvalidInput(f"the file is damaged, cut short or not {kind}; save it again") from None
    if not len(table):
        raise InvalidInput("the file holds no rows of data")
    for column in table.header or ():
        if column.problem:
            raise InvalidInput(
                f"{column.problem}. If it holds labels, list the column in the option text"
            )
    return table


def _read_columnar(path: Path, kind: FileFormat, start: bytes, options: ReadOptions) -> Table:
    if start.startswith(_ARROW_STREAM):
        frame = pl.read_ipc_stream(path)
    else:
        lazy = (
            pl.scan_parquet(path, glob=False, hive_partitioning=False)
            if kind == "parquet"
            else pl.scan_ipc(path, glob=False, hive_partitioning=False)
        )
        check_size("the file", lazy.select(pl.len()).collect().item(), len(lazy.collect_schema()))
        frame = lazy.collect()
    return build_table([(series.name, series) for series in frame], "the file", Dialect(options))


def _read_npy(path: Path, options: ReadOptions) -> Table:
    try:
        array = np.lib.format.open_memmap(path, mode="r")
    except Exception:  # numpy's header parser lets many kinds through
        raise InvalidInput(
            "the .npy file is damaged or holds pickled objects; save a numeric array"
        ) from None
    if array.dtype.kind == "f" and array.ndim in (1, 2) and array.size:
        matrix = array.reshape(len(array), -1)
        check_size("the file", *matrix.shape)
        if options.missing or np.isnan(matrix.max()):
            native = matrix.astype(np.float32 if matrix.itemsize <= 4 else np.float64, order="F")
            columns = zip(position_names(matrix.shape[1]), map(pl.Series, native.T), strict=True)
            return build_table(list(columns), "the file", Dialect(options))
    return as_table(np.array(array), "the file")


def _read_workbook(path: Path, options: ReadOptions) -> Table:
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
