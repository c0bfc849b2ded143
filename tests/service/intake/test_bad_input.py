import json
import re

import numpy as np
import pytest

from edgecount.base.errors import InvalidInput
from edgecount_service.intake import decoding
from tests.support.bodies import detail, ended, samples, simulation, start

SECRET = 123456.789
ROWS = [[SECRET, 1], [2, 3], [4, 5]]


def pair(x=ROWS, **more):
    return json.dumps({"x": x, "y": ROWS, **more})


REFUSED = [
    (pair([[SECRET, 1], [2, float("nan")]]), "x: row 1, column 1 .*NaN"),
    (pair([[1, 10**400], [2, 3]]), "float64"),
    (pair([[SECRET, 1], [2]]), "row 1"),
    (pair([[SECRET, 1], 2]), "row 1"),
    (pair([[SECRET, 1], [2, "1.5"]]), "row 1, column 1 .*not a number"),
    (pair([[SECRET, True], [2, 3]]), "row 0, column 1 .*not a number"),
    (pair([[SECRET, 1], [None, 3]]), "row 1, column 0"),
    (pair([[[1, 2]], [[3, 4]]]), "row 0, column 0"),
    (pair([{"a": 1}, [2]]), "x"),
    (pair([{"a": {"b": 1}}, {"a": [2]}]), "x"),
    (pair([[1, 2, 3], [4, 5, 6]]), "x has 3 columns and y has 2"),
    (pair([[SECRET, 1]]), "at least 2 rows"),
    (pair([]), "x has 0 rows"),
    (pair([[], []]), "no columns"),
    (pair("rows"), "x must be a list"),
    (pair([[0] * 50_001] * 2), "limit is 50,000"),
    (pair(graph={"k": 6}), "graph.k = 6 must be below"),
    (pair(graph={"k": 5000}), "graph.k.* 1000"),
    (pair(permutations=10**9), "permutations"),
    (pair(permutations=9), "9 permutations cannot"),
    (pair(alpha="0.05"), "alpha"),
    (pair(alpha=float("nan")), "alpha"),
    (pair(statistic="best"), "statistic"),
    (pair(alhpa=0.1), "alhpa"),
    (pair(X=[SECRET] * 200_000), "samples go in x"),
    (pair(x_dataset="abc"), "x or x_dataset"),
    (pair(n1=2), "distances and n1"),
    (json.dumps({"x": ROWS}), "x and y"),
    (json.dumps({"data": ROWS}), "group_column"),
    (json.dumps({"distances": [[0, 1, 1, 1]] * 4, "n1": 2}), "distances"),
    ("", "not valid JSON"),
    (pair()[:-5], "not valid JSON"),
    (b'{"\xff": 1}', "not valid JSON"),
    ('{"metric": "\\ud800"}', "not valid JSON"),
    ("[1, 2]", "JSON object"),
    ('{"x": ' + "[" * 300 + "]" * 300 + "}", "nested more than 200"),
    ('{"graph": ' + "[" * 100_000, "nested more than 200"),
]


@pytest.mark.parametrize(("body", "cause"), REFUSED, ids=range(len(REFUSED)))
def test_bad_input_is_refused_before_a_job_exists(embedded, body, cause):
    reason = detail(embedded.client.post("/v1/tests?wait=0", content=body), 422)
    assert re.search(cause, reason), reason
    assert "123456" not in reason


def test_what_only_a_worker_can_see_is_a_422_or_a_failed_job(service):
    body = samples(20, statistic="mann_whitney")
    reason = detail(service.client.post("/v1/tests?wait=60", json=body), 422)
    assert "one column" in reason
    job = ended(service.client, start(service.client, "/v1/tests", body))
    assert (job["status"], job["error"]) == ("failed", {"code": "invalid_input", "message": reason})


def test_an_absurd_simulation_is_refused_with_its_cost(embedded):
    reply = embedded.client.post("/v1/simulations", json=simulation(0, replications=10**11))
    assert "estimated cost is" in detail(reply, 422)


@pytest.mark.parametrize(
    ("method", "path", "status"),
    [
        ("GET", "/v1/tests/unknown", 404),
        ("GET", "/v1/tests/%00%ff", 404),
        ("GET", "/v1/datasets/..%2Fstore.sqlite", 404),
        ("GET", "/v2", 404),
        ("PUT", "/v1/tests", 405),
        ("POST", "/v1/tests?wait=-1", 422),
        ("POST", "/v1/tests?wait=nan", 422),
        ("GET", "/v1/jobs?cursor=nan", 422),
        ("POST", "/v1/datasets", 422),
    ],
)
def test_every_refusal_is_a_problem_document(service, method, path, status):
    detail(service.client.request(method, path), status)


@pytest.mark.parametrize("indent", [None, 1])
@pytest.mark.parametrize("shape", [(50,), (1, 9), (50, 1), (50, 3)])
def test_a_matrix_is_the_same_wherever_its_text_is_cut(monkeypatch, shape, indent):
    matrix = np.random.default_rng(0).normal(size=shape) * 10.0 ** np.arange(shape[-1])
    body = b"\xef\xbb\xbf" + json.dumps({"x": matrix.tolist()}, indent=indent).encode()
    monkeypatch.setattr(decoding, "_decode_loosely", None)
    for size in (1, 7, 64, 10_000):
        monkeypatch.setattr(decoding, "SLICE_BYTES", size)
        _, tables = decoding.decode_body(body, ["x"])
        assert np.array_equal(tables["x"].values, matrix.reshape(shape[0], -1))


def test_too_many_values_are_refused_before_they_are_decoded(monkeypatch):
    monkeypatch.setattr(decoding, "MAX_INLINE_VALUES", 100)
    monkeypatch.setattr(decoding, "_split_fields", None)
    with pytest.raises(InvalidInput, match="more than 100 values"):
        decoding.decode_body(json.dumps({"x": [0] * 101}).encode(), ["x"])
