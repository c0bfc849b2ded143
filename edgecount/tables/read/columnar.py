"""Parquet and Arrow."""

from pathlib import Path

import polars as pl

from edgecount.tables.frames import build_table
from edgecount.tables.options import ReadOptions
from edgecount.tables.parse.text import Dialect
from edgecount.tables.table import Table, check_size

ARROW_STREAM = b"\xff\xff\xff\xff"


def read_parquet(path: Path, options: ReadOptions) -> Table:
    return _table(_collect(pl.scan_parquet(path, glob=False, hive_partitioning=False)), options)


def read_arrow(path: Path, options: ReadOptions) -> Table:
    with path.open("rb") as file:
        if file.read(len(ARROW_STREAM)) == ARROW_STREAM:
            return _table(pl.read_ipc_stream(path), options)
    return _table(_collect(pl.scan_ipc(path, glob=False, hive_partitioning=False)), options)


def _collect(lazy: pl.LazyFrame) -> pl.DataFrame:
    check_size("the file", lazy.select(pl.len()).collect().item(), len(lazy.collect_schema()))
    return lazy.collect()


def _table(frame: pl.DataFrame, options: ReadOptions) -> Table:
    return build_table([(series.name, series) for series in frame], "the file", Dialect(options))
