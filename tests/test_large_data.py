"""What only large data get: float32 points, a search in place, and features that are not stored."""

import numpy as np
import pytest

from edgecount import two_sample_test
from edgecount.graphs.search.engines import search_all
from edgecount.statistics.adaptive import feature_sums, features
from edgecount.statistics.options import TestOptions
from edgecount.work import Work
from tests.graphs.naive import SHAPES


def clusters(rows, width, kind):
    return SHAPES["clusters"](np.random.default_rng(0), rows, width).astype(np.float32).astype(kind)


@pytest.mark.parametrize("metric", ["euclidean", "manhattan"])
def test_rows_searched_in_place_get_the_neighbours_of_a_float64_copy(metric):
    def lists(kind, in_place):
        points = clusters(3000, 50, kind)
        points[:20] = points[20:40]
        found = search_all(points, 5, metric, "hnsw", Work(2), in_place=in_place)
        return np.append(found.lists.nearest, found.distinct.node_of_row)

    copied = lists(np.float64, False)
    assert (lists(np.float64, True) == copied).all() and (lists(np.float32, True) == copied).all()


def test_lists_are_checked_exactly_where_the_screen_is_too_coarse():
    """Clumps of 12 rows lie a million times closer together than the clumps do."""
    random = np.random.default_rng(1)
    points = clusters(1500, 30, float).repeat(12, axis=0) + 1e-6 * random.normal(size=(18_000, 30))
    found = search_all(points, 3, "euclidean", "auto", Work(2))
    clumps = points.reshape(-1, 12, 1, 30)
    gaps = np.linalg.norm(clumps - clumps.transpose(0, 2, 1, 3), axis=-1)
    truth = (gaps.argsort(axis=-1)[..., 1] + 12 * np.arange(1500)[:, None]).ravel()
    node = found.distinct.node_of_row
    assert found.search.engine == "hnsw"
    assert np.mean(found.lists.nearest[node, 0] == node[truth]) > 0.999


def test_float32_data_give_the_verdict_of_the_same_numbers_in_float64():
    def result(kind):
        x, y = np.split(clusters(17_000, 48, kind), 2)
        y[:400, 5], y[-1] = 0, x[0]
        return two_sample_test(x, y)

    single, double = result(np.float32), result(np.float64)
    for one in (single, double):
        assert (one.verdict, one.data.shared_rows) == ("different", 1)
    assert single.explanation.sets == double.explanation.sets
    assert single.effect.gap == pytest.approx(double.effect.gap, abs=0.005)


@pytest.mark.parametrize("design", [{}, {"block_size": 5}, {"strata_column": "2"}])
def test_features_that_are_not_stored_give_the_same_result(design, monkeypatch):
    data = np.random.default_rng(2).normal(size=(600, 3)).round(1)
    data[:, 2] = data[:, 2] > 0
    x, y = data[:300] + np.array([0.7, 0, 0]), data[300:]
    stored = two_sample_test(x, y, **design)
    monkeypatch.setattr(features, "_MOST_STORED_CELLS", 0)
    monkeypatch.setattr(feature_sums, "_BLOCK_NODES", 70)
    again = two_sample_test(x, y, **design)
    assert again.statistics["adaptive"].value == pytest.approx(stored.statistics["adaptive"].value)
    assert (again.p_value, again.adaptive) == (stored.p_value, stored.adaptive)


def test_the_estimated_cost_is_linear_unless_the_search_is_exact():
    def growth(engine):
        options = TestOptions.parse({"graph": {"engine": engine}})
        return options.graph_seconds(10**6, 384) / options.graph_seconds(10**5, 384)

    assert growth("auto") == pytest.approx(10) and growth("exact") > 90
