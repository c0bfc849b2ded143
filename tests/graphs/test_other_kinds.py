import itertools
from functools import cache

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from edgecount import two_sample_test
from edgecount.graphs.algorithms import perfect_matching
from edgecount.work import Work
from tests.statistics.naive import all_labellings, graph_of, messy_points, pair_weights


def least_total(lengths):
    @cache
    def best(rows):
        if len(rows) < 2:
            return 0.0
        first, rest = rows[0], rows[1:]
        totals = [lengths[first, j] + best(rest[:i] + rest[i + 1 :]) for i, j in enumerate(rest)]
        return min([*totals, best(rest)] if len(rows) % 2 else totals)

    return best(tuple(range(len(lengths))))


@pytest.mark.parametrize("seed", range(12))
def test_matching_is_the_best_of_all_matchings(seed):
    points = messy_points(np.random.default_rng(seed), 11 + seed % 2)
    lengths = cdist(points, points) / np.abs(points).max()
    given = seed % 3 == 0
    lengths **= 1 + given  # squared distances are no metric
    graph = graph_of(
        lengths if given else points, "matching", None, "given" if given else "euclidean"
    )
    weights = pair_weights(graph)
    assert weights.sum() == len(points) // 2 * 2
    assert weights.sum(axis=0).max() == 1
    assert np.sum(weights * lengths) / 2 == pytest.approx(least_total(lengths))


@pytest.mark.parametrize("shape", ["line", "plane", "wide", "odd clusters", "heavy tails", "grid"])
def test_pruned_matching_equals_the_blossom_algorithm_on_all_pairs(shape):
    rng = np.random.default_rng(len(shape))
    points = rng.normal(size=(240, {"line": 1, "wide": 40}.get(shape, 2)))
    points = {
        "odd clusters": points + 500 * points[rng.integers(7, size=240)],
        "heavy tails": points / rng.normal(size=(240, 1)) ** 3,
        "grid": np.round(points * 5),
    }.get(shape, points)
    lengths = cdist(points, points)
    found = perfect_matching.cheapest_matching(lengths.copy(), Work())
    best = perfect_matching._blossom(lengths, np.column_stack(np.triu_indices(240, 1)))
    assert sorted(found.ravel()) == list(range(240))
    assert lengths[*found.T].sum() == pytest.approx(lengths[*best.T].sum(), rel=1e-11)


@pytest.mark.parametrize(("columns", "metric"), [(2, "euclidean"), (60, "euclidean"), (3, "given")])
def test_path_equals_the_naive_greedy_rule(columns, metric):
    points = np.random.default_rng(columns).normal(size=(150, columns))
    lengths = cdist(points, points)
    expected, piece = np.zeros((150, 150)), np.arange(150)
    for i, j in sorted(itertools.combinations(range(150), 2), key=lengths.__getitem__):
        if piece[i] != piece[j] and expected[i].sum() < 2 and expected[j].sum() < 2:
            expected[i, j] = expected[j, i] = 1
            piece[piece == piece[i]] = piece[j]
    graph = graph_of(lengths if metric == "given" else points, "path", None, metric)
    assert np.array_equal(pair_weights(graph), expected)


@pytest.mark.parametrize("kind", ["path", "mst", "delaunay"])
def test_one_column_gives_the_wald_wolfowitz_runs_test(kind):
    rng = np.random.default_rng(3)
    x, y = rng.normal(size=7), rng.normal(1.5, size=5)
    runs = 1 + np.count_nonzero(np.diff(np.argsort(np.append(x, y)) < 7))
    all_runs = 1 + np.count_nonzero(np.diff(all_labellings(12, 7)), axis=1)
    result = two_sample_test(x, y, graph=kind, statistic="original")
    found = result.statistics["original"]
    assert found.value + 1 == runs
    assert [found.null_mean + 1, found.null_variance] == pytest.approx(
        [all_runs.mean(), all_runs.var()]
    )
    assert result.p_value == pytest.approx(np.mean(all_runs <= runs))


@pytest.mark.parametrize("kind", ["matching", "path"])
@pytest.mark.parametrize("rows", [13, 14])
def test_exact_laws_equal_enumeration_for_every_statistic(kind, rows):
    points = np.random.default_rng(rows).normal(size=(rows, 2)) + (np.arange(rows) < 5)[:, None]
    law = two_sample_test(points[:5], points[5:], graph=kind)
    listed = two_sample_test(points[:5], points[5:], graph=kind, permutations=5000)
    assert (law.settings.permutations, listed.settings.calibration) == (None, "exact")
    for name, found in law.statistics.items():
        assert found.p_value == pytest.approx(listed.statistics[name].p_value)


def test_delaunay_edges_are_those_of_empty_circles():
    points = np.random.default_rng(0).normal(size=(25, 2))
    expected, squares = np.zeros((25, 25)), np.sum(points**2, axis=1)
    for a, b, c in itertools.combinations(range(25), 3):
        centre = np.linalg.solve(2 * (points[[b, c]] - points[a]), squares[[b, c]] - squares[a])
        reach = np.linalg.norm(points - centre, axis=1)
        if reach.min() > reach[a] - 1e-9:
            expected[[a, a, b], [b, c, c]] = 1
    assert np.array_equal(pair_weights(graph_of(points, "delaunay")), expected + expected.T)
    tilted = np.column_stack([points[:, 0] * 0.6, points[:, 1], points[:, 0] * 0.8]) + 1e3
    assert np.array_equal(pair_weights(graph_of(tilted, "delaunay")), expected + expected.T)


@pytest.mark.parametrize("kind", ["matching", "path", "delaunay"])
def test_tied_rows_are_not_ordered_by_sample_or_position(kind):
    rng = np.random.default_rng(0)
    values, groups = rng.integers(3, size=120), np.repeat(["a", "b"], 60)

    def test(rows):
        table = [{"value": int(values[row]), "group": str(groups[row])} for row in rows]
        return two_sample_test(data=table, group_column="group", graph=kind, explain=False)

    stacked, shuffled = test(range(120)), test(rng.permutation(120))
    assert stacked.p_value > 0.01
    assert (stacked.p_value, stacked.edges) == (shuffled.p_value, shuffled.edges)
    assert two_sample_test([[2, 2]] * 9, [[2, 2]] * 12, graph=kind).p_value == 1


@pytest.mark.parametrize("offset", [0, 4])
def test_delaunay_is_the_same_near_the_largest_float(offset):
    x, y = np.random.default_rng(0).normal(offset, size=(2, 40, 2))
    small, large = (
        two_sample_test(x * size, y * size, graph="delaunay", scale="none")
        for size in (1, 2.0**1020)
    )
    assert large.edges == small.edges
