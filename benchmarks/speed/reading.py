"""Reading each format, beside polars reading the same file. An argument sets the number of rows."""

import gzip
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
import polars as pl
import pyarrow as pa

from benchmarks.harness import best_time, duration, print_header, print_row
from edgecount import read_table

Case = tuple[str, Path, Callable[[], object]]
"""A name, the file, and how polars reads it."""


def cases(folder: Path, rows: int) -> Iterator[Case]:
    """Each case overwrites the file of the one before."""
    random, path = np.random.default_rng(0), folder / "table"
    numbers = pl.DataFrame(random.normal(100, 15, (rows, 20)).round(4))
    mixed = numbers.with_columns(
        column_0=pl.int_range(rows),
        column_1=pl.Series(random.choice(["north", "south", "east", "west"], rows)),
        column_2=pl.Series(random.random(rows) < 0.3),
        column_3=pl.Series(random.integers(19_000, 20_000, rows)).cast(pl.Date),
        column_4=pl.when(pl.col("column_4") < 115).then("column_4"),
    )
    german: dict[str, Any] = {"separator": ";", "decimal_comma": True}
    typed: dict[str, Any] = {"null_values": "NA", "try_parse_dates": True}

    numbers.write_csv(path)
    yield "CSV of numbers", path, lambda: pl.read_csv(path)
    numbers.write_csv(path, **german)
    yield "the same, with semicolons and decimal commas", path, lambda: pl.read_csv(path, **german)
    moments = 1_700_000_000_000 + np.sort(random.integers(0, 10**10, rows))
    numbers.with_columns(column_0=pl.Series(moments).cast(pl.Datetime("ms"))).write_csv(path)
    yield "CSV with distinct time stamps", path, lambda: pl.read_csv(path, **typed)
    keys = pl.Series([f"{key:032x}" for key in random.integers(0, 2**62, rows) * 2])
    numbers.with_columns(column_0="k" + keys.str.reverse()).write_csv(path)
    yield "CSV with a distinct text key in each row", path, lambda: pl.read_csv(path)

    mixed.write_csv(path, null_value="NA")
    yield "CSV with ids, text, booleans, dates and NA", path, lambda: pl.read_csv(path, **typed)
    text = path.read_bytes()
    path.write_bytes(gzip.compress(text, 1))
    yield "the same, gzip", path, lambda: pl.read_csv(path, **typed)
    path.write_bytes(pa.compress(text, "zstd", asbytes=True))
    yield "the same, zstd", path, lambda: pl.read_csv(path, **typed)
    with ZipFile(path, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("table.csv", text)
    yield "the same, zip", path, lambda: pl.read_csv(ZipFile(path).read("table.csv"), **typed)
    path.write_bytes(text.decode().replace("north", "Köln").encode("cp1252"))
    yield "the same, cp1252", path, lambda: pl.read_csv(path, encoding="cp1252", **typed)
    mixed.write_ndjson(path)
    yield "the same as JSON Lines", path, lambda: pl.read_ndjson(path)
    mixed.head(rows // 4).write_json(path)
    yield "a quarter of it as JSON records", path, lambda: pl.read_json(path)
    mixed.write_parquet(path)
    yield "the same as Parquet", path, lambda: pl.read_parquet(path)
    for count in (10, 200):
        (parts := folder / f"{count} parts").mkdir()
        for k, part in enumerate(mixed.iter_slices(rows // count)):
            part.write_parquet(parts / f"{k}.parquet")
        yield f"the same as {count} Parquet parts", parts, partial(pl.read_parquet, parts)


def main() -> None:
    rows = int(sys.argv[1]) if sys.argv[1:] else 1_000_000
    print_header(f"reading {rows:,} x 20", "polars", "edgecount", "ratio")
    with tempfile.TemporaryDirectory() as folder:
        for name, path, peer in cases(Path(folder), rows):
            theirs, ours = best_time(peer), best_time(partial(read_table, path))
            print_row(name, duration(theirs), duration(ours), f"{ours / theirs:.2f}")
