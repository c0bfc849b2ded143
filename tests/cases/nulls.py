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


def cages(random: Generator, first: int) -> dict[str, Any]:
    """14 subjects of 2 to 4 rows, under a name that does not say what they are."""
    cage = np.arange(14).repeat(random.integers(2, 5, 14))
    rows = random.normal(size=(14, 3))[cage] + 0.5 * random.normal(size=(len(cage), 3))
    return dict(zip("abc", rows.T, strict=True)) | {"cage": first + cage}


def sites(random: Generator, sample: int) -> dict[str, Any]:
    """Four sites with their own means, and their own shares of the two samples."""
    site = np.arange(4).repeat([[60, 40, 20, 10], [10, 15, 30, 55]][sample])
    rows = site[:, None] * [1, -0.5, 0] + random.normal(size=(len(site), 3)) * (
        1 + site[:, None] / 3
    )
    return dict(zip("abc", rows.T, strict=True)) | {"site": site}


def numbered(rows: Floats) -> dict[str, Any]:
    return {"id": 1 + np.arange(len(rows))} | {f"v{j}": cells for j, cells in enumerate(rows.T)}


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
    "AR(0.5), 500 + 500 x 1": lambda r, s: series(r, 500, 1, 0.5),
    "AR(0.5), 500 + 500 x 5": lambda r, s: series(r, 500, 5, 0.5),
    "AR(0.2), 500 + 500 x 3": lambda r, s: series(r, 500, 3, 0.2),
    "AR(0.95), 1,000 + 1,000 x 2": lambda r, s: series(r, 1000, 2, 0.95),
    "AR(0.8) in one of 5 columns, 200 + 200": lambda r, s: np.c_[
        series(r, 200, 1, 0.8), r.normal(size=(200, 4))
    ],
    "blocks of 20 declared, AR(0.5), 200 + 200 x 50": lambda r, s: series(r, 200, 50, 0.5),
    "blocks of 10 declared, AR(0.5), 100 + 100 x 200": lambda r, s: series(r, 100, 200, 0.5),
    "subjects in a column named cage": lambda r, s: cages(r, 1 + 14 * s),
    "sorted, then numbered in a column named id": lambda r, s: numbered(
        sorted_by(related(r, 50), lambda x: x[:, 0])
    ),
    "four strata with unequal shares and means": sites,
}
OPTIONS: dict[str, dict[str, Any]] = {
    "blocks of 20 declared, AR(0.5), 200 + 200 x 50": {"block_size": 20},
    "blocks of 10 declared, AR(0.5), 100 + 100 x 200": {"block_size": 10},
    "four strata with unequal shares and means": {"strata_column": "site"},
}
