"""Named columns: matching, ids, categories, missing cells and groups."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

from edgecount import InvalidInput, read_table, two_sample_test


def table(seed, rows=60):
    random = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "length": random.normal(size=rows),
            "mass": np.where(random.random(rows) < 0.1, np.nan, random.normal(4000, 500, rows)),
            "site": random.choice(["north", "south", "west"], rows),
            "adult": random.random(rows) < 0.5,
            "laid": pd.to_datetime(random.integers(14000, 14030, rows), unit="D"),
        }
    )


X, Y = table(0), table(1)


@pytest.fixture(scope="module")
def plain():
    return two_sample_test(X, Y)


def records(frame):
    frame = frame.assign(laid=frame.laid.dt.strftime("%Y-%m-%d")).astype(object)
    return frame.where(frame.notna(), None).to_dict("records")


FORMS = {
    "polars": lambda frame: pl.DataFrame(records(frame)),
    "records": records,
    "records that omit missing cells": lambda frame: [
        {key: cell for key, cell in record.items() if cell is not None} for record in records(frame)
    ],
    "columns": lambda frame: frame.to_dict("list"),
    "nullable types": lambda frame: frame.convert_dtypes().astype({"site": "category"}),
    "text": lambda frame: frame.astype(str),
    "reversed columns": lambda frame: frame.iloc[:, ::-1],
    "untidy names": lambda frame: frame.rename(columns=lambda name: f" {name.upper()}"),
    "other letter case": lambda frame: frame.assign(site=frame.site.str.upper()),
    "shuffled rows": lambda frame: frame.sample(frac=1, random_state=0),
    "sorted rows": lambda frame: frame.sort_values(["site", "length"]),
}


@pytest.mark.parametrize("form", FORMS)
def test_the_same_table_in_another_form_gives_the_same_result(form, plain):
    assert two_sample_test(X, FORMS[form](Y)).statistics == plain.statistics
    assert two_sample_test(FORMS[form](X), FORMS[form](Y)).statistics == plain.statistics


@pytest.mark.parametrize("words", [("F", "T"), ("n", "y"), ("No", "Yes"), (0, 1)])
def test_booleans_match_however_they_are_spelled(words, plain):
    spelled = Y.assign(adult=Y.adult.map(dict(zip((False, True), words, strict=True))))
    assert two_sample_test(X, spelled).statistics == plain.statistics
    assert two_sample_test(spelled, X).statistics == two_sample_test(Y, X).statistics


def test_a_numeric_table_equals_its_matrix():
    x, y = np.random.default_rng(2).normal(size=(2, 40, 12))
    names = [f"v{j}" for j in range(12)]
    expected = two_sample_test(x, y).statistics
    assert two_sample_test(pd.DataFrame(x, columns=names), y).statistics == expected
    assert two_sample_test(*(pl.DataFrame({"vector": s}) for s in (x, y))).statistics == expected


def test_one_table_with_groups_equals_two_tables(plain):
    both = pd.concat([X.assign(arm="a"), Y.assign(arm="b")]).sample(frac=1, random_state=1)
    assert two_sample_test(data=both, group_column=" ARM").statistics == plain.statistics


def test_groups_can_be_chosen_and_a_row_without_one_is_reported(plain):
    parts = [X.assign(arm=2), table(2).assign(arm=3), Y.assign(arm=1), X[:4].assign(arm=np.nan)]
    result = two_sample_test(data=pd.concat(parts), group_column="arm", groups=["2", "1"])
    assert result.statistics == plain.statistics
    assert [warning.code for warning in result.warnings] == ["rows_left_out"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"x": X, "y": Y.assign(extra=1.5)}, "only y has column 'extra'"),
        ({"x": X, "y": Y.drop(columns="site")}, "only x has column 'site'"),
        ({"x": X, "y": Y, "columns": ["width"]}, "no column is named 'width'"),
        ({"x": X, "y": Y.assign(length="long")}, "'length' has type number in x but category"),
        ({"x": X, "y": Y.assign(length=["oops", *Y.length[1:]])}, "y: column 'length'.*row 0"),
        ({"x": X, "y": [{"length": 1}, [2]]}, "row 1 .* not a record"),
        ({"x": X, "y": Y, "group_column": "site"}, "group_column splits one table"),
        ({"x": X, "y": Y, "exclude": list(X)}, "no column is left"),
        ({"data": X}, "needs group_column"),
        ({"data": X, "group_column": "length"}, "gives 60 group"),
        ({"data": X, "group_column": "site", "groups": ["north", "east"]}, "no row has 'east'"),
        ({"data": X.assign(arm=[0] + [1] * 59), "group_column": "arm"}, "group '0' has 1 row"),
    ],
)
def test_what_cannot_be_compared_is_named(arguments, message):
    with pytest.raises(InvalidInput, match=message):
        two_sample_test(**arguments)


def test_columns_can_be_chosen_or_excluded():
    expected = two_sample_test(X[["length"]], Y[["length"]]).statistics
    extra = Y.assign(extra=1.5)
    assert two_sample_test(X, extra, columns=["Length"]).statistics == expected
    assert two_sample_test(X, extra, exclude=[*X.columns[1:], "extra"]).statistics == expected


SPARSE = np.random.default_rng(3).choice(10**6, 120, replace=False)
IDS = {
    "id": np.arange(120),
    "Unnamed: 0": np.r_[np.arange(60), np.arange(60)],
    "": SPARSE,
    "anything": np.arange(1001, 1121),
    "filtered": np.arange(135)[np.arange(135) % 9 > 0],
    "shuffled": np.random.default_rng(4).permutation(120),
    "CustomerID": SPARSE,
    "order_no": SPARSE,
    "event id": 10**18 + np.arange(120),
    "barcode": [f"AB-{number:06}" for number in SPARSE],
    "batch_id": np.repeat([7, 8], 60),
    "day": pd.date_range("2024-01-01", periods=120),
    "created_at": pd.to_datetime(np.sort(SPARSE), unit="s"),
}


@pytest.mark.parametrize("name", IDS)
def test_an_id_is_left_out_and_reported(name, plain):
    x, y = X.assign(**{name: IDS[name][:60]}), Y.assign(**{name: IDS[name][60:]})
    result = two_sample_test(x, y)
    assert result.statistics == plain.statistics
    assert [entry.reason for entry in result.data.left_out] in (["id"], ["time_index"])


def test_an_index_in_one_table_only_is_left_out(plain):
    assert two_sample_test(X.reset_index(), Y).statistics == plain.statistics


@pytest.mark.parametrize("name", ["income", "body_mass_index", "lipid", "cell number", "timestamp"])
def test_distinct_values_alone_do_not_make_an_id(name):
    values = np.sort(SPARSE)
    result = two_sample_test(X.assign(**{name: values[:60]}), Y.assign(**{name: values[60:]}))
    assert result.reject
    assert result.explanation.columns[0].name == name


def test_an_id_is_used_when_asked_for_or_alone():
    x, y = {"n": list(range(20))}, {"n": list(range(20, 40))}
    assert two_sample_test(x, y).reject
    assert two_sample_test({"id": x["n"]}, {"id": y["n"]}, columns=["id"]).reject


def test_many_keys_are_left_out_like_a_few():
    x, y = (table(seed, 600) for seed in (5, 6))
    keyed = [
        side.assign(token=[f"{tag}{i}" for i in range(600)]) for side, tag in ((x, "a"), (y, "b"))
    ]
    result = two_sample_test(*keyed)
    assert result.statistics == two_sample_test(x, y).statistics
    assert result.data.left_out[0].column == "token"


def test_an_id_of_a_few_shared_values_is_a_category():
    x, y = X.assign(store_id=[1, 2, 3] * 20), Y.assign(store_id=[1, 2] + [3] * 58)
    result = two_sample_test(x, y)
    assert result.reject
    assert "store_id" in result.data.categorical


@pytest.mark.parametrize("levels", [1, 3, 40])
def test_a_category_in_one_sample_is_named(levels):
    random = np.random.default_rng(levels)
    x, y = (
        table(s, 300).assign(kind=random.choice([f"k{i}" for i in range(levels)], 300))
        for s in (7, 8)
    )
    y.loc[:59, "kind"] = "novel"
    result = two_sample_test(x, y.sample(frac=1, random_state=0))
    assert result.reject
    assert "'novel'" in result.explanation.summary
    assert result.explanation.lone_categories[0].category == "novel"


@pytest.mark.parametrize("column", ["length", "site"])
@pytest.mark.parametrize("share", [0.5, 1])
def test_missing_cells_are_a_difference(column, share):
    gone = np.random.default_rng(9).random(60) < share
    result = two_sample_test(X, Y.assign(**{column: Y[column].mask(gone)}))
    top = result.explanation.columns[0]
    assert (result.reject, top.name, top.change) == (True, column, "missing")
    assert result.settings.n2 == 60
    assert {entry.column: entry.cells for entry in result.data.filled}[column] == gone.sum()


def test_constant_and_empty_columns_are_left_out(plain):
    extras = {"one": 1.0, "word": "same", "void": None}
    result = two_sample_test(X.assign(**extras), Y.assign(**extras))
    assert result.statistics == plain.statistics
    reasons = {entry.column: entry.reason for entry in result.data.left_out}
    assert reasons == {"one": "constant", "word": "constant", "void": "empty"}
    assert (
        two_sample_test(X.assign(**extras), Y.assign(**extras), columns=list(extras)).p_value == 1
    )


def test_numbers_can_be_declared_categories():
    x, y = (
        side.assign(zone=side.site.map({"north": 10, "south": 20, "west": 90})) for side in (X, Y)
    )
    coded = two_sample_test(x, y, columns=["length", "zone"], categorical=["zone"])
    assert coded.statistics == two_sample_test(x, y, columns=["length", "site"]).statistics


def test_float32_is_merged_in_a_table_with_missing_cells():
    x, y = X.assign(dose=[0.1, 0.3, np.nan] * 20), Y.assign(dose=[0.3, np.nan, 0.1] * 20)
    result = two_sample_test(x.astype({"dose": np.float32}), y)
    assert result.data.merged == ["dose"]
    assert not result.reject


def test_an_infinite_cell_is_larger_than_every_number():
    x, y = np.random.default_rng(0).normal(size=(2, 300, 2))
    y[:20, 0], x[0, 1] = np.inf, -np.inf
    ranked = two_sample_test(x, y, scale="rank", statistic="max").p_value
    huge = (np.nan_to_num(rows, posinf=1e6, neginf=-1e6) for rows in (x, y))
    assert ranked == two_sample_test(*huge, scale="rank", statistic="max").p_value
    found = two_sample_test(x, y).explanation
    assert found.sets[0].description.startswith("'0' is exactly inf in 6.67% of y")
    assert found.columns[0].standardised_difference is None and np.isinf(y[:20, 0]).all()


def test_the_result_says_how_a_file_was_read(tmp_path):
    path = tmp_path / "visits.csv"
    path.write_bytes("arm;durée\nà jeun;1,5\nà jeun;2,5\nnourri;3,5\nnourri;4,5\n".encode("utf-16"))
    assert "16" in " ".join(two_sample_test(data=read_table(path), group_column="arm").data.notes)


def test_keys_of_which_only_some_have_letters_are_ids():
    def licences(first):
        keys = [f"{'S' * (k % 25 == 0)}{first + 7 * k}" for k in range(100)]
        return {"license_number": keys, "age": [k % 13 for k in range(100)]}

    left_out = two_sample_test(licences(1000), licences(5000)).data.left_out
    assert [(one.column, one.reason) for one in left_out] == [("license_number", "id")]
