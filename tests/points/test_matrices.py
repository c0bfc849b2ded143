"""Matrices, flat lists and distances: what is refused, scaled, merged and reported."""

import json
import subprocess
import sys

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.stats import iqr, rankdata

from edgecount import InvalidInput, two_sample_test
from edgecount.points.pooled import Source
from edgecount.points.scaling import scale_columns
from edgecount.tables.convert import as_matrix

GOOD = [[1.0, 2.0], [3.0, 5.0], [4.0, 1.0]]


def codes(result):
    return [warning.code for warning in result.warnings]


@pytest.mark.parametrize(
    ("y", "message"),
    [
        ([[1, 2], [3, float("nan")]], "y: row 1, column 1 .* NaN"),
        ([[1, 2], [3]], "y: row 1 .* has 1 columns"),
        ([[1, 2], 3], "y: row 1 .* not a list"),
        ([[1, 2], [3, "secret"]], "y: row 1, column 1 .* not a number"),
        ([[1, None], [3, 4]], "y: row 0, column 1 .* not a number"),
        ([[1, 2], [3, [4]]], "y: row 1, column 1 .* not a number"),
        ([[1, 2], [3, 10**400]], "float64"),
        (np.ones((2, 2), complex), "not a number"),
        ([[1, 2, 3], [4, 5, 6]], "x has 2 columns and y has 3"),
        ([[1, 2]], "y has 1 row; .* at least 2"),
        ([], "y has 0 rows"),
        ([[], []], "no columns"),
        (np.ones((2, 2, 2)), "3 dimensions"),
        ("secret.csv", "list of rows"),
    ],
)
def test_a_bad_matrix_is_refused_with_its_place(y, message):
    with pytest.raises(InvalidInput, match=message) as refusal:
        two_sample_test(GOOD, y)
    assert "secret" not in str(refusal.value)


def test_a_matrix_past_a_limit_is_refused_before_it_is_copied():
    with pytest.raises(InvalidInput, match="limit is 50,000,000"):
        as_matrix(np.broadcast_to(np.int8(1), (10**9, 1)), "x")


@pytest.mark.parametrize(
    ("row", "column", "value", "message"),
    [(3, 1, 9.5, "symmetric"), (2, 2, 1.0, "row 2, column 2 .* diagonal"), (0, 4, -1, "negative")],
)
def test_bad_distances_are_refused(row, column, value, message):
    distances = np.abs(np.subtract.outer(np.arange(6.0), np.arange(6.0)))
    distances[row, column] = value
    with pytest.raises(InvalidInput, match=message):
        two_sample_test(distances=distances, n1=3)


def test_scales_match_their_definitions():
    points = np.random.default_rng(0).lognormal(size=(101, 3)).round(1)
    expected = {
        "standard": points / points.std(axis=0),
        "robust": points / iqr(points, axis=0, scale="normal"),
        "rank": rankdata(points, axis=0) * np.sqrt(12) / 101,
        "none": points,
    }
    for scale, reference in expected.items():
        scaled = scale_columns(points, scale)
        np.testing.assert_allclose(scaled - scaled[0], reference - reference[0], 1e-9, 1e-9)


def test_a_zero_robust_spread_falls_back_to_the_standard_deviation():
    points = np.r_[np.zeros(95), np.arange(1.0, 6)][:, None]
    assert scale_columns(points, "robust").std() == pytest.approx(1)


@pytest.mark.parametrize("scale", ["standard", "robust", "rank"])
def test_scaling_ignores_row_order_and_magnitude(scale):
    random = np.random.default_rng(1)
    base = random.standard_t(3, size=(5000, 1))
    points = np.hstack([base, base * 1e-300, base * 1e300, base + 1.7e9])
    order = random.permutation(len(points))
    scaled = scale_columns(points, scale)
    assert np.array_equal(scale_columns(points[order], scale), scaled[order])
    np.testing.assert_allclose(scaled - scaled[0], np.tile((scaled - scaled[0])[:, :1], 4), 0, 2e-3)


@pytest.mark.parametrize("scale", ["standard", "robust", "rank"])
def test_equal_gaps_stay_equal(scale):
    grid = np.arange(7.0, 3007, 3)[:, None]
    assert len(np.unique(np.diff(scale_columns(grid, scale), axis=0))) == 1


def test_constant_columns_are_left_out_and_reported():
    x, y = np.random.default_rng(2).normal(size=(2, 30, 2))
    padded = two_sample_test(*(np.insert(side, 1, 0.1, axis=1) for side in (x, y)))
    assert [(entry.column, entry.reason) for entry in padded.data.left_out] == [("1", "constant")]
    assert padded.statistics == two_sample_test(x, y).statistics


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize("value", [0.0, 0.3])
def test_identical_rows_give_p_one(metric, value):
    assert two_sample_test([[value] * 2] * 9, [[value] * 2] * 7, metric=metric).p_value == 1


def test_cosine_refuses_a_row_with_no_direction():
    with pytest.raises(InvalidInput, match=r"y: row 1 .* all zeros"):
        two_sample_test(GOOD, [[1, 1], [0, 0]], metric="cosine")


AS_FLOAT32 = {
    "array": lambda rows: rows.astype(np.float32),
    "inline": lambda rows: rows.astype(np.float32).tolist(),
    "shortest": lambda rows: rows.astype(np.float32).astype(str).astype(float),
    "nine digits": lambda rows: np.char.mod("%.9g", rows.astype(np.float32)).astype(float),
}


@pytest.mark.parametrize("form", AS_FLOAT32)
@pytest.mark.parametrize("levels", [[1 / 3], [0.1, 1 / 3, 0.7], [1e9 / 7, 2e10 / 7]])
def test_float32_roundings_are_merged(form, levels):
    random = np.random.default_rng(3)
    x, y = np.stack([random.choice(levels, (2, 80)), random.integers(0, 3, (2, 80))], axis=-1)
    result = two_sample_test(AS_FLOAT32[form](x), y)
    assert result.data.merged == ["0"]
    assert "float32_merged" in codes(result)
    assert result.p_value == two_sample_test(x.astype(np.float32), y.astype(np.float32)).p_value
    assert not result.explanation.significant_columns


def test_float32_roundings_are_merged_in_a_column_of_many_values():
    x, y = np.random.default_rng(4).integers(0, 3000, (2, 6000)) / 100
    assert two_sample_test(x.astype(np.float32).tolist(), y, explain=False).data.merged == ["0"]


@pytest.mark.parametrize(
    ("x", "y"),
    [
        (1.7e9 + np.arange(30), 1.7e9 + np.arange(30, 60)),
        (np.full(30, 1.7e9), np.full(30, 1.7e9 + 1)),
        (np.full(30, 1.7e9), 1.7e9 + np.arange(1, 31)),
        (np.zeros(30), np.full(30, 1e-60)),
    ],
)
def test_values_that_really_differ_are_not_merged(x, y):
    result = two_sample_test(x, y)
    assert result.reject
    assert not result.data.merged


@pytest.mark.parametrize("kept", [200, 100, 20])
@pytest.mark.parametrize("width", [1, 5, 50])
def test_a_copy_or_a_part_is_no_difference_and_is_reported(kept, width):
    x = np.random.default_rng(width).normal(size=(200, width))
    result = two_sample_test(x, x[:kept])
    assert not result.reject
    assert result.data.shared_rows == kept
    assert "shared_rows" in codes(result)


def test_copies_are_seen_in_given_distances():
    x = np.random.default_rng(5).normal(size=(30, 2))
    rows = np.vstack([x, x[:10]])
    assert two_sample_test(distances=cdist(rows, rows), n1=30).data.shared_rows == 10


def test_discrete_rows_are_called_copies_only_beyond_chance():
    x, y = np.random.default_rng(6).integers(0, 2, (2, 200, 3))
    assert "shared_rows" not in codes(two_sample_test(x, y))
    assert "shared_rows" in codes(two_sample_test(x, x[::-1]))


def test_a_matrix_has_no_ids_and_is_left_as_it_was():
    x = np.c_[np.arange(40), np.random.default_rng(7).normal(size=40)]
    y, before = x + np.array([40, 0]), x.copy()
    assert two_sample_test(x, y).reject
    assert np.array_equal(x, before)


def test_checks_need_no_numba_and_matrices_no_polars():
    script = (
        "import json, sys; import edgecount.results, edgecount.tables.storage;"
        "early = 'numba' in sys.modules; import edgecount.two_sample;"
        "print(json.dumps([early, 'polars' in sys.modules]))"
    )
    assert json.loads(subprocess.check_output([sys.executable, "-c", script])) == [False, False]


@pytest.mark.parametrize("layout", [np.ascontiguousarray, np.asfortranarray, lambda a: a[:, ::-1]])
def test_the_cells_of_many_rows_come_in_the_order_asked_for(layout):
    rng = np.random.default_rng(0)
    matrix, rows, columns = layout(rng.normal(size=(5000, 4))), rng.permutation(5000), [3, 1]
    cells = Source.of_matrix(matrix).cells(rows, np.array(columns))
    assert (cells == matrix[rows][:, columns].T).all()
