"""Read a sample from a file."""

import os
import zipfile
from collections.abc import Callable
from pathlib import Path

import fastexcel
import polars as pl

from edgecount.base.errors import InvalidInput
from edgecount.tables.options import FileFormat, ReadOptions
from edgecount.tables.read.columnar import ARROW_STREAM, read_arrow, read_parquet
from edgecount.tables.read.delimited import read_delimited
from edgecount.tables.read.npy import read_npy
from edgecount.tables.read.workbook import read_workbook
from edgecount.tables.table import Table

_READERS: dict[FileFormat, Callable[[Path, ReadOptions], Table]] = {
    "csv": read_delimited,
    "tsv": read_delimited,
    "parquet": read_parquet,
    "arrow": read_arrow,
    "npy": read_npy,
    "xlsx": read_workbook,
}
_SIGNATURES: dict[bytes, FileFormat] = {
    b"PAR1\x15": "parquet",
    b"ARROW1\0\0": "arrow",
    ARROW_STREAM: "arrow",
    b"\x93NUMPY": "npy",
    b"PK\x03\x04": "xlsx",
}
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
        table = _READERS[kind](path, options)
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
