"""Pooling and explaining, each beside what it should cost no more than.

With `levels [NAME ...]`, it measures instead how often the test and the explanation cry wolf.
"""

import sys
import time
from collections.abc import Callable
from typing import Any
from unittest.mock import patch

import numpy as np

from benchmarks.harness import THREADS, best_time, duration, print_header, print_row
from edgecount import two_sample, two_sample_test

SIZES = [(200, 10), (300, 768), (2000, 4), (5000, 384), (20_000, 50), (200_000, 3), (1_000_000, 2)]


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
    if part in ("both", "explaining"):
        explaining()
