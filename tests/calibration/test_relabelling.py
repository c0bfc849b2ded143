import numpy as np
import pytest
from scipy import stats

from edgecount.calibration import bit_lanes
from edgecount.calibration.column_sums import sum_columns
from edgecount.calibration.relabelling import Relabellings, measure_labellings
from edgecount.design.rows.units import Units
from edgecount.graphs.kinds.knn import KNN
from edgecount.statistics.edge.edge_test import EdgeTest
from edgecount.statistics.edge.formulas import MAX
from edgecount.work import Work
from tests.statistics.naive import graph_of, messy_points, pair_weights, within


def labellings_of(groups, count, units=None):
    """(tested groups, rows, labellings) of 0 and 1."""
    groups = np.asarray(groups, np.int32)
    draws = Relabellings(groups, np.arange(len(groups), dtype=np.int32), units, count, seed=1)
    return draws.measure(
        lambda bits, _: np.unpackbits(bits.view(np.uint8), axis=1, bitorder="little") * 1.0, Work(2)
    )


@pytest.mark.parametrize("seed", range(9))
def test_lane_sums_equal_dense_products(seed):
    rng = np.random.default_rng(seed)
    points = messy_points(rng, 400)
    graph = graph_of(points, *[("knn", 9), ("mst", 1)][seed % 2])
    test = EdgeTest(graph, KNN, MAX, Work())
    is_x = rng.random((300, 400)) < rng.random((300, 1))
    weights = pair_weights(graph)
    n1, within_x, excess = measure_labellings(test.measure, is_x, test.order)[0]
    assert np.array_equal(n1, is_x.sum(axis=1))
    assert within_x == pytest.approx(within(weights, is_x)[0], abs=1e-8)
    assert excess == pytest.approx(is_x @ (weights.sum(0) - weights.sum(0).mean()), abs=1e-8)


@pytest.mark.parametrize("dtype", [np.float64, np.int16])
@pytest.mark.parametrize(("rows", "columns"), [(900, 1), (3, 5), (1024, 70), (5000, 70)])
def test_column_sums_equal_a_matrix_product(rows, columns, dtype):
    rng = np.random.default_rng(columns)
    table, is_x = (
        rng.uniform(-2047, 2047, (50, columns)).astype(dtype),
        rng.random((256, rows)) < 0.4,
    )
    index = rng.integers(50, size=rows, dtype=np.int32)
    found = sum_columns(bit_lanes.pack(is_x), table, index)
    assert found == pytest.approx((1.0 * is_x @ table[index]).T)


def test_every_subset_is_equally_likely():
    drawn = labellings_of([0] * 3 + [1] * 47, 19_000)[0, :, 1:]
    assert set(drawn.sum(axis=0)) == {3}
    assert stats.chisquare(drawn.sum(axis=1)).pvalue > 0.001


@pytest.mark.parametrize(("rows", "n1"), [(100, 50), (1000, 333), (1000, 970), (3000, 30)])
def test_draws_have_the_exact_size_and_the_hypergeometric_law(rows, n1):
    drawn = labellings_of(np.arange(rows) >= n1, 3000)[0]
    assert set(drawn.sum(axis=0)) == {n1}
    for part in (drawn[: rows // 2, 1:], drawn[::2, 1:]):
        law, counts = stats.hypergeom(rows, n1, len(part)), part.sum(axis=0)
        assert abs(counts.mean() - law.mean()) < 4 * law.std() / 3000**0.5
        assert abs(counts.var() / law.var() - 1) < 4 * (2 / 3000) ** 0.5
        assert abs(np.corrcoef(counts[1:], counts[:-1])[0, 1]) < 4 / 3000**0.5


def test_several_groups_partition_the_rows():
    groups = np.repeat([0, 1, 2], [60, 30, 110])
    drawn = labellings_of(groups, 2000)
    assert np.all(drawn.sum(axis=0) == 1)
    assert np.all(drawn.sum(axis=1) == [[60], [30], [110]])
    assert np.array_equal(drawn[:, :, 0].argmax(axis=0), groups)
    assert stats.chisquare(drawn[1, :, 1:].sum(axis=1)).pvalue > 0.001


@pytest.mark.parametrize("count", [20, 999])
def test_units_move_whole_and_stay_in_their_stratum(count):
    unit_of_row = np.array([0, 0, 1, 2, 2, 2, 3, 4, 5, 5, 6, 7, 8], np.int32)
    unit_groups = np.array([0, 1, 1, 0, 0, 0, 1, 0, 1])
    strata = np.array([1, 1, 2, 2, 0, 0, 0, 0, 0], np.int32)
    drawn = labellings_of(unit_groups[unit_of_row], count, Units(unit_of_row, strata))[0]
    per_unit = drawn[np.unique(unit_of_row, return_index=True)[1]]
    assert np.array_equal(drawn, per_unit[unit_of_row])
    assert np.array_equal(per_unit[:, 0], unit_groups == 0)
    for stratum, x_units in enumerate([3, 1, 1]):
        assert set(per_unit[strata == stratum].sum(axis=0)) == {x_units}
    if count == 999:
        assert drawn.shape[1] == np.unique(drawn, axis=1).shape[1] == 10 * 2 * 2
