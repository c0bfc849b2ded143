import math
from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from edgecount import Cancelled, InvalidInput, two_sample_test
from edgecount.graphs.kinds.knn import KNN
from edgecount.results import Cached
from edgecount.statistics.edge.edge_test import EdgeTest
from edgecount.statistics.edge.formulas import MAX
from edgecount.work import Work
from tests.statistics.naive import graph_of, messy_points
from tests.support.level import holds_its_level


class Shelf(dict):
    put = dict.__setitem__


def normal(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape)


def verdict(result):
    return result.p_value, result.statistics, result.edges, result.adaptive


@pytest.mark.parametrize("options", [{}, {"statistic": "max"}, {"graph": "mst"}])
@pytest.mark.parametrize("seed", range(5))
def test_samples_far_apart_reach_the_smallest_p_value(seed, options):
    x, y = normal(2, 20, 1 + 7 * seed, seed=seed)
    p_value = two_sample_test(x, y + 50, permutations=99, **options).p_value
    assert p_value == 0.01 if options else 2 / math.comb(40, 20) < p_value < 1e-8


def test_five_ones_against_five_twos():
    assert two_sample_test([1] * 5, [2] * 5).p_value == 2 / 252


@pytest.mark.parametrize("options", [{}, {"calibration": "asymptotic"}, {"graph": "mst"}])
def test_identical_rows_give_p_one(options):
    result = two_sample_test([[1, 2]] * 30, [[1, 2]] * 20, **options)
    assert {found.p_value for found in result.statistics.values()} == {1}
    assert result.effect.separation == 0


@pytest.mark.parametrize("shared", [2000, 1000, 200])
@pytest.mark.parametrize("columns", [2, 10])
def test_a_copy_or_a_part_of_x_is_no_difference(shared, columns):
    x = normal(2000, columns)
    result = two_sample_test(x, x[:shared], explain=False)
    assert result.p_value > 0.05
    assert "shared_rows" in [notice.code for notice in result.warnings]


@pytest.mark.parametrize("seed", range(12))
def test_row_order_threads_and_cache_change_nothing(seed):
    rng = np.random.default_rng(seed)
    points = messy_points(rng, 700)
    x, y = points[:400], points[400:]
    options = [{}, {"graph": "mst", "k": 2}, {"scale": "rank"}, {"engine": "hnsw"}][seed % 4]
    cache = Shelf()
    first = two_sample_test(x, y, threads=1, cache=cache, **options)
    again = two_sample_test(x, y, cache=cache, **options)
    shuffled = two_sample_test(rng.permutation(x), rng.permutation(y), threads=3, **options)
    assert again == replace(first, cached=Cached(graph=True))
    assert verdict(shuffled) == verdict(first)
    assert shuffled.effect == first.effect


def test_another_statistic_reuses_the_graph_and_a_damaged_one_is_rebuilt():
    x, y = normal(2, 60, 3)
    cache = Shelf()
    first = two_sample_test(x, y, cache=cache)
    for options in [{"statistic": "original"}, {"alpha": 0.01}, {"calibration": "asymptotic"}]:
        assert two_sample_test(x, y, cache=cache, **options).cached.graph
    ((key, stored),) = cache.items()
    for damaged in (stored[:-9], stored[:-1] + b"\xff", b"x"):
        cache[key] = damaged
        assert two_sample_test(x, y, cache=cache) == first
    for options in [{"k": 3}, {"metric": "manhattan"}, {"scale": "none"}, {"graph": "mst"}]:
        assert not two_sample_test(x, y, cache=cache, **options).cached.graph


def test_given_distances_give_the_graph_of_their_points():
    points = normal(120, 4) + (np.arange(120) < 50)[:, None] * 0.6
    given = two_sample_test(distances=cdist(points, points), n1=50)
    assert given.edges == two_sample_test(points[:50], points[50:], scale="none").edges
    assert (given.reject, given.adaptive.fired.sees) == (True, "shift")


@pytest.mark.parametrize("factor", [1e-300, 1e300])
def test_extreme_magnitudes_give_the_same_answer(factor):
    x, y = normal(2, 60, 3)
    plain, scaled = (two_sample_test(x * f, y * f, scale="none") for f in (1, factor))
    assert scaled.edges == plain.edges
    assert scaled.p_value == pytest.approx(plain.p_value, abs=0.01)


NULLS = {
    "continuous": (lambda rng: rng.normal(size=(80, 3)), 40, {}),
    "binary": (lambda rng: rng.integers(2, size=(80, 3)), 40, {}),
    "binary, MST": (lambda rng: rng.integers(2, size=(80, 3)), 40, {"graph": "mst"}),
    "binary, matching": (lambda rng: rng.integers(2, size=(80, 3)), 40, {"graph": "matching"}),
    "binary, path": (lambda rng: rng.integers(2, size=(80, 3)), 40, {"graph": "path"}),
    "hubs": (lambda rng: rng.normal(size=(315, 200)), 300, {"k": 1}),
}


@pytest.mark.parametrize("case", NULLS)
@pytest.mark.usually_first(3)
def test_false_alarms_stay_at_alpha(case):
    draw, n1, options = NULLS[case]

    def false_alarm(run):
        z = draw(np.random.default_rng(run))
        return two_sample_test(z[:n1], z[n1:], explain=False, permutations=199, **options).reject

    assert holds_its_level(false_alarm)


def test_auto_uses_the_normal_law_only_where_it_is_safe_and_saves_time():
    def prefers(points, n1, relabellings=200_000, alpha=0.05):
        test = EdgeTest(graph_of(points, k=3), KNN, MAX, Work())
        return test.prefers_formula(n1, alpha, relabellings)

    points = normal(600_000, 2)
    assert prefers(points, 300_000)
    assert not prefers(points, 300_000, relabellings=999)
    assert not prefers(points, 300_000, alpha=1e-4)
    assert not prefers(points, 300)
    assert not prefers(points.round(), 300_000)


def test_several_groups_get_an_overall_test_and_then_pairs():
    labels = np.tile([0, 1, 2], 40)
    table = np.column_stack([normal(120, 2) + 1.5 * (labels == 2)[:, None], labels])
    result = two_sample_test(data=table, group_column="2")
    assert result.reject
    assert [pair.reject for pair in result.pairwise] == [False, True, True]
    with pytest.raises(InvalidInput, match="3 pairs"):
        two_sample_test(data=table, group_column="2", permutations=30)


def test_progress_rises_to_one_and_can_cancel():
    x, y = normal(2, 3000, 3)
    seen = []
    two_sample_test(x, y, progress=seen.append)
    assert seen == sorted(seen)
    assert seen[-1] == 1

    def stop(fraction):
        if fraction > 0.3:
            raise Cancelled

    with pytest.raises(Cancelled):
        two_sample_test(x, y, progress=stop)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"k": 40}, "below the 40 pooled rows"),
        ({"permutations": 10}, "cannot give a p-value as small"),
        ({"statistic": "adaptive", "calibration": "asymptotic"}, "no asymptotic law"),
        ({"statistic": "directed", "graph": "mst"}, "needs graph 'knn'"),
        ({"graph": "matching", "k": 3}, "has no k"),
        ({"graph": "delaunay"}, "1 to 6 columns"),
        ({"statistic": "mann_whitney"}, "takes one column"),
        ({"statistic": "hotelling", "graph": "mst"}, "uses no graph"),
        ({"calibration": "asymptotic", "block_size": 2}, "independent rows"),
        ({"colour": "red"}, "colour"),
    ],
)
def test_options_that_make_no_sense_are_refused_with_a_remedy(options, words):
    with pytest.raises(InvalidInput, match=words):
        two_sample_test(*normal(2, 20, 7), **options)
