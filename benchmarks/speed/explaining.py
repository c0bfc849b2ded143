"""What the explanation adds to a test."""

from functools import partial

import numpy as np

from benchmarks.harness import THREADS, best_time, duration, print_header, print_row
from edgecount import two_sample_test

SIZES = [(200, 10), (300, 768), (2000, 4), (5000, 384), (20_000, 50), (200_000, 3), (1_000_000, 2)]


def main() -> None:
    print_header("rows x columns", "without", "with the explanation", "ratio")
    two_sample_test(*np.random.default_rng(0).normal(size=(2, 150, 3)))
    for rows, width in SIZES:
        x, y = np.random.default_rng(1).normal(size=(2, rows // 2, width))
        y[:, 0] += 0.5
        test = partial(two_sample_test, x, y, threads=THREADS)
        bare, whole = (best_time(partial(test, explain=on), 20, 0.7) for on in (False, True))
        print_row(f"{rows:,} x {width}", duration(bare), duration(whole), f"{whole / bare:.2f}")
