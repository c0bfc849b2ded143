"""Power on pairs with strong subject effects, beside Hotelling's test on the differences."""

import argparse

import numpy as np
from scipy import stats

from benchmarks.harness import print_header, print_row
from edgecount import two_sample_test

CASES = {
    "one column": (15, 1, 1, 0.9, 0),
    "all of 4 columns": (30, 4, 4, 0.38, 0),
    "one of 4 columns": (30, 4, 1, 0.75, 0),
    "one of 4 columns, correlated noise": (30, 4, 1, 0.87, 1),
    "3 of 10 columns": (80, 10, 3, 0.31, 0),
}
"""Pairs, columns, shifted columns, the shift, and the size of the noise that columns share."""


def hotelling(differences: np.ndarray) -> float:
    (count, width), mean = differences.shape, differences.mean(axis=0)
    square = count * mean @ np.linalg.solve(np.atleast_2d(np.cov(differences.T)), mean)
    return stats.f.sf(square * (count - width) / (width * (count - 1)), width, count - width)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=400)
    runs = parser.parse_args().runs
    print_header("shifted", "pairs", "paired Hotelling", "edgecount")
    for name, (count, width, moved, shift, shared) in CASES.items():
        random, found = np.random.default_rng(7), []
        for _ in range(runs):
            x, y = random.normal(size=(2, count, width)) + shared * random.normal(
                size=(2, count, 1)
            )
            y[:, :moved] += shift
            subjects, ids = 5 * random.normal(size=(count, width)), random.permutation(1000)[:count]
            tables = ({"patient_id": ids} | dict(enumerate((subjects + s).T)) for s in (x, y))
            verdict = two_sample_test(*tables, explain=False, threads=1).verdict
            found.append((hotelling(y - x) <= 0.05, verdict == "different"))
        print_row(name, count, *(f"{power:.2f}" for power in np.mean(found, axis=0)))
