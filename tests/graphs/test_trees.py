import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse.csgraph import connected_components
from sklearn.datasets import load_wine

from edgecount.base.errors import InvalidInput
from edgecount.graphs.algorithms.spanning_trees import spanning_trees
from edgecount.graphs.search import space
from edgecount.work import Work
from tests.graphs.naive import SHAPES, WIDTHS, distance_matrix, pair_weights, tree_weights
from tests.graphs.test_neighbours import assert_same_graph


def trees_of(points, k=1, distance="euclidean", engine="exact", threads=1):
    return spanning_trees(points, k, distance, engine, Work(threads))


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("metric", ["euclidean", "manhattan"])
def test_equals_the_definition(shape, metric):
    rng = np.random.default_rng(1)
    for width in WIDTHS:
        for rows, k in ((6, 3), (40, 12), (90, 3), (200, 1)):
            points = SHAPES[shape](rng, rows, width)
            distances = distance_matrix(points, metric)
            expected = tree_weights(distances, k)
            assert np.abs(pair_weights(trees_of(points, k, metric)) - expected).max() < 1e-12
            assert np.abs(pair_weights(trees_of(distances, k, "given")) - expected).max() < 1e-12


def test_ties_between_islands():
    """Gaps that the lists do not reach across, so that the searches meet the ties."""
    rng = np.random.default_rng(2)
    for k in (1, 2, 1, 2, 1, 3):
        points = (rng.integers(0, 5, (250, 2)) + 9 * rng.integers(0, 3, (250, 2))).astype(float)
        assert_allclose(pair_weights(trees_of(points, k)), tree_weights(distance_matrix(points), k))


@pytest.mark.parametrize(("k", "expected"), [(1, (53, 65, 570)), (5, (267, 322, 13284))])
def test_wine_agrees_with_gtests(k, expected):
    """R: g.tests(ade4::mstree(dist(rbind(x, y)), k), ...), gTests 0.2, classes 0 and 1."""
    weights = pair_weights(trees_of(load_wine().data[:130], k))
    found = weights[:59, :59].sum() / 2, weights[59:, 59:].sum() / 2, (weights.sum(1) ** 2).sum()
    assert found == expected


@pytest.mark.parametrize("values", [[0, 0, 1], [0, 1e-9, 3e-9], [-1.7e308, 0, 1.7e308]])
def test_three_points_have_two_edges(values):
    assert pair_weights(trees_of(np.array(values, dtype=float)[:, None])).sum() == 4


@pytest.mark.parametrize("factor", [1e-300, 1e-160, 1e160, 1e300])
def test_magnitude_does_not_matter(factor):
    points = SHAPES["clusters"](np.random.default_rng(3), 150, 3)
    assert_array_equal(
        pair_weights(trees_of(points * factor, 2)), pair_weights(trees_of(points, 2))
    )


@pytest.mark.parametrize("shape", ["clusters", "timestamps", "copies"])
@pytest.mark.parametrize("engine", ["exact", "hnsw"])
def test_row_order_and_threads_do_not_matter(shape, engine):
    rng = np.random.default_rng(4)
    points, order = SHAPES[shape](rng, 20_000, 2), rng.permutation(20_000)
    shuffled = trees_of(points[order], 2, engine=engine, threads=3)
    assert_same_graph(trees_of(points, 2, engine=engine), shuffled, order)


def test_ties_past_the_cap_leave_a_connected_graph(monkeypatch):
    monkeypatch.setattr(space, "TIED_PAIRS", 1)
    graph = trees_of(np.eye(300))
    assert graph.search.ties_broken
    assert len(graph.target) < 300 * 8
    assert connected_components(pair_weights(graph))[0] == 1


def test_too_many_trees():
    with pytest.raises(InvalidInput, match="from 1 to 3, not 4"):
        trees_of(np.eye(7), 4)
