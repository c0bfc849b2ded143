import io

import numpy as np
import polars as pl
import pytest

from edgecount_worker.stores.redis import connect
from tests.support.bodies import detail, npy, numbers, result_of, samples, upload

FRAME = pl.DataFrame(
    {"mass": np.random.default_rng(30).normal(size=40).round(6), "site": ["north", "south"] * 20}
)


def saved(writer):
    file = io.BytesIO()
    getattr(FRAME, writer)(file)
    return file.getvalue()


@pytest.mark.parametrize("writer", ["write_csv", "write_parquet", "write_ipc", "write_excel"])
def test_an_upload_gives_the_result_of_its_records(service, writer):
    dataset = upload(service.client, saved(writer))
    assert dataset["rows"] == 40
    assert [column["type"] for column in dataset["columns"]] == ["number", "category"]
    assert service.client.get(f"/v1/datasets/{dataset['id']}").json() == dataset
    stored = result_of(service.client, {"dataset": dataset["id"], "group_column": "site"})
    inline = result_of(service.client, {"data": FRAME.to_dicts(), "group_column": "site"})
    assert (stored["p_value"], stored["edges"]) == (inline["p_value"], inline["edges"])


def test_a_batch_against_a_stored_reference_is_the_same_as_inline(service):
    body = samples(31)
    x, y = (upload(service.client, npy(body[side]))["id"] for side in "xy")
    expected = numbers(result_of(service.client, {"x_dataset": x, "y": body["y"]}))
    for other in (body, {"x": body["x"], "y_dataset": y}, {"x_dataset": x, "y_dataset": y}):
        assert numbers(result_of(service.client, other)) == expected


def test_a_large_body_and_a_large_upload_agree(service):
    body = samples(32, rows=400, columns=700, calibration="asymptotic", explain=False)
    stored = {"x_dataset": upload(service.client, npy(body["x"]))["id"], "x": None}
    first = result_of(service.client, body)
    again = result_of(service.client, body | stored)
    assert (again["cached"]["result"], numbers(again)) == (True, numbers(first))
    body["y"][399][7] = "7"
    assert "y: row 399, column 7" in detail(service.client.post("/v1/tests", json=body), 422)


def test_reading_options_are_form_fields(embedded):
    text = b"a|b\n1|-999\n2|5\n3|-1\n"
    dataset = upload(embedded.client, text, delimiter="|", missing=["-999", "-1"], header="true")
    assert [column["missing"] for column in dataset["columns"]] == [0, 2]
    for wrong in ({"data": {"delimeter": "|"}}, {"params": {"delimiter": "|"}}):
        detail(embedded.client.post("/v1/datasets", files={"file": text}, **wrong), 422)


@pytest.mark.parametrize("content", [b"", b"PAR1\x15 cut short", npy([{"pickled": 1}])])
def test_an_unreadable_file_is_refused(embedded, content):
    detail(embedded.client.post("/v1/datasets", files={"file": content}), 422)


def test_a_deleted_data_set_is_not_answered_from_the_cache(service):
    body = samples(33)
    dataset_id = upload(service.client, npy(body.pop("x")))["id"]
    result_of(service.client, body | {"x_dataset": dataset_id})
    assert service.client.delete(f"/v1/datasets/{dataset_id}").status_code == 204
    detail(service.client.post("/v1/tests", json=body | {"x_dataset": dataset_id}), 404)
    detail(service.client.get(f"/v1/datasets/{dataset_id}"), 404)


def stored_bytes(service):
    if service.redis is None:
        return b"".join(p.read_bytes() for p in (service.folder / "data").rglob("*") if p.is_file())
    client = connect(service.redis.url)
    return b"".join(b"".join(client.hvals(key)) for key in client.scan_iter(_type="hash"))


def test_deleting_erases_the_rows_and_all_that_quotes_them(service):
    frame = (
        FRAME.with_columns(secret_column=pl.col("mass") ** 2)
        .with_row_index()
        .with_columns(mass=pl.when(pl.col("index") == 0).then(918273.645).otherwise("mass"))
        .drop("index")
    )
    marks = (np.float64(918273.645).tobytes(), b"secret_column")
    dataset_id = upload(service.client, frame.write_csv().encode())["id"]
    body = {"data": frame.to_dicts(), "group_column": "site"}
    job_id = service.client.post("/v1/tests?wait=60", json=body).json()["id"]
    assert all(mark in stored_bytes(service) for mark in marks)
    service.client.delete(f"/v1/datasets/{dataset_id}")
    service.client.delete(f"/v1/jobs/{job_id}")
    assert not any(mark in stored_bytes(service) for mark in marks)


def test_the_report_keeps_names_as_text(service):
    name = "<script>alert(1)</script>"
    body = {side: [{name: row[0]} for row in rows] for side, rows in samples(34).items()}
    job_id = service.client.post("/v1/tests?wait=60", json=body).json()["id"]
    page = service.client.get(f"/v1/jobs/{job_id}/report")
    assert page.headers["content-type"] == "text/html; charset=utf-8"
    assert "default-src 'none'" in page.headers["content-security-policy"]
    assert name not in page.text and "&lt;script&gt;" in page.text
    assert "only power and simulation" in detail(service.client.get(f"/v1/jobs/{job_id}/csv"), 409)
