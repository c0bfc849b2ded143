"""The library, inline records, uploads and the command line agree."""

import json

import numpy as np
import polars as pl
import pytest
from scipy.spatial.distance import cdist
from typer.testing import CliRunner

from edgecount import predict_power, two_sample_test
from edgecount_service.cli import app
from tests.support.bodies import as_json, result_of, upload


def study(rows):
    """Cages that differ by chance or cities that differ for real: the table does not say."""
    random, cage = np.random.default_rng(0), np.arange(rows) * 28 // rows
    weight = (20 + 3 * random.normal(size=28)[cage] + random.normal(size=rows)).round(1)
    table = {
        "sample_id": [f"S-{row:05}" for row in range(rows)],
        "cage": random.permutation(900)[cage],
        "arm": np.where(cage % 2, "treated", "control"),
        "weight": np.where(random.random(rows) < 0.05, np.nan, weight),
        "remark": [f"seen at {random.integers(10**6)} by staff" for _ in range(rows)],
    }
    return pl.DataFrame(table).fill_nan(None)


def command(*words):
    outcome = CliRunner().invoke(app, [*map(str, words), "--json"], catch_exceptions=False)
    return json.loads(outcome.stdout), outcome.exit_code


@pytest.mark.parametrize("rows", [280, 1400])
def test_an_inconclusive_table_is_so_everywhere_and_fails_a_gate(rows, embedded, tmp_path):
    table, path, client = study(rows), tmp_path / "study.csv", embedded.client
    table.write_csv(path)
    stored = upload(client, path.read_bytes())["id"]
    printed, status = command("test", path, "--group", "arm", "--fail-on-difference")
    answers = [
        as_json(two_sample_test(data=table, group_column="arm")),
        result_of(client, {"data": table.to_dicts(), "group_column": "arm"}),
        result_of(client, {"dataset": stored, "group_column": "arm"}),
    ]
    assert (printed["verdict"], status) == ("inconclusive", 3)
    for answer in answers:
        assert answer | {"cached": None} == printed | {"cached": None}


def test_distances_take_labels_over_http(embedded):
    points = np.random.default_rng(1).normal(size=(36, 2))
    labels = [{"site": "abc"[row % 3], "patient": row // 6 * 3 + row % 3} for row in range(36)]
    body = {"data": labels, "group_column": "site", "cluster_column": "patient"}
    body["distances"] = cdist(points, points).tolist()
    result = result_of(embedded.client, body)
    assert result["pairwise"] == as_json(two_sample_test(**body))["pairwise"]
    assert result["data"]["dependence"]["units"] == 18


def test_a_planted_change_has_one_power_everywhere(embedded, tmp_path):
    table, path = study(280).select("weight"), tmp_path / "weights.parquet"
    table.write_parquet(path)
    plant = {"change": "shift", "column": "weight", "amount": 2}
    question = {"plant": plant, "n1": 40, "n2": 40, "precision": 0.2}
    stored = upload(embedded.client, path.read_bytes())["id"]
    flags = "--change shift --column weight --amount 2 --n1 40 --n2 40 --precision 0.2"
    expected = as_json(predict_power(data=table, **question))
    assert result_of(embedded.client, question | {"dataset": stored}, "/v1/power") == expected
    assert command("power", path, *flags.split()) == (expected, 0)
    assert [warning["code"] for warning in expected["warnings"]] == ["dependent_rows"]
