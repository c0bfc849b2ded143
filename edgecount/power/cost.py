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
# The sizes of the whole graphs from which the sampled-rows method extrapolates degree variance.
SMALL_GRAPH_ROWS = (4_000, 20_000)


def uses_graph(test: TestOptions) -> bool:
    return test.chosen_statistic not in get_args(ClassicalStatistic)


def weighted_skewness(k: float, n1: int, n2: int) -> float:
    """Roughly, for k edges per row: from triangles, and from few edges inside a small sample."""
    rows = n1 + n2
    return math.sqrt(4 * k / rows + 2 * (n1 - n2) ** 4 / (k * rows * (n1 * n2) ** 2))


def method_for(test: TestOptions, n1: int, n2: int, dimension: int) -> Method:
    """The fastest method that predicts this test well."""
    if test.chosen_statistic not in get_args(EdgeStatistic) or test.kind not in ("knn", "mst"):
        return "relabelling"
    if test.metric == "cosine" and dimension == 1:  # only two distinct points
        return "relabelling"
    if weighted_skewness(test.k_for(n1 + n2), n1, n2) > _NORMAL_SKEWNESS[test.calibration]:
        return "relabelling"
    if test.kind != "knn" or test.graph.engine == "hnsw":
        return "conditional"
    sampled, whole = (_graph_seconds(test, n1 + n2, dimension, some) for some in (True, False))
    return "sampled_rows" if whole > max(2 * sampled, 0.5) else "conditional"


def rows_to_sample(rows: int) -> int:
    return max(4000, 5 * math.isqrt(rows))


def labellings_per_draw(rows: int) -> int:
    """Small data sets differ so much, and huge ones cost so much, that few labellings pay."""
    return 256 if 100 < rows <= 50_000 else 64


def draw_seconds(
    tests: Sequence[TestOptions], n1: int, n2: int, dimension: int, *, plain: bool = False
) -> float:
    """One data set, drawn and given to every test. The tests share their graphs."""
    rows = n1 + n2
    graphs: dict[object, float] = {}
    seconds = 2e-4 + 2e-8 * rows * dimension
    for test in tests:
        method = "plain" if plain else method_for(test, n1, n2, dimension)
        seconds += _decision_seconds(test, method, rows, dimension)
        if uses_graph(test):
            sampled = method == "sampled_rows"
            key = (test.kind, test.metric, test.scale, sampled)
            graphs[key] = max(graphs.get(key, 0), _graph_seconds(test, rows, dimension, sampled))
    return seconds + sum(graphs.values())


def _scan_seconds(rows: int, dimension: int) -> float:
    """For one query."""
    return 7e-12 * rows * (dimension + 10)


def _search_seconds(rows: int, dimension: int, k: int) -> float:
    by_tree = 2.5e-9 * math.log2(rows) * 1.75 ** min(dimension, 40) * k**0.4
    return float(rows * (min(_scan_seconds(rows, dimension), by_tree) + 2e-7 + 3e-8 * k))


def _graph_seconds(test: TestOptions, rows: int, dimension: int, sampled: bool) -> float:
    k = test.k_for(rows)
    if sampled:
        small = sum(_search_seconds(size, dimension, k) for size in SMALL_GRAPH_ROWS)
        return small + rows_to_sample(rows) * _scan_seconds(rows, dimension)
    if test.kind == "matching":
        return 1e-6 * rows**2
    if test.kind == "path":
        return 2e-8 * rows**2
    if test.kind == "delaunay":
        return 2e-7 * rows * 4.0 ** min(dimension, 20)
    return _search_seconds(rows, dimension, k) * (1 if test.kind == "knn" else 2 * k)


def _decision_seconds(test: TestOptions, method: Method, rows: int, dimension: int) -> float:
    statistic = test.chosen_statistic
    if method in ("conditional", "sampled_rows"):
        return 3e-4 + 2e-8 * rows * (test.k_for(rows) if method == "conditional" else 1)
    labellings = 1 if method == "plain" else labellings_per_draw(rows)
    drawing = 8e-9 * rows * labellings
    if test.kind in ("matching", "path") or statistic in ("kolmogorov_smirnov", "mann_whitney"):
        drawing += 2e-4 * labellings  # their exact laws are looked up one labelling at a time
    if test.calibration != "asymptotic":
        labellings += test.relabellings
    if statistic == "depth_spatial":
        return labellings * (2e-5 + 6e-11 * rows**2 * (dimension + 8))
    if statistic == "depth_mahalanobis":
        return labellings * (2e-5 + 3e-10 * rows * (dimension**2 + 200))
    if not uses_graph(test):
        return 3e-4 + drawing + 2e-10 * rows * dimension * (dimension + labellings)
    per_row = test.k_for(rows) + (dimension if statistic == "adaptive" else 0)
    setting_up = 2e-3 if statistic == "adaptive" else 5e-4
    return setting_up + drawing + rows * (1e-8 * per_row + labellings * (1e-9 + 5e-11 * per_row))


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
