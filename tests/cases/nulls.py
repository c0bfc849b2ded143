"""Samples that do not differ: independent rows in any order, subjects and time series."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.random import Generator
from scipy.signal import lfilter

from edgecount.base.arrays import Floats


def series(random: Generator, rows: int, width: int, correlation: float) -> Floats:
    noise = random.normal(size=(rows + 100, width))
    return np.asarray(lfilter([1], [1, -correlation], noise, axis=0)[100:])


def subjects(random: Generator, count: int, each: int) -> Floats:
    return random.normal(size=(count, 3)).repeat(each, 0) + 0.5 * random.normal(
        size=(count * each, 3)
    )


def with_ids(random: Generator, count: int, each: int, first: int) -> dict[str, Any]:
    columns = dict(zip("abc", subjects(random, count, each).T, strict=True))
    return columns | {"subject_id": first + np.arange(count).repeat(each)}


def related(random: Generator, rows: int) -> Floats:
    return random.normal(size=(rows, 1)) + 0.6 * random.normal(size=(rows, 5))


def sorted_by(rows: Floats, key: Callable[[Floats], Floats]) -> Floats:
    return rows[np.argsort(key(rows))]


def blobs(random: Generator, rows: int) -> Floats:
    return 5.0 * np.sort(random.integers(0, 3, rows))[:, None] + random.normal(size=(rows, 3))


def messy(random: Generator, rows: int) -> dict[str, Any]:
    return {
        "amount": np.where(random.random(rows) < 0.1, np.nan, random.lognormal(size=rows)),
        "count": random.poisson(0.1, rows),
        "kind": random.choice(list("abcdef"), rows, p=[0.5, 0.3, 0.1, 0.06, 0.03, 0.01]),
        "flag": random.random(rows) < 0.05,
        "score": random.standard_cauchy(rows),
    }


# Each draws sample 0 or 1.
CASES: dict[str, Callable[[Generator, int], Any]] = {
    "independent, 200 + 100 x 10": lambda r, s: r.normal(size=(200 - 100 * s, 10)),
    "independent, 300 + 15 x 100": lambda r, s: r.normal(size=(15 if s else 300, 100)),
    "independent, mixed table, 300 + 30": lambda r, s: messy(r, 30 if s else 300),
    "independent, sorted by a column": lambda r, s: sorted_by(related(r, 100), lambda x: x[:, 0]),
    "independent, sorted by the row sum": lambda r, s: sorted_by(
        related(r, 100), lambda x: x.sum(1)
    ),
    "independent, sorted by a hidden class": lambda r, s: blobs(r, 100),
    "subjects, 30 + 30 of 3 rows": lambda r, s: with_ids(r, 30, 3, 100 * s),
    "subjects, ids restart in y": lambda r, s: with_ids(r, 30, 3, 0),
    "subjects, 6 + 6 of 20 rows": lambda r, s: with_ids(r, 6, 20, 100 * s),
    "subjects, 3 adjacent rows, no id": lambda r, s: subjects(r, 33, 3),
    "AR(0.5), 100 + 100 x 1": lambda r, s: series(r, 100, 1, 0.5),
    "AR(0.5), 100 + 100 x 3": lambda r, s: series(r, 100, 3, 0.5),
    "AR(0.5), 100 + 100 x 10": lambda r, s: series(r, 100, 10, 0.5),
    "AR(0.5), 100 + 100 x 50": lambda r, s: series(r, 100, 50, 0.5),
    "AR(0.5), 50 + 50 x 2": lambda r, s: series(r, 50, 2, 0.5),
    "AR(0.5), 600 + 60 x 3": lambda r, s: series(r, 60 if s else 600, 3, 0.5),
    "AR(0.2), 100 + 100 x 3": lambda r, s: series(r, 100, 3, 0.2),
    "AR(0.2), 100 + 100 x 200": lambda r, s: series(r, 100, 200, 0.2),
    "AR(0.8), 200 + 200 x 20": lambda r, s: series(r, 200, 20, 0.8),
    "AR(0.5), 500 + 500 x 30": lambda r, s: series(r, 500, 30, 0.5),
    "AR(0.8), 100 + 100 x 3": lambda r, s: series(r, 100, 3, 0.8),
    "AR(0.8), 500 + 500 x 3": lambda r, s: series(r, 500, 3, 0.8),
}
