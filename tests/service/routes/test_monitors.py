"""Monitors over HTTP, in both ways to run."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from edgecount import Monitor
from tests.support.batches import csv, history, orders, records, start_monitor, table
from tests.support.bodies import as_json, detail, ended
from tests.support.deployment import eventually

PAST = history(20, rows=60)


def day(number, scale=1.0):
    return {"y": records(orders(number, 60) * [1, 1, 1, scale]), "name": f"day {number}"}


@pytest.fixture
def client(service):
    return service.client


@pytest.fixture
def path(client):
    path = start_monitor(client, PAST)
    yield path
    client.delete(path)


def test_batches_get_the_library_s_results(client, path):
    local = Monitor(PAST, batch_column="day")
    stored = client.post("/v1/datasets", files={"file": csv(orders(2, 60))}).json()["id"]
    sent = [day(1), {"y_dataset": stored}, day(3, 1.6), {"y": []}, {"y": [{"price": 1.5}]}]
    given = [table(orders(1, 60)), table(orders(2, 60)), *(body["y"] for body in sent[2:])]
    for body, batch in zip(sent, given, strict=True):
        job = client.post(f"{path}/batches", json=body).json()
        assert job["result"] == as_json(local.check(batch, body.get("name")))
    assert (job["kind"], job["verdict"]) == ("batch", "alarm")
    assert client.get(f"{path}/batches/{job['id']}").json()["result"] == job["result"]
    assert "Alarm for batch 5" in client.get(job["report_url"]).text
    monitor = client.get(path).json()
    assert (monitor["status"], monitor["alarm"], monitor["last_batch"]["alarm_since"]) == (
        "ready",
        True,
        3,
    )
    assert monitor["baseline"] == as_json(local.baseline)
    assert monitor in client.get("/v1/monitors").json()["monitors"]
    page = client.get(f"{path}/batches?limit=2&cursor=4").json()
    assert ([one["name"] for one in page["batches"]], page["next_cursor"]) == (["day 3", None], 2)


def test_batches_that_arrive_together_or_twice_enter_once_and_in_order(client, path):
    def send(number, wait=0, **headers):
        return client.post(f"{path}/batches?wait={wait}", json=day(number), headers=headers).json()

    queued = [send(number)["id"] for number in range(1, 6)]
    with ThreadPoolExecutor(8) as pool:
        together = list(pool.map(lambda number: send(number, 60), [6, 7, 8, 9] * 2))
    assert [ended(client, job)["result"]["number"] for job in queued] == [1, 2, 3, 4, 5]
    numbers = [job["result"]["number"] for job in together]
    assert numbers[:4] == numbers[4:] and sorted(numbers[:4]) == [6, 7, 8, 9]
    key = {"Idempotency-Key": path}
    assert send(10, 60, **key)["id"] == send(10, 60, **key)["id"]
    assert client.get(path).json()["last_batch"]["number"] == 10


def test_an_alarm_is_published_and_reported_until_it_is_accepted(service, client):
    path = start_monitor(client, PAST, publish_as="orders", name="<b>Orders</b>")
    assert "nothing to accept" in detail(client.post(f"{path}/accept"), 409)
    dataset = client.get(path).json()["settings"]["dataset"]
    twin = client.post("/v1/monitors", json={"dataset": dataset, "publish_as": "orders"})
    assert "another monitor has this name" in detail(twin, 409)
    for body in (day(1), day(2, 1.6), day(3, 1.6) | {"name": "<i>third"}):
        result = client.post(f"{path}/batches", json=body).json()["result"]

    def metric(name):
        return service.metric(f'edgecount_monitor_{name}{{monitor="orders"}}')

    assert (metric("alarm"), metric("p_value")) == (1, result["p_value"])
    assert metric("last_batch_timestamp_seconds") > 1.7e9
    report = client.get(client.get(path).json()["report_url"]).text
    assert "Alarm since day 2" in report and "km alarmed in 2 batches" in report
    assert "<b>Orders" not in report and "<i>third" not in report
    assert client.post(f"{path}/accept").json()["alarm"] is False and metric("alarm") == 0
    assert client.post(f"{path}/batches", json=day(4, 1.6)).json()["result"]["alarm"] is False
    client.delete(path)
    assert 'monitor="orders"' not in client.get("/metrics").text


def test_a_monitor_that_cannot_be_made_says_why(client, path):
    dataset = client.get(path).json()["settings"]["dataset"]

    def make(**fields):
        return client.post("/v1/monitors", json={"dataset": dataset} | fields)

    assert "no column is named 'week'" in detail(make(batch_column="week"), 422)
    assert "no data set has this id" in detail(make(dataset="0" * 32), 404)
    assert "y or as y_dataset" in detail(client.post(f"{path}/batches", json={}), 422)
    failing = make(batch_column="weight").headers["Location"]
    error = eventually(lambda: client.get(failing).json()["error"])
    assert (
        "2 in most batches" in error
        and "could not be prepared" in client.get(f"{failing}/report").text
    )
    assert detail(client.post(f"{failing}/batches", json=day(1)), 422) == error
    client.delete(failing)


def test_a_retried_monitor_is_made_once(client, path):
    body, key = (
        {"dataset": client.get(path).json()["settings"]["dataset"]},
        {"Idempotency-Key": path},
    )
    first, again = (client.post("/v1/monitors", json=body, headers=key) for _ in range(2))
    assert first.headers["Location"] == again.headers["Location"]
    assert "different request" in detail(
        client.post("/v1/monitors", json=body | {"alpha": 0.1}, headers=key), 422
    )
    client.delete(first.headers["Location"])


def test_a_monitor_is_its_key_s_alone(keyed):
    ann, bob = ({"Authorization": f"Bearer key-of-{name}"} for name in ("ann", "bob"))
    path = start_monitor(keyed.client, PAST, ann)
    routes = ["GET ", "DELETE ", "POST /batches", "GET /batches", "POST /accept", "GET /report"]
    for method, _, suffix in (route.partition(" ") for route in routes):
        assert (
            keyed.client.request(method, path + suffix, json=day(1), headers=bob).status_code == 404
        )
    assert keyed.client.get("/v1/monitors", headers=bob).json()["monitors"] == []
    link = keyed.client.get(path, headers=ann).json()["report_url"]
    assert (keyed.client.get(link).status_code, keyed.client.get(f"{path}/report").status_code) == (
        200,
        401,
    )
    keyed.client.delete(path, headers=ann)
    assert keyed.client.get(link).status_code == 404
