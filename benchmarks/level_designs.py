"""False alarms on generated samples that do not differ, under default options."""

import argparse
from collections import Counter

import numpy as np

from benchmarks.harness import print_header, print_row
from edgecount import two_sample_test
from tests.cases.nulls import CASES, OPTIONS

_COUNTED = ("different", "inconclusive", "dependence found", "a column flagged", "copies")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", default=[""], help="in the names of the cases to run")
    parser.add_argument("--runs", type=int, default=2000)
    parser.add_argument("--seed", type=int, default=2)
    given = parser.parse_args()
    print_header(f"no difference, {given.runs:,} runs", *_COUNTED)
    for name, draw in CASES.items():
        if not any(word in name for word in given.words):
            continue
        random, counts = np.random.default_rng(given.seed), Counter[str]()
        for _ in range(given.runs):
            result = two_sample_test(
                draw(random, 0), draw(random, 1), threads=1, **OPTIONS.get(name, {})
            )
            found = result.explanation
            assert found is not None and found.copy_check is not None
            counts[result.verdict] += 1
            counts["dependence found"] += result.data.dependence is not None
            counts["a column flagged"] += found.significant_columns > 0
            counts["copies"] += found.copy_check.suspected
        print_row(name, *(f"{counts[what] / given.runs:.1%}" for what in _COUNTED))
