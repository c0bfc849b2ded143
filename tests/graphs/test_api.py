import doctest

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import cKDTree

from edgecount import InvalidInput, knn_graph, mst_graph, two_sample_test
from edgecount.graphs import api
from edgecount.graphs.distinct import merge_rows
from edgecount.graphs.search import engines
from edgecount.graphs.search.approximate import Effort, build_inverted_file
from edgecount.graphs.search.cost import is_approximate
from edgecount.work import Work
from tests.graphs.naive import SHAPES, distance_matrix


def prim_lengths(distances):
    nearest, outside, lengths = distances[0].copy(), np.arange(len(distances)) > 0, []
    while outside.any():
        row = np.flatnonzero(outside)[nearest[outside].argmin()]
        lengths.append(nearest[row])
        outside[row] = False
        np.minimum(nearest, distances[row], out=nearest)
    return np.sort(lengths)


def is_spanning_tree(edges, rows):
    matrix = coo_array((np.ones(len(edges)), edges.T), shape=(rows, rows))
    return len(edges) == rows - 1 and connected_components(matrix, directed=False)[0] == 1


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(
    ("width", "metric"), [(2, "euclidean"), (9, "manhattan"), (40, "euclidean")]
)
def test_rows_and_distances(shape, width, metric):
    points = SHAPES[shape](np.random.default_rng(1), 1500, width)
    distances = distance_matrix(points, metric)
    near, tree = knn_graph(points, 9, metric=metric), mst_graph(points, metric=metric)
    assert_allclose(near.distances, np.sort(distances)[:, 1:10], rtol=1e-14)
    assert_allclose(near.distances, np.take_along_axis(distances, near.indices, 1), rtol=1e-14)
    assert np.diff(np.sort(np.column_stack([near.indices, np.arange(1500)]))).all()
    assert is_spanning_tree(tree.edges, 1500)
    assert_allclose(tree.distances, distances[*tree.edges.T], rtol=1e-14)
    assert_allclose(np.sort(tree.distances), prim_lengths(distances), rtol=1e-14)


@pytest.mark.parametrize("shape", SHAPES)
def test_many_rows_agree_with_scipy(shape):
    points = SHAPES[shape](np.random.default_rng(2), 3000 if shape == "sparse" else 40_000, 3)
    expected = cKDTree(points).query(points[::20], 6)[0][:, 1:]
    assert_allclose(knn_graph(points, 5).distances[::20], expected, rtol=1e-14)


@pytest.mark.parametrize("blur", [1e-3, 1e-5, 1e-7, 1e-10])
@pytest.mark.parametrize("width", [2, 6])
def test_distances_too_close_for_float32_come_in_their_true_order(blur, width):
    rng = np.random.default_rng(3)
    points = np.unique(rng.integers(0, 2000 ** (1 / width), (1500, width)), axis=0)
    points = points + blur * rng.normal(size=points.shape)
    expected = np.argsort(distance_matrix(points))[:, 1:4]
    assert np.array_equal(knn_graph(points, 3).indices, expected)


@pytest.mark.parametrize("metric", ["euclidean", "manhattan"])
@pytest.mark.parametrize(("width", "gap"), [(1, 300), (2, 20), (3, 1e7), (7, 1e3)])
def test_successive_trees_across_islands_of_many_boxes(metric, width, gap):
    """Most boxes lie too far inside their island to be searched from."""
    rng = np.random.default_rng(4)
    points = rng.normal(size=(2400, width)) + gap * rng.normal(size=(6, width)).repeat(400, axis=0)
    distances, trees = distance_matrix(points, metric), mst_graph(points, 2, metric=metric)
    for edges, lengths in zip(np.split(trees.edges, 2), np.split(trees.distances, 2), strict=True):
        assert is_spanning_tree(edges, 2400)
        assert_allclose(np.sort(lengths), prim_lengths(distances), rtol=1e-14)
        distances[*edges.T] = distances[*edges.T[::-1]] = np.inf


def test_cosine_distances():
    points = np.random.default_rng(3).normal(size=(200, 5))
    expected = np.sort(distance_matrix(points, "cosine"))[:, 1:4]
    assert_allclose(knn_graph(points, 3, metric="cosine").distances, expected, atol=1e-14)


@pytest.mark.parametrize(("offset", "factor"), [(0, 1), (1e8, 1), (0, 1e-200), (0, 1e200)])
@pytest.mark.parametrize("metric", ["euclidean", "manhattan"])
def test_approximate_search_reports_its_recall(offset, factor, metric):
    points = np.random.default_rng(4).normal(size=(8000, 10)) * factor + offset
    exact, rough = (knn_graph(points, 10, metric=metric, engine=e) for e in ("exact", "hnsw"))
    recall = (rough.distances <= exact.distances[:, [-1]]).mean()
    assert rough.search.engine == "hnsw"
    assert 0.95 < recall < 1
    assert rough.search.recall == pytest.approx(recall, abs=0.015)


def test_approximate_search_finds_copies():
    points = np.repeat(np.random.default_rng(5).normal(size=(5, 20)), 100, axis=0)
    assert not knn_graph(points, 10, engine="hnsw").distances.any()


@pytest.mark.parametrize("shape", ["gaussian", "clusters", "far clusters", "copies"])
def test_approximate_tree_is_connected_and_short(shape):
    points = SHAPES[shape](np.random.default_rng(6), 8000, 12)
    exact, rough = mst_graph(points), mst_graph(points, engine="hnsw")
    assert rough.search.engine == "hnsw"
    assert is_spanning_tree(rough.edges, 8000)
    assert 1 - 1e-12 < rough.distances.sum() / exact.distances.sum() < 1.01


def test_auto_is_approximate_only_for_large_wide_data():
    assert is_approximate("auto", 500_000, 128)
    assert not is_approximate("auto", 15_000, 384)
    assert not is_approximate("auto", 10_000_000, 3)


def searched(points, engine="auto", threads=2):
    return engines.search_all(points, 5, "euclidean", engine, Work(threads))


def test_auto_stays_exact_where_approximating_saves_little(monkeypatch):
    monkeypatch.setattr(engines, "is_approximate", lambda engine, *size: engine != "exact")
    rng = np.random.default_rng(8)
    noise, clusters = (SHAPES[shape](rng, 6000, 30) for shape in ("gaussian", "clusters"))
    assert searched(clusters).search.engine == "hnsw"
    assert searched(noise).search.engine == "exact"


@pytest.mark.parametrize("width", [8, 130])
def test_auto_depends_on_content_alone_and_joins_near_copies(width):
    rng = np.random.default_rng(9)
    points = SHAPES["clusters"](rng, 17_000, width)
    points[:50] = points[50:100] + 1e-3 * rng.normal(size=(50, width))
    one, other = searched(points), searched(rng.permutation(points), threads=1)
    assert one.search.engine == "hnsw" and one.search.recall > 0.85
    assert (one.distinct.points == other.distinct.points).all()
    assert (one.lists.nearest == other.lists.nearest).all()
    node = one.distinct.node_of_row
    assert np.mean(one.lists.nearest[node[:50], 0] == node[50:100]) >= 0.9  # a wall may part them


def test_an_approximate_test_finds_a_single_copied_row():
    x, y = np.random.default_rng(12).normal(size=(2, 9000, 6))
    y[7] = x[3]
    result = two_sample_test(x, y, permutations=99)
    assert result.settings.graph.approximate
    assert result.explanation.copy_check.suspected and result.data.shared_rows == 1


def test_hubs_are_found_at_a_small_share_of_the_pairs():
    points = np.random.default_rng(10).normal(size=(20_000, 50))
    merged = merge_rows(points, "euclidean", Work())
    cells = build_inverted_file(merged, 5, "euclidean", Effort(0.9, 0, 2500, 128, 99), Work(), True)
    assert (
        cells.follows_hubs and cells.search(Work())[1].recall > 0.45
    )  # from an eighth of the rows


def test_a_graph_for_its_own_sake_stays_exact_for_longer():
    points = SHAPES["clusters"](np.random.default_rng(11), 17_000, 8)
    assert knn_graph(points, 1, engine="auto").search.engine == "exact"


def test_any_array_layout():
    points = np.random.default_rng(7).integers(0, 1000, (50, 6))
    expected = knn_graph(points[:, ::2].astype(float), 3).distances
    for variant in (points, np.asfortranarray(points, np.float32), points.astype(">f8")):
        assert (knn_graph(variant[:, ::2], np.int64(3)).distances == expected).all()


def test_one_row_has_an_empty_tree():
    assert mst_graph([[1.0, 2.0]]).edges.shape == (0, 2)


@pytest.mark.parametrize(
    ("points", "options", "cause"),
    [
        ([[0.0], [np.nan], [1.0]], {}, "row 1, column 0"),
        (np.empty((0, 2)), {}, "no rows"),
        (np.eye(3), {"k": 3}, "k must be"),
        (np.eye(3), {"k": 0}, "k must be"),
        (np.eye(3), {"k": 1.5}, "whole number"),
        (np.eye(3), {"metric": "chebyshev"}, "metric"),
        (np.eye(3), {"engine": "fast"}, "engine"),
        (np.eye(3), {"threads": 0}, "threads"),
    ],
)
@pytest.mark.parametrize("build", [knn_graph, mst_graph])
def test_bad_input(build, points, options, cause):
    with pytest.raises(InvalidInput, match=cause):
        build(points, **{"k": 1} | options)


def test_docstring_examples():
    outcome = doctest.testmod(api)
    assert (outcome.failed, outcome.attempted) == (0, 2)
