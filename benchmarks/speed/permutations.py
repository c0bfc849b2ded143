"""Relabelling against a numpy loop, a whole test against hyppo, and the cost of `adaptive`."""

import sys
import warnings
from functools import partial

import numpy as np

from benchmarks.harness import THREADS, best_time, duration, print_header, print_row
from edgecount import two_sample_test
from edgecount.calibration.p_value import calibrate
from edgecount.graphs.algorithms.neighbours import find_neighbours
from edgecount.graphs.kinds.knn import KNN
from edgecount.statistics.edge.edge_test import EdgeTest
from edgecount.statistics.edge.formulas import MAX
from edgecount.statistics.options import TestOptions
from edgecount.warm_up import warm_up
from edgecount.work import Work

HEADER = "work", "peer", "edgecount", "ratio"


def relabellings(rows=100_000, k=5, count=10_000):
    rng, work = np.random.default_rng(0), Work(THREADS)
    graph = find_neighbours(rng.normal(size=(rows, 4)), k, "euclidean", "exact", work).graph(k)
    groups = (np.arange(rows) >= 0.6 * rows).astype(np.int32)
    source, target = np.repeat(np.arange(rows), k), graph.target.astype(np.intp)
    options = TestOptions.parse({"statistic": "max", "permutations": count})

    def numpy_loop():
        for _ in range(count):
            is_x = rng.permutation(groups == 0)
            first, second = is_x[source], is_x[target]
            np.count_nonzero(first & second), np.count_nonzero(first | second)

    ours = best_time(lambda: calibrate(EdgeTest(graph, KNN, MAX, work), groups, options, work))
    peer = best_time(numpy_loop, 1)
    name = f"{count:,} relabellings, N = {rows:,}, K = {k}"
    print_row(name, f"numpy loop {duration(peer)}", duration(ours), f"{peer / ours:.0f}x")


def whole_test():
    from hyppo.ksample import FriedmanRafsky

    points, labels = np.random.default_rng(0).normal(size=(500, 5)), np.arange(500) // 250

    def hyppo(rows, count):
        with warnings.catch_warnings(action="ignore"):
            FriedmanRafsky().test(points[rows], labels[rows, None], reps=count, workers=THREADS)

    hyppo(slice(240, 260), 2)
    options = {"graph": "mst", "permutations": 1000, "threads": THREADS}
    ours = best_time(lambda: two_sample_test(points[:250], points[250:], **options), 20)
    peer = best_time(lambda: hyppo(slice(None), 1000), 1)
    name = "a whole MST test, 1,000 permutations, N = 500"
    print_row(name, f"hyppo {duration(peer)}", duration(ours), f"{peer / ours:,.0f}x")


def adaptive():
    print_header("rows x columns", "`max`, permuted", "`adaptive`", "ratio")
    sizes = [
        (300, 10),
        (300, 768),
        (3000, 300),
        (50_000, 10),
        (20_000, 384),
        (10**6, 2),
        (10**6, 4),
    ]
    for rows, columns in sizes:
        x, y = np.random.default_rng(0).normal(size=(2, rows // 2, columns))
        test = partial(two_sample_test, x, y, calibration="permutation", explain=False)
        plain, combined = (
            best_time(partial(test, statistic=name, threads=THREADS), 20, 3.0)
            for name in ("max", "adaptive")
        )
        ratio = f"{combined / plain:.2f}"
        print_row(f"{rows:,} x {columns}", duration(plain), duration(combined), ratio)


def main():
    warm_up()
    chosen = sys.argv[1:] or ["relabellings", "whole_test", "adaptive"]
    if chosen != ["adaptive"]:
        print_header(*HEADER)
    for section in (relabellings, whole_test, adaptive):
        if section.__name__ in chosen:
            section()
