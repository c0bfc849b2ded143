"""False alarms at level 0.05 when both samples come from one distribution.

python -m benchmarks level [default|approximate|others|groups] [--runs N]
"""

import argparse

import numpy as np

from benchmarks.harness import print_header, print_row
from edgecount import two_sample_test


def normal(columns):
    return lambda rng, rows: rng.normal(size=(rows, columns))


def binary(columns):
    return lambda rng, rows: rng.integers(2, size=(rows, columns))


def duplicated(rng, rows):
    return rng.normal(size=(25, 4))[rng.integers(25, size=rows)]


def rounded(rng, rows):
    return rng.normal(size=(rows, 2)).round(1)


def cauchy(rng, rows):
    return rng.standard_cauchy((rows, 5))


DEFAULT_CASES = {
    "continuous, d = 5": (normal(5), 100, 100, {}),
    "three binary columns": (binary(3), 100, 100, {}),
    "rounded to 0.1, d = 2": (rounded, 150, 100, {}),
    "25 rows, duplicated": (duplicated, 100, 100, {}),
    "Cauchy, d = 5": (cauchy, 100, 50, {}),
    "d = 200": (normal(200), 100, 100, {}),
    "d = 200, imbalanced": (normal(200), 300, 15, {}),
    "d = 200, imbalanced, K = 1": (normal(200), 300, 15, {"k": 1}),
    "tiny": (normal(3), 6, 5, {}),
    "HNSW, duplicated": (duplicated, 100, 100, {"engine": "hnsw"}),
}
OTHER_TESTS = [
    *({"graph": kind} for kind in ("knn", "mst", "matching", "path", "delaunay")),
    *({"statistic": name} for name in ("hotelling", "likelihood_ratio")),
    *({"statistic": f"depth_{kind}", "permutations": 59} for kind in ("mahalanobis", "spatial")),
    *({"statistic": name} for name in ("kolmogorov_smirnov", "mann_whitney")),
]


def rate(draw, n1, n2, options, runs):
    rng = np.random.default_rng([n1, n2, len(options)])
    pooled = (draw(rng, n1 + n2) for _ in range(runs))
    results = [two_sample_test(z[:n1], z[n1:], explain=False, **options) for z in pooled]
    return np.mean([result.reject for result in results]), results[0].settings


def default(runs):
    print_header("data", "rows", "statistic", "false alarms")
    for name, (draw, n1, n2, options) in DEFAULT_CASES.items():
        alarms, settings = rate(draw, n1, n2, options, runs)
        print_row(name, f"{n1} + {n2}", f"`{settings.statistic}`", f"{alarms:.3f}")


def others(runs):
    print_header("test, 40 + 25 rows", "continuous", "binary")
    for options in OTHER_TESTS:
        name = next(iter(options.values()))
        columns = 1 if name in ("kolmogorov_smirnov", "mann_whitney") else 3
        rates = [rate(draw(columns), 40, 25, options, runs)[0] for draw in (normal, binary)]
        print_row(f"`{name}`", *(f"{alarms:.3f}" for alarms in rates))


def approximate(runs):
    """Enough rows for the search to miss neighbours, so a quarter of the runs."""
    print_header("data", "rows", "recall", "false alarms")
    alarms, settings = rate(normal(8), 4000, 2000, {"engine": "hnsw"}, runs // 4)
    print_row("HNSW, d = 8", "4000 + 2000", f"{settings.graph.recall:.2f}", f"{alarms:.3f}")


def groups(runs):
    """The overall test of three equal groups, and any false pair when only the third differs."""
    rng = np.random.default_rng(0)
    labels = np.repeat([0, 1, 2], [30, 20, 25])

    def test(moved):
        rows = rng.normal(size=(75, 3)) + moved * (labels == 2)[:, None]
        table = np.column_stack([rows, labels])
        return two_sample_test(data=table, group_column="3", explain=False)

    print_header("three groups", "false alarms")
    print_row("overall", f"{np.mean([test(0).reject for _ in range(runs)]):.3f}")
    print_row("the equal pair", f"{np.mean([test(2).pairwise[0].reject for _ in range(runs)]):.3f}")


def main():
    studies = {study.__name__: study for study in (default, approximate, others, groups)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", nargs="?", choices=studies)
    parser.add_argument("--runs", type=int, default=2000)
    chosen = parser.parse_args()
    for name in [chosen.study] if chosen.study else studies:
        studies[name](chosen.runs)
