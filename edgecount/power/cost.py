"""Which method serves a test, and roughly what it costs.

The costs are seconds on one core, from a fixed rule, so that plans and refusals do not depend on
the machine. They are meant to be right within a factor of about three.
"""

import math
from collections.abc import Sequence
from typing import Literal, get_args

from edgecount.errors import InvalidInput
from edgecount.options import ClassicalStatistic, EdgeStatistic, TestOptions

Method = Literal["plain", "conditional", "sampled_rows", "relabelling"]

ONE_SIDED = ("directed", "original", "weighted")
"""The statistics that look on one side of their null mean only, and so can be biased."""

# The normal law serves up to this skewness of the counts. Permuting triples its effect.
_NORMAL_SKEWNESS = {"asymptotic": 0.11, "auto": 0.06, "permutation": 0.06}
SAMPLED_FROM_ROWS = 50_000
# The sizes of the whole graphs from which the sampled-rows method extrapolates degree variance.
SMALL_GRAPH_ROWS = (3_000, 18_000)


def uses_graph(test: TestOptions) -> bool:
    return test.chosen_statistic not in get_args(ClassicalStatistic)


def weighted_skewness(k: float, n1: int, n2: int) -> float:
    """Roughly, for k edges per row: from triangles, and from few edges inside a small sample."""
    rows = n1 + n2
    return math.sqrt(4 * k / rows + 2 * (n1 - n2) ** 4 / (k * rows * (n1 * n2) ** 2))


def method_for(test: TestOptions, n1: int, n2: int) -> Method:
    """The fastest method that predicts this test well."""
    if test.chosen_statistic not in get_args(EdgeStatistic) or test.kind not in ("knn", "mst"):
        return "relabelling"
    if weighted_skewness(test.k_for(n1 + n2), n1, n2) > _NORMAL_SKEWNESS[test.calibration]:
        return "relabelling"
    searchable = test.kind == "knn" and test.graph.engine != "hnsw" and test.metric != "cosine"
    return "sampled_rows" if searchable and n1 + n2 >= SAMPLED_FROM_ROWS else "conditional"


def rows_to_sample(rows: int) -> int:
    return max(4000, rows // 200)


def labellings_per_draw(rows: int) -> int:
    return 256 if rows <= 100_000 else 64


def draw_seconds(
    tests: Sequence[TestOptions], n1: int, n2: int, dimension: int, *, plain: bool = False
) -> float:
    """One data set, drawn and given to every test. The tests share their graphs."""
    rows = n1 + n2
    graphs: dict[object, float] = {}
    seconds = 2e-4 + 2e-8 * rows * dimension
    for test in tests:
        method = "plain" if plain else method_for(test, n1, n2)
        seconds += _decision_seconds(test, method, rows, dimension)
        if uses_graph(test):
            key = (test.kind, test.metric, test.scale, method == "sampled_rows")
            graphs[key] = max(graphs.get(key, 0), _graph_seconds(test, method, rows, dimension))
    return seconds + sum(graphs.values())


def _search_seconds(queries: int, rows: int, dimension: int, k: int) -> float:
    by_scan = rows * (dimension + 12) * 2e-11
    by_tree = 1.5e-8 * math.log2(rows) * 1.55 ** min(dimension, 40) * k**0.5
    return queries * (min(by_scan, by_tree) + 6e-8 * k) + 3e-7 * rows


def _graph_seconds(test: TestOptions, method: Method, rows: int, dimension: int) -> float:
    k = test.k_for(rows)
    if method == "sampled_rows":
        small = sum(_search_seconds(size, size, dimension, k) for size in SMALL_GRAPH_ROWS)
        return small + _search_seconds(rows_to_sample(rows), rows, dimension, k)
    if test.kind == "matching":
        return 1e-6 * rows**2
    if test.kind == "delaunay":
        return 1e-6 * rows * 4.0 ** min(dimension, 20)
    return _search_seconds(rows, rows, dimension, k) * (1 if test.kind == "knn" else 2 * k)


def _decision_seconds(test: TestOptions, method: Method, rows: int, dimension: int) -> float:
    statistic = test.chosen_statistic
    if method in ("conditional", "sampled_rows"):
        return 3e-4 + 2e-8 * rows * (test.k_for(rows) if method == "conditional" else 1)
    labellings = 1 if method == "plain" else labellings_per_draw(rows)
    drawing = 8e-9 * rows * labellings
    if test.calibration != "asymptotic":
        labellings += test.relabellings
    if statistic == "depth_spatial":
        return 1e-9 * rows**2 * (dimension + labellings / 10)
    if not uses_graph(test):
        return 3e-4 + drawing + 2e-10 * rows * dimension * (dimension + labellings)
    per_row = test.k_for(rows) + (dimension if statistic == "adaptive" else 0)
    return 5e-4 + drawing + rows * (1e-8 * per_row + labellings * (1e-9 + 5e-11 * per_row))


def describe_seconds(seconds: float) -> str:
    for unit, length in (("years", 31_557_600), ("days", 86_400), ("hours", 3600), ("minutes", 60)):
        if seconds >= 2 * length:
            return f"{seconds / length:,.0f} {unit}"
    return f"{seconds:.3g} seconds"


def refuse_cost(seconds: float, max_seconds: float, remedy: str) -> None:
    if seconds > max_seconds:
        raise InvalidInput(
            f"the estimated cost is {describe_seconds(seconds)} on one core, over the limit of "
            f"{describe_seconds(max_seconds)}; {remedy}"
        )
