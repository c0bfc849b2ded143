"""Default tests, with their explanations: `python -m benchmarks whole_tests [PART ...]`.

Evidently is timed by the interpreter that EVIDENTLY_PYTHON names, since it pins other versions.
"""

import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.harness import THREADS, best_time, duration, print_header, print_row
from benchmarks.speed.graph_data import make
from benchmarks.speed.real_data import dealt, table
from edgecount import two_sample_test
from edgecount.warm_up import warm_up

EVIDENTLY = """
import sys, timeit, warnings, pandas
from evidently import Report
from evidently.presets import DataDriftPreset
warnings.simplefilter("ignore")
for path in sys.argv[1:]:
    x, y = pandas.read_pickle(path)
    print(min(timeit.repeat(lambda: Report([DataDriftPreset()]).run(y, x), number=1, repeat=2)))
"""
BREADTH = [
    ("MASS/Boston", {}),
    ("AER/Fertility", {}),
    ("AER/CPS1988", {"group_column": "region"}),
    ("AER/CPS1988", {"strata_column": "region"}),
    ("AER/CPS1988", {"margin": 0.05}),
    ("lme4/InstEval", {"cluster_column": "s"}),
    ("ggplot2/diamonds", {}),
    ("ggplot2/diamonds", {"graph": "mst", "block_size": 1}),
    ("ggplot2/diamonds", {"metric": "manhattan", "scale": "rank", "block_size": 1}),
    ("ggplot2movies/movies", {}),
    ("openintro/loans_full_schema", {}),
    ("ISLR/Caravan", {}),
    ("nycflights13/weather", {}),
]


def seconds(*samples, **options) -> float:
    return best_time(partial(two_sample_test, *samples, threads=THREADS, **options), 4, 10.0)


def evidently() -> None:
    python = os.environ.get("EVIDENTLY_PYTHON")
    if python is None:
        print("\nSet EVIDENTLY_PYTHON to compare with Evidently.")
        return
    flights = table("flights")
    sizes = [(n // 2, n // 2) for n in (1000, 10_000, 16_000, 100_000, 336_776)] + [(50_000, 900)]
    pairs = [dealt(flights, *size, seed=1) for size in sizes]
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, str(k)) for k in range(len(pairs))]
        for pair, path in zip(pairs, paths, strict=True):
            pd.to_pickle(pair, path)
        printed = subprocess.check_output([python, "-c", EVIDENTLY, *paths], text=True)
    print_header("flights", "edgecount", "Evidently", "its time / ours")
    for (n1, n2), pair, peer in zip(sizes, pairs, map(float, printed.split()), strict=True):
        ours = seconds(*pair)
        print_row(f"{n1:,} + {n2:,}", duration(ours), duration(peer), f"{peer / ours:.2f}")


def classifier() -> None:
    from lightgbm import LGBMClassifier

    def fit(x: pd.DataFrame, y: pd.DataFrame) -> None:
        rows = pd.concat([x, y])
        rows = rows.astype(dict.fromkeys(rows.select_dtypes(exclude="number"), "category"))
        LGBMClassifier(n_jobs=1, verbose=-1).fit(rows, np.arange(len(rows)) < len(x))

    print_header("table", "edgecount", "LightGBM, one thread", "our time / its")
    flights, survey = table("flights"), table("survey")
    x, y = dealt(flights, len(flights) // 2, len(flights) // 2, seed=1)
    surveys = dealt(survey, len(survey) // 2, len(survey) // 2, seed=1)
    for name, pair, options in [
        ("flights, 336,776 x 8", (x, y), {}),
        ("the same, y a minute later", (x, y.assign(dep_delay=y.dep_delay + 1)), {}),
        ("survey, 64,814 x 17", surveys, {}),
        ("the same, with `block_size` 1", surveys, {"block_size": 1}),
    ]:
        ours, peer = seconds(*pair, **options), best_time(partial(fit, *pair), 3)
        print_row(name, duration(ours), duration(peer), f"{ours / peer:.2f}")


def growth() -> None:
    print_header("normal rows", "time", "ten times the rows", "ratio")
    for rows, width in [
        (100_000, 3),
        (40_000, 5),
        (40_000, 10),
        (40_000, 20),
        (4000, 50),
        (10_000, 50),
        (40_000, 50),
        (40_000, 100),
        (4000, 384),
    ]:
        points = make("gaussian", 10 * rows, width)
        few, many = (seconds(*np.split(points[:n], 2)) for n in (rows, 10 * rows))
        print_row(f"{rows:,} x {width}", duration(few), duration(many), f"{many / few:.1f}")


def groups() -> None:
    print_header("2,000 x 5 in groups", "pairs", "alike", "per pair", "one shifted", "per pair")
    points = make("gaussian", 2000, 5)
    for count in (5, 10, 20, 50):
        group, pairs, cells = np.arange(2000) % count, count * (count - 1) // 2, []
        for shift in (0, 1):
            data = pd.DataFrame(points + shift * (group == 0)[:, None]).assign(group=group)
            spent = seconds(data=data, group_column="group")
            cells += [duration(spent), duration(spent / pairs)]
        print_row(count, pairs, *cells)


def identity() -> None:
    print_header("3,000 x 3,000", "normal rows", "the identity", "ratio")
    normal, tied = (seconds(*np.split(z, 2)) for z in (make("gaussian", 3000, 3000), np.eye(3000)))
    print_row("a default test", duration(normal), duration(tied), f"{tied / normal:.2f}")


def breadth() -> None:
    """The first half of a table against the second, as stored, so that designs are detected."""
    print_header("table", "rows x columns", "options", "time", "per row")
    for name, options in BREADTH:
        rows = table(name).head(50_000)
        halves = (rows[: len(rows) // 2], rows[len(rows) // 2 :])
        samples, data = ((), {"data": rows}) if "group_column" in options else (halves, {})
        run = partial(two_sample_test, *samples, **data, **options, threads=THREADS)
        spent = best_time(run, 2, 0.5)
        named = ", ".join(f"`{key}` {value}" for key, value in options.items())
        shape = f"{len(rows):,} x {rows.shape[1]}"
        print_row(name, shape, named, duration(spent), f"{spent / len(rows) * 1e6:.0f} µs")


def main() -> None:
    warm_up()
    for part in (evidently, classifier, growth, groups, identity, breadth):
        if part.__name__ in (sys.argv[1:] or [part.__name__]):
            part()
