"""False alarms on samples that do not differ, under default options."""

import numpy as np

from benchmarks.harness import print_header, print_row
from edgecount import two_sample_test
from tests.cases.nulls import CASES

RUNS = 600


def report(prefixes: list[str]) -> None:
    print_header(
        f"no difference, {RUNS} runs", "rejected", "dependence found", "a column flagged", "copies"
    )
    for name, draw in CASES.items():
        if prefixes and not name.startswith(tuple(prefixes)):
            continue
        random, outcomes = np.random.default_rng(2), []
        for _ in range(RUNS):
            result = two_sample_test(draw(random, 0), draw(random, 1), threads=1)
            found = result.explanation
            assert found is not None and found.copy_check is not None
            dependent = result.data.dependence is not None
            flagged = found.significant_columns > 0
            outcomes.append((result.reject, dependent, flagged, found.copy_check.suspected))
        print_row(name, *(f"{share:.1%}" for share in np.mean(outcomes, axis=0)))
