from dataclasses import fields, replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from edgecount.base.errors import Cancelled, InvalidInput
from edgecount.graphs.algorithms.neighbours import find_neighbours
from edgecount.graphs.distinct import merge_rows
from edgecount.graphs.search import space
from edgecount.graphs.search.index import nearest_to_rows
from edgecount.graphs.search.sparse_rows import sparse_distances
from edgecount.work import Work
from tests.graphs.naive import SHAPES, WIDTHS, distance_matrix, knn_weights, row_weights


def graph_of(points, k, distance="euclidean", engine="exact", threads=1):
    return find_neighbours(points, k, distance, engine, Work(threads)).graph(k)


def assert_same_graph(a, b, order=slice(None)):
    assert_array_equal(a.node_of_row[order], b.node_of_row)
    for field in fields(a)[1:]:
        assert_array_equal(getattr(a, field.name), getattr(b, field.name))


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("metric", ["euclidean", "manhattan"])
def test_equals_the_definition(shape, metric):
    rng = np.random.default_rng(1)
    for width in WIDTHS:
        for rows in (7, 70, 600):
            points, k = SHAPES[shape](rng, rows, width), int(rng.integers(1, min(rows, 40)))
            distances = distance_matrix(points, metric)
            expected = knn_weights(distances, k)
            assert np.abs(row_weights(graph_of(points, k, metric)) - expected).max() < 1e-12
        assert np.abs(row_weights(graph_of(distances, k, "given")) - expected).max() < 1e-12


@pytest.mark.parametrize("width", WIDTHS[1:])
def test_cosine_merges_multiples(width):
    rng = np.random.default_rng(2)
    directions = rng.normal(size=(60, width))
    rows = rng.integers(0, 60, 150)
    expected = knn_weights(distance_matrix(directions, "cosine")[np.ix_(rows, rows)], 6)
    points = directions[rows] * 10 ** rng.uniform(-200, 200, (150, 1))
    assert_allclose(row_weights(graph_of(points, 6, "cosine")), expected, atol=1e-12)


@pytest.mark.parametrize("factor", [1e-308, 1e-300, 1e-160, 1e-20, 1e20, 1e160, 1e300])
@pytest.mark.parametrize("width", [2, 40])
def test_magnitude_does_not_matter(factor, width):
    points = np.random.default_rng(3).normal(size=(300, width))
    for metric in ("euclidean", "manhattan"):
        expected = knn_weights(distance_matrix(points, metric), 5)
        assert_array_equal(row_weights(graph_of(points * factor, 5, metric)), expected)


@pytest.mark.parametrize("width", [2, 40])
def test_magnitudes_in_one_sample(width):
    cloud = np.random.default_rng(4).normal(size=(100, width))
    points = np.vstack([cloud * 1e-300, cloud + 50, (cloud + 50) * 1e300])
    expected = np.kron(np.eye(3), knn_weights(distance_matrix(cloud), 5))
    assert_array_equal(row_weights(graph_of(points, 5)), expected)


@pytest.mark.parametrize("width", [2, 10, 30, 200])
@pytest.mark.parametrize("metric", ["euclidean", "manhattan"])
def test_gaps_far_below_float32(width, metric):
    """Hubs whose 150 neighbours each differ in distance by one part in a billion."""
    rng = np.random.default_rng(11)
    spokes = rng.normal(size=(4, 150, width))
    spokes /= np.linalg.norm(spokes, 1 if metric == "manhattan" else 2, axis=2, keepdims=True)
    hubs = 30 * rng.normal(size=(4, 1, width))
    points = np.vstack([hubs[:, 0], *(hubs + spokes * (1 + 1e-9 * np.arange(150))[:, None])])
    weights = row_weights(graph_of(points, 7, metric))
    for hub in range(4):
        assert_array_equal(np.flatnonzero(weights[hub]), 4 + 150 * hub + np.arange(7))


def test_rounding_does_not_break_ties():
    lattice = np.random.default_rng(5).integers(0, 9, (400, 3)).astype(float)
    expected = knn_weights(distance_matrix(lattice), 8)
    assert_allclose(row_weights(graph_of((lattice * 0.1 + 3.3) / 0.77, 8)), expected, atol=1e-12)


def test_negative_zero_is_zero():
    assert sorted(graph_of(np.array([[0.0], [-0.0], [1.0]]), 1).counts) == [1, 2]


def test_identical_rows():
    for engine in ("exact", "hnsw"):
        assert_allclose(row_weights(graph_of(np.ones((9, 3)), 4, engine=engine)).sum(1), 4)


@pytest.mark.parametrize("shape", ["gaussian", "lattice", "copies"])
def test_one_search_serves_every_smaller_k(shape):
    points = SHAPES[shape](np.random.default_rng(6), 300, 4)
    neighbours = find_neighbours(points, 30, "euclidean", "exact", Work())
    for k in (1, 2, 11, 29):
        assert_same_graph(neighbours.graph(k), graph_of(points, k))


@pytest.mark.parametrize("shape", ["gaussian", "lattice", "copies"])
@pytest.mark.parametrize(
    ("rows", "width", "distance", "engine"),
    [
        (50_000, 3, "euclidean", "exact"),
        (2000, 30, "cosine", "exact"),
        (200, 8, "given", "exact"),
        (6000, 30, "euclidean", "hnsw"),
    ],
)
def test_row_order_and_threads_do_not_matter(shape, rows, width, distance, engine):
    rng = np.random.default_rng(7)
    points, order = SHAPES[shape](rng, rows, width), rng.permutation(rows)
    shuffled = points[order]
    if distance == "given":
        points, shuffled = distance_matrix(points), distance_matrix(shuffled)
    first, second = (
        graph_of(points, 5, distance, engine),
        graph_of(shuffled, 5, distance, engine, 3),
    )
    assert_same_graph(first, second, order)


@pytest.mark.parametrize("grid", [(40,), (6, 6), (2, 2, 2, 2, 2)])
def test_symmetric_distances_give_one_graph_in_any_order(grid):
    points = np.indices(grid).reshape(len(grid), -1).T
    shuffled = np.random.default_rng(12).permutation(points)
    a, b = (graph_of(distance_matrix(rows), 3, "given") for rows in (points, shuffled))
    assert_same_graph(a, replace(b, node_of_row=a.node_of_row))


@pytest.mark.parametrize("metric", ["euclidean", "manhattan"])
def test_sparse_rows_equal_the_definition(metric):
    rng = np.random.default_rng(13)
    counts = rng.poisson(0.008, (150, 400)) * rng.choice([1, 0.5], 400)
    points = counts + rng.integers(-3, 3, 400)
    assert sparse_distances(merge_rows(points, metric, Work()), metric, Work()) is not None
    expected = knn_weights(distance_matrix(points, metric), 7)
    assert np.abs(row_weights(graph_of(points, 7, metric)) - expected).max() < 1e-12


def test_ties_past_the_cap_are_broken_evenly(monkeypatch):
    points, order = np.eye(300), np.random.default_rng(8).permutation(300)
    assert not graph_of(points, 5).search.ties_broken
    monkeypatch.setattr(space, "TIED_PAIRS", 1)
    graph = graph_of(points, 5)
    assert graph.search.ties_broken
    assert_array_equal(np.diff(graph.start), 5)
    assert np.bincount(graph.target).max() < 20
    assert_same_graph(graph, graph_of(points[order], 5), order)
    assert_same_graph(graph, find_neighbours(points, 90, "euclidean", "exact", Work()).graph(5))


@pytest.mark.parametrize("shape", SHAPES)
def test_sampled_rows(shape):
    points, rows = SHAPES[shape](np.random.default_rng(9), 500, 6), np.arange(0, 500, 7)
    distances = distance_matrix(points)[rows]
    nearest = nearest_to_rows(points, rows, 4, "euclidean", Work())
    assert (nearest != rows[:, None]).all()
    assert_allclose(
        np.take_along_axis(distances, nearest, 1), np.sort(distances)[:, 1:5], rtol=1e-14
    )


def test_progress_rises_and_can_cancel():
    points, seen = np.random.default_rng(10).normal(size=(40_000, 3)), []
    find_neighbours(points, 5, "euclidean", "exact", Work(2, seen.append))
    assert seen == sorted(seen)
    assert seen[-1] == pytest.approx(1)

    def cancel(fraction):
        if 0.2 < fraction < 0.9:
            raise Cancelled

    with pytest.raises(Cancelled):
        find_neighbours(points, 5, "euclidean", "exact", Work(2, cancel))


def test_bad_input():
    with pytest.raises(InvalidInput, match="less than the 4 rows"):
        graph_of(np.eye(4), 4)
    with pytest.raises(InvalidInput, match=r"row 1 .* all zeros"):
        graph_of(np.array([[1.0], [0.0], [2.0]]), 1, "cosine")
