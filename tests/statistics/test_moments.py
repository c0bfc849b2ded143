from fractions import Fraction
from math import perm

import numpy as np
import pytest

from edgecount import two_sample_test
from edgecount.graphs.graph import Graph
from edgecount.graphs.sums import neighbour_sums, squared_weight_sum
from edgecount.statistics.edge.graph_shape import null_moments
from tests.statistics.naive import all_labellings, graph_of, messy_points, pair_weights, within


@pytest.mark.parametrize("seed", range(40))
def test_moments_equal_full_enumeration(seed):
    rng = np.random.default_rng(seed)
    rows = int(rng.integers(5, 12))
    n1 = int(rng.integers(2, rows - 1))
    kind, k = [("knn", int(rng.integers(1, rows))), ("mst", 1), ("delaunay", 1)][seed % 3]
    graph = graph_of(messy_points(rng, rows), kind, k)
    r1, r2 = within(pair_weights(graph), all_labellings(rows, n1))
    moments = null_moments(graph, n1)
    for a, b in [(1, 0), (0, 1), (1, 1), (1, -1), (0.3, 2)]:
        assert moments.mean(a, b) == pytest.approx(np.mean(a * r1 + b * r2), abs=1e-10)
        assert moments.variance(a, b) == pytest.approx(np.var(a * r1 + b * r2), abs=1e-10)


@pytest.mark.parametrize("seed", range(10))
def test_sums_equal_dense_products(seed):
    rng = np.random.default_rng(seed)
    graph = graph_of(messy_points(rng, 60), k=7)
    weights, values = pair_weights(graph), rng.normal(size=len(graph.counts))
    per_row = values[graph.node_of_row]
    assert neighbour_sums(graph, values)[graph.node_of_row] == pytest.approx(weights @ per_row)
    assert squared_weight_sum(graph, values) == pytest.approx(per_row @ weights**2 @ per_row / 2)


def test_variance_keeps_its_digits_at_ten_million_rows():
    rows, n1 = 10**7, 3 * 10**6
    nodes = np.arange(rows, dtype=np.int32)
    start = np.minimum(np.arange(rows + 1), rows - 1)
    path = Graph(nodes, np.ones(rows, np.int32), start, nodes[1:], np.empty(0), np.zeros(rows))
    # The textbook formula, in exact rationals.
    total = squares = rows - 1
    adjacent = 4 * (rows - 2) + 2 - 2 * squares
    f2, f3, f4 = (Fraction(perm(n1, k), perm(rows, k)) for k in (2, 3, 4))
    exact = squares * f2 + adjacent * f3 + (total**2 - squares - adjacent) * f4 - (total * f2) ** 2
    assert null_moments(path, n1).variance(1, 0) == pytest.approx(float(exact), rel=1e-12)


@pytest.mark.parametrize("seed", range(12))
def test_enumerated_p_values_equal_a_naive_enumeration(seed):
    rng = np.random.default_rng(seed)
    rows, n1, k = 11, int(rng.integers(3, 9)), 3
    points = messy_points(rng, rows)
    r1, r2 = within(pair_weights(graph_of(points, k=k)), all_labellings(rows, n1))

    def z(values):
        return (values - values.mean()) / values.std()

    weighted, difference = z((rows - n1 - 1) * r1 + (n1 - 1) * r2), z(r1 - r2)
    evidence = {
        "directed": z(r1),
        "original": z(r1 + r2),
        "weighted": weighted,
        "difference": abs(difference),
        "generalized": weighted**2 + difference**2,
        "max": np.maximum(1.14 * weighted, abs(difference)),
    }
    result = two_sample_test(points[:n1], points[n1:], k=k, scale="none", block_size=1)
    assert result.settings.calibration == "exact"
    for name, values in evidence.items():
        assert result.statistics[name].p_value == pytest.approx(np.mean(values >= values[0] - 1e-9))
    assert result.statistics["directed"].value == pytest.approx(k * n1 - r1[0])
    assert result.edges.within_y == pytest.approx(r2[0])


def test_a_direction_without_variance_is_dropped():
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(2, 20, 2))
    found = two_sample_test(x, y, graph="matching", calibration="asymptotic").statistics
    assert (found["difference"].z, found["difference"].p_value) == (None, 1)
    assert found["max"].p_value == pytest.approx(found["weighted"].p_value)
    one_sided = found["weighted"].p_value
    assert found["generalized"].p_value == pytest.approx(2 * min(one_sided, 1 - one_sided))
