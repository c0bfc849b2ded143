"""The types that frames, arrays and columnar files hold."""

from datetime import timedelta
from decimal import Decimal
from uuid import UUID

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet as pq
import pytest

from edgecount import InvalidInput
from edgecount.tables.convert import as_distances, as_matrix, as_table
from tests.support.tables import assert_same, cells, saved

DAY = 86400
KEYS = [UUID(int=1), None, UUID(int=2)]
SPANS = [timedelta(seconds=727), None, timedelta(days=2)]
MOMENTS = pd.DatetimeIndex(["1970-01-02 05:30", None, "1970-01-03 05:30"], tz="+05:30")

TYPED = {
    "categorical numbers": (pd.Categorical([10, None, 2]), ["10", None, "2"]),
    "categorical fractions": (pd.Categorical([0.5, None, 2.0]), ["0.5", None, "2"]),
    "categorical numerals": (pd.Categorical(["10", None, "2"]), ["10", None, "2"]),
    "zone": (MOMENTS, [DAY, None, 2 * DAY]),
    "months": (pd.PeriodIndex(["1970-02", None, "1970-01"], freq="M"), [31 * DAY, None, 0]),
    "quarters": (pd.PeriodIndex(["1970Q2", None, "1970Q1"], freq="Q"), [90 * DAY, None, 0]),
    "weeks": (pd.PeriodIndex(["1970-01-07", None], freq="W"), [4 * DAY, None]),
    "nanoseconds": (pd.to_timedelta([5, None, 1500], "ns"), [5e-9, None, 1.5e-6]),
    "arrow durations": (pd.array(SPANS, pd.ArrowDtype(pa.duration("s"))), [727, None, 2 * DAY]),
    "object durations": (pd.Series(SPANS, dtype=object), [727, None, 2 * DAY]),
    "decimals": (pd.Series([Decimal("1.234"), None]), [1.234, None]),
    "nullable": (pd.array([1, None], "Int8"), [1, None]),
    "infinite": (pd.Series([np.inf, -np.inf, 1]), [np.inf, -np.inf, 1]),
    "uuids": (pd.Series(KEYS), [key and str(key) for key in KEYS]),
}
IN_MEMORY = {
    "sparse": (pd.arrays.SparseArray([0, 2.5, np.nan], fill_value=0), [0, 2.5, None]),
    "mixed categories": (pd.Categorical([1, "3+", None]), ["1", "3+", None]),
    "bins": (pd.cut([1, 7], [0, 5, 10]), ["0 to 5", "5 to 10"]),
    "arrow dictionary": (pa.array([10, None, 2]).dictionary_encode(), ["10", None, "2"]),
    "polars enum": (pl.Series(["10", None], dtype=pl.Enum(["10"])), ["10", None]),
    "masked": (np.ma.masked_equal([1, 9, 3], 9), [1, None, 3]),
    "numpy durations": (np.array([5, "NaT"], "timedelta64[ns]"), [5e-9, None]),
    "numpy months": (np.array(["1970-02"], "datetime64[M]"), [31 * DAY]),
    "numbers among text": (pd.Series([2.234, "1,5", "-", 1e-10]), [2.234, 1.5, None, 1e-10]),
}


@pytest.mark.parametrize("kind", TYPED | IN_MEMORY)
def test_a_column_alone_or_in_a_frame(kind):
    column, expected = (TYPED | IN_MEMORY)[kind]
    for sample in (column, {"a": column}):
        table = as_table(sample, "x")
        assert (cells(table), table.columns[0].problem) == (expected, None)


@pytest.mark.parametrize("kind", TYPED)
def test_a_frame_and_its_files_agree(kind, read):
    frame = pd.DataFrame({"a": TYPED[kind][0]})
    expected = as_table(frame, "x")
    assert cells(expected) == TYPED[kind][1]
    for write in (frame.to_parquet, frame.to_feather):
        assert_same(read(saved(write)), expected)


@pytest.mark.parametrize("write", [pq.write_table, pa.feather.write_feather, None])
def test_odd_arrow_columns_do_not_stop_the_others(write, read):
    columns = [
        ("tensor", pa.FixedShapeTensorArray.from_numpy_ndarray(np.arange(4.0).reshape(2, 2, 1))),
        ("json", pa.array(['{"k": 1}', None], pa.json_())),
        ("ragged", pa.array([[1], [1, 2]])),
        ("bytes", pa.array([b"\xff", b"a"])),
        ("nested", pa.array([{"at": 0}, None], pa.struct({"at": pa.timestamp("s", "+05:30")}))),
        ("twice", pa.array([1, 2])),
        ("twice", pa.array([3, 4])),
    ]
    arrow = pa.table([array for _, array in columns], [name for name, _ in columns])
    table = read(saved(lambda file: write(arrow, file))) if write else as_table(arrow, "x")
    assert {column.name: cells(table, j) for j, column in enumerate(table.columns)} == {
        "tensor[0]": [0, 2],
        "tensor[1]": [1, 3],
        "json": ['{"k": 1}', None],
        "ragged": ["[1]", "[1, 2]"],
        "bytes": ["\\xff", "a"],
        "nested.at": [0, None],
        "twice": [1, 2],
        "twice.1": [3, 4],
    }
    assert [c.name for c in table.columns if c.problem and c.name in c.problem] == [
        "ragged",
        "bytes",
    ]


def test_records_may_nest():
    rows = [
        {"at": {"x": 1, "y": 2}, "v": [1, 2.5], "tags": ["a"], "odd": 1},
        {"at": {"x": 3}, "v": None, "tags": [], "odd": [1]},
    ]
    table = as_table(rows, "x")
    assert [c.name for c in table.columns] == ["at.x", "at.y", "v[0]", "v[1]", "tags", "odd"]
    np.testing.assert_array_equal(table.values[:, :4], [[1, 2, 1, 2.5], [3, *[np.nan] * 3]])
    assert [c.name for c in table.columns if c.problem] == ["tags", "odd"]


def test_a_matrix_may_be_infinite_or_masked_but_points_and_distances_may_not():
    matrix = np.array([[0, np.inf], [np.inf, 0]])
    table = as_table(matrix, "x")
    assert (table.header, table.values.tolist()) == (None, matrix.tolist())
    masked = as_table(np.ma.masked_invalid(matrix), "x")
    assert (masked.columns[1].name, cells(masked, 1)) == ("1", [None, 0])
    for refuse in (lambda: as_matrix(matrix, "points"), lambda: as_distances(table, 2)):
        with pytest.raises(InvalidInput, match=r"row 0, column 1 .* infinite"):
            refuse()
