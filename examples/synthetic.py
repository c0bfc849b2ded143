"""Three generators of synthetic rows, checked against the real ones."""

import numpy as np

from edgecount import two_sample_test

random = np.random.default_rng(0)
NAMES = ["height", "weight", "age", "pulse"]


def people(count):
    height = random.normal(170, 9, count)
    weight = 0.9 * height - 80 + random.normal(0, 7, count)
    return np.c_[height, weight, random.uniform(20, 70, count), random.normal(70, 10, count)]


real = people(500)
generators = {
    "faithful": people(500),
    "column by column": random.permuted(people(500), axis=0),
    "memorising": np.r_[people(450), real[:50] + random.normal(0, 0.1, (50, 4))],
}
for name, rows in generators.items():
    tables = (dict(zip(NAMES, sample.T, strict=True)) for sample in (real, rows))
    found = two_sample_test(*tables).explanation
    print(f"{name}: {found.summary}")
    for pair in found.copy_check.closest[:2]:
        print(f"  synthetic row {pair.other_row} is next to real row {pair.row}")
