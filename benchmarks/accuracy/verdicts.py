"""Verdicts on real tables whose right answer is known, under default options."""

import argparse
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.random import Generator
from scipy.stats import binom

from benchmarks.accuracy.real_tables import PARTS, Case, listed, picked
from benchmarks.harness import print_header, print_row
from edgecount import InvalidInput, two_sample_test

Request = dict[str, Any]
VERDICTS = ("different", "inconclusive", "no_difference_found", "refused")


def as_stored(case: Case, random: Generator, runs: int) -> Iterator[Request]:
    if case.unit is None:
        yield {"data": case.frame, "group_column": case.group}


def as_two_tables(case: Case, random: Generator, runs: int) -> Iterator[Request]:
    if case.unit is None:
        x, y = (side.drop(columns=case.group) for _, side in case.frame.groupby(case.group))
        yield {"x": x, "y": y}


def shuffled_over_units(case: Case, random: Generator, runs: int) -> Iterator[Request]:
    if case.unit is not None:
        labels = case.frame.groupby(case.unit)[case.group].first()
        for _ in range(5 * runs):
            dealt = dict(zip(labels.index, random.permutation(labels.to_numpy()), strict=True))
            yield _labelled(case, case.frame[case.unit].map(dealt))


def shuffled_over_rows(case: Case, random: Generator, runs: int) -> Iterator[Request]:
    for _ in range(runs):
        yield _labelled(case, random.permutation(case.frame[case.group].to_numpy()))


def _labelled(case: Case, labels: Any) -> Request:
    table = case.frame.copy()
    table[case.group] = labels
    return {"data": table, "group_column": case.group}


def split(case: Case, random: Generator, runs: int) -> Iterator[Request]:
    for _ in range(runs):
        in_x = random.permutation(len(case.frame)) < 0.8 * len(case.frame)
        yield {"x": case.frame[in_x], "y": case.frame[~in_x]}


def split_and_filtered(case: Case, random: Generator, runs: int) -> Iterator[Request]:
    """Where at least 30 rows are left in y, and the filter takes about half."""
    numbers = case.frame.drop(columns=["rownames", case.unit], errors="ignore")
    numbers = numbers.select_dtypes("number").dropna(axis=1)
    halves = [
        name
        for name, cells in numbers.items()
        if 0.4 < (cells > cells.median()).mean() < 0.6 and not _is_numbering(cells)
    ]
    for request in split(case, random, 1) if halves else ():
        name, y = halves[random.integers(len(halves))], request["y"]
        if len(y := y[y[name] > case.frame[name].median()]) >= 30:
            yield request | {"y": y}


def _is_numbering(cells: Any) -> bool:
    return cells.is_unique and not (cells % 1).any()


STUDIES = {
    "plainly different, as stored": (as_stored, "different"),
    "the same, as two tables": (as_two_tables, "different"),
    "labels shuffled over units": (shuffled_over_units, None),
    "labels shuffled over rows": (shuffled_over_rows, None),
    "80 / 20 splits in stored order": (split, None),
    "the same, y filtered on a median": (split_and_filtered, "different"),
}


def verdict_of(request: Request) -> str:
    try:
        return two_sample_test(**request, explain=False, threads=1).verdict
    except InvalidInput:
        return "refused"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=("listed", *PARTS))
    parser.add_argument("--list", type=Path, help="a JSON file of tables, left out of other parts")
    parser.add_argument("--runs", type=int, default=8, help="for each table; five times for units")
    parser.add_argument("--only", default="", help="words in the names of the studies to run")
    given = parser.parse_args()
    known = listed(given.list) if given.list else []
    cases = known if given.part == "listed" else list(picked(given.part, known))
    print_header("data", "tables", "tests", *VERDICTS, "tables that stand out")
    for name, (requests, wanted) in STUDIES.items():
        if not any(word in name for word in given.only.split(",")):
            continue
        random = np.random.default_rng(0)
        found = {c.table: Counter(map(verdict_of, requests(c, random, given.runs))) for c in cases}
        found = {table: counts for table, counts in found.items() if counts}
        total = sum(found.values(), Counter())
        shares = (f"{total[verdict] / total.total():.1%}" for verdict in VERDICTS)
        print_row(name, len(found), total.total(), *shares, ", ".join(_odd(found, wanted)))


def _odd(found: dict[str, Counter[str]], wanted: str | None) -> Iterator[str]:
    for table, counts in found.items():
        if wanted and not counts[wanted]:
            yield f"{table} ({next(iter(counts))})"
        elif not wanted and counts["different"] > binom.ppf(0.998, counts.total(), 0.05):
            yield f"{table} ({counts['different']} of {counts.total()})"
