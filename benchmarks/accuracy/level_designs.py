"""False alarms on generated samples that do not differ.

The options are the defaults, but for fewer relabellings, whose number does not change the level.
"""

import argparse
from collections import defaultdict

import numpy as np

from benchmarks.harness import print_header, print_row
from edgecount import two_sample_test
from tests.cases.nulls import CASES, OPTIONS

_COUNTED = ("different", "inconclusive", "dependence found", "a column flagged", "copies")
_EXPLAINED_EVERY = 4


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
        random, found = np.random.default_rng(given.seed), defaultdict(list)
        for run in range(given.runs):
            options = {"permutations": 199, "explain": run % _EXPLAINED_EVERY == 0, "threads": 1}
            samples = draw(random, 0), draw(random, 1)
            result = two_sample_test(*samples, **options, **OPTIONS.get(name, {}))
            for verdict in ("different", "inconclusive"):
                found[verdict].append(result.verdict == verdict)
            found["dependence found"].append(result.data.dependence is not None)
            if told := result.explanation:
                found["a column flagged"].append(told.significant_columns > 0)
                found["copies"].append(told.copy_check.suspected)
        print_row(name, *(f"{np.mean(found[what]):.1%}" for what in _COUNTED))
