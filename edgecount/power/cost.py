"""Which method serves a test, and roughly what it costs.

The costs are seconds on one core, from a fixed rule, so that plans and refusals do not depend on
the machine. They are meant to be right within a factor of about three.
"""

import math
from collections.abc import Sequence
from typing import Literal

from edgecount.base.errors import InvalidInput
from edgecount.graphs.search.cost import scan_seconds, search_seconds
from edgecount.statistics.options import (
    TestOptions,
    pooling_seconds,
)

Method = Literal["plain", "conditional", "sampled_rows", "relabelling"]

# The normal law serves up to this skewness of the counts. Permuting triples its effect.
_NORMAL_SKEWNESS = {"asymptotic": 0.11, "auto": 0.06, "permutation": 0.06}
# The sizes of the whole graphs from which the sampled-rows method extrapolates degree variance.
SMALL_GRAPH_ROWS = (4_000, 20_000)


def weighted_skewness(k: float, n1: int, n2: int) -> float:
    """Roughly, for k edges per row: from triangles, and from few edges inside a small sample."""
    rows = n1 + n2
    return math.sqrt(4 * k / rows + 2 * (n1 - n2) ** 4 / (k * rows * (n1 * n2) ** 2))


def method_for(test: TestOptions, n1: int, n2: int, dimension: int) -> Method:
    """The fastest method that predicts this test well."""
    if not (test.statistic_kind.edge and test.graph_kind.scales):
        return "relabelling"
    if test.metric == "cosine" and dimension == 1:  # only two distinct points
        return "relabelling"
    if weighted_skewness(test.graph.k_for(n1 + n2), n1, n2) > _NORMAL_SKEWNESS[test.calibration]:
        return "relabelling"
    if not test.graph_kind.directed or test.graph.engine == "hnsw":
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
    seconds = pooling_seconds(rows, dimension)
    for test in tests:
        method = "plain" if plain else method_for(test, n1, n2, dimension)
        seconds += _decision_seconds(test, method, n1, n2, dimension)
        sampled = method == "sampled_rows"
        key = (test.graph_kind.name, test.metric, test.scale, sampled)
        graphs[key] = max(graphs.get(key, 0), _graph_seconds(test, rows, dimension, sampled))
    return seconds + sum(graphs.values())


def _graph_seconds(test: TestOptions, rows: int, dimension: int, sampled: bool) -> float:
    if not sampled:
        return test.graph_seconds(rows, dimension)
    k = test.graph.k_for(rows)
    small = sum(search_seconds(size, dimension, k) for size in SMALL_GRAPH_ROWS)
    return small + rows_to_sample(rows) * scan_seconds(rows, dimension)


def _decision_seconds(test: TestOptions, method: Method, n1: int, n2: int, dimension: int) -> float:
    rows = n1 + n2
    if method in ("conditional", "sampled_rows"):
        return 3e-4 + 2e-8 * rows * (test.graph.k_for(rows) if method == "conditional" else 1)
    observed = 1 if method == "plain" else labellings_per_draw(rows)
    return test.decision_seconds(n1, n2, dimension, observed)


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
