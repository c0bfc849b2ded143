"""Reading, pooling and explaining, each beside what it should cost no more than.

With `levels [NAME ...]`, it measures instead how often the test and the explanation cry wolf.
"""

import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
import polars as pl

from benchmarks.harness import THREADS, best_time, duration, print_header, print_row
from edgecount import read_table, two_sample, two_sample_test

SIZES = [(200, 10), (300, 768), (2000, 4), (5000, 384), (20_000, 50), (200_000, 3), (1_000_000, 2)]


def reading(rows: int = 1_000_000) -> None:
    random = np.random.default_rng(0)
    numbers = pl.DataFrame(random.normal(100, 15, (rows, 20)).round(4))
    mixed = numbers.with_columns(
        column_0=pl.int_range(rows),
        column_1=pl.Series(random.choice(["north", "south", "east", "west"], rows)),
        column_2=pl.Series(random.random(rows) < 0.3),
        column_3=pl.Series(random.integers(19_000, 20_000, rows)).cast(pl.Date),
        column_4=pl.when(pl.col("column_4") < 115).then("column_4"),
    )
    german: dict[str, Any] = {"separator": ";", "decimal_comma": True}
    print_header(f"reading {rows:,} x 20", "polars", "edgecount", "ratio")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table")

        def compare(name: str, peer: Callable[[], object]) -> None:
            theirs, ours = best_time(peer, 3), best_time(lambda: read_table(path), 3)
            print_row(name, duration(theirs), duration(ours), f"{ours / theirs:.2f}")

        numbers.write_csv(path)
        compare("CSV of numbers", lambda: pl.read_csv(path))
        numbers.write_csv(path, **german)
        compare("the same, with semicolons and decimal commas", lambda: pl.read_csv(path, **german))
        mixed.write_csv(path, null_value="NA")
        compare(
            "CSV with ids, text, booleans, dates and NA",
            lambda: pl.read_csv(path, null_values="NA", try_parse_dates=True),
        )
        mixed.write_parquet(path)
        compare("the same as Parquet", lambda: pl.read_parquet(path))
        moments = 1_700_000_000_000 + np.sort(random.integers(0, 10**10, rows))
        log = numbers.with_columns(column_0=pl.Series(moments).cast(pl.Datetime("ms")))
        log.write_csv(path)
        compare("CSV with distinct time stamps", lambda: pl.read_csv(path, try_parse_dates=True))
        keys = pl.Series([f"{key:032x}" for key in random.integers(0, 2**62, rows) * 2])
        numbers.with_columns(column_0="k" + keys.str.reverse()).write_csv(path)
        compare("CSV with a distinct text key in each row", lambda: pl.read_csv(path))


def stages(rows: int, width: int, **options: Any) -> list[float]:
    """Seconds to pool, to test and to explain, inside one call of `two_sample_test`."""
    x, y = np.random.default_rng(1).normal(size=(2, rows // 2, width))
    y[:, 0] += 0.5
    spent: dict[str, list[float]] = {"pool_samples": [], "explain": [], "all": []}

    def timed(name: str, function: Callable[..., Any]) -> Callable[..., Any]:
        def run(*arguments: Any, **keywords: Any) -> Any:
            begin = time.perf_counter()
            outcome = function(*arguments, **keywords)
            spent[name].append(time.perf_counter() - begin)
            return outcome

        return run

    timers = {name: timed(name, getattr(two_sample, name)) for name in ("pool_samples", "explain")}
    with patch.multiple(two_sample, **timers):
        test = timed("all", two_sample_test)
        best_time(lambda: test(x, y, threads=THREADS, **options), repeats=20, budget=0.7)
    pool, explain, whole = map(np.array, spent.values())
    return [pool.min(), (whole - explain).min(), explain.min()]


def explaining() -> None:
    stages(300, 3)
    print_header("rows x columns", "test", "of which pooling", "explanation", "explanation / test")
    quick = {"graph": {"k": 5}, "calibration": "asymptotic"}
    for label, options in (("default", {}), ("5-NN, asymptotic", quick)):
        for rows, width in SIZES:
            pool, test, explain = stages(rows, width, **options)
            name = f"{rows:,} x {width}, {label}"
            print_row(name, *map(duration, (test, pool, explain)), f"{explain / test:.2f}")


def main() -> None:
    part, *_ = sys.argv[1:] or ["both"]
    if part in ("both", "reading"):
        reading()
    if part in ("both", "explaining"):
        explaining()
