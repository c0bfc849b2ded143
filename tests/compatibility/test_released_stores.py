"""Today's code, started on stores that commit 7871697 wrote. Never write them again to pass.

Defaults may change and results may gain members, so only what must stay true is asserted.
"""

import csv
import json
import math
import signal
import time
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import pytest
from redis import Redis as RedisClient

from edgecount.tables.storage import load_table
from edgecount_worker.backend import open_store
from edgecount_worker.settings import Settings
from tests.compatibility.dumps import load_redis, load_sqlite
from tests.support.bodies import ended, result_of
from tests.support.deployment import Deployment, Redis, eventually

pytestmark = pytest.mark.xdist_group("compatibility")

RELEASED = Path(__file__).parent / "released"
AGE_SECONDS = 60
"""How old the store is made to seem: its leases have run out, and nothing else has."""

ROUTES = {"test": "/v1/tests", "power": "/v1/power", "simulation": "/v1/simulations"}
GROUP_SIZES = {
    "matrices": [20, 16],
    "edge counts": [20, 16],
    "records": [10, 10],
    "groups": [12, 12, 12],
    "stored table": [12, 12],
    "stored matrix": [20, 16],
    "distances": [6, 6],
}
POWER_SIZES = {"power": (30, 20), "pilot": (12, 10)}


@pytest.fixture(scope="module")
def release(mode):
    name = "redis.json" if mode == "distributed" else "sqlite.json"
    return json.loads((RELEASED / name).read_text("utf-8"))


@pytest.fixture(scope="module")
def upgraded(mode, release, tmp_path_factory):
    folder = tmp_path_factory.mktemp("upgraded")
    shift = time.time() - AGE_SECONDS - release["written_at"]
    if mode == "distributed":
        redis = Redis(folder)
        try:
            load_redis(release["store"], RedisClient.from_url(redis.url), shift)
        finally:
            redis.stop(signal.SIGTERM)  # The deployment's Redis reads this one's file.
    else:
        load_sqlite(release["store"], folder / "data", shift)
    with Deployment(mode, folder, threads=1, api_keys=release["api_key"]) as deployment:
        deployment.client.headers["Authorization"] = f"Bearer {release['api_key']}"
        yield deployment


def stored_result(release, job_id):
    store, record = release["store"], f"job-{job_id}"
    if "hash" in store:
        return json.loads(store["hash"][f"edgecount:1:{record}"]["result"])
    return next(json.loads(row[2]) for row in store["fields"] if row[:2] == [record, "result"])


def known_part(new, old):
    """`new` without the members that `old` lacks."""
    if isinstance(new, dict) and isinstance(old, dict):
        return {name: known_part(new[name], old[name]) for name in new if name in old}
    if isinstance(new, list) and isinstance(old, list) and len(new) == len(old):
        return list(map(known_part, new, old))
    return new


def stored_table(deployment, dataset):
    url = deployment.redis and deployment.redis.url
    store = open_store(Settings(redis_url=url, data_dir=deployment.folder / "data"))
    return load_table(store.read_blob(f"dataset-{dataset['id']}"))


def succeeded(deployment, job):
    reply = ended(deployment.client, job["id"])
    assert (reply["kind"], reply["status"]) == (job["kind"], "succeeded"), reply["error"]
    return reply["result"]


def test_data_sets_are_described_as_they_were(upgraded, release):
    for dataset in release["datasets"].values():
        reply = upgraded.client.get(f"/v1/datasets/{dataset['id']}").json()
        assert known_part(reply, dataset) == dataset


def test_a_matrix_opens_whole(upgraded, release):
    table = stored_table(upgraded, release["datasets"]["matrix"])
    np.testing.assert_array_equal(table.values, np.load(RELEASED / "matrix.npy"))


def test_a_mixed_table_opens_whole(upgraded, release):
    table = stored_table(upgraded, release["datasets"]["visits"])
    names, *rows = csv.reader((RELEASED / "visits.csv").read_text("utf-8").splitlines())

    def text(column, cell):
        if math.isnan(cell):
            return ""
        if column.type == "date":
            return datetime.fromtimestamp(cell, UTC).date().isoformat()
        if column.type == "boolean":
            return ("false", "true")[int(cell)]
        return str(cell) if column.type == "number" else column.labels[int(cell)]

    assert [column.name for column in table.columns] == names
    assert [list(map(text, table.columns, row)) for row in table.values.tolist()] == rows


def test_a_new_job_can_use_an_old_data_set(upgraded, release):
    body = {"dataset": release["datasets"]["visits"]["id"], "group_column": "site"}
    assert result_of(upgraded.client, body | {"groups": ["east", "south"]})["reject"]


def test_a_retry_finds_the_job_that_the_release_made(upgraded, release):
    job = release["jobs"]["cancelled"]
    body, headers = {"x": [1, 2, 3], "y": [4, 5, 6]}, {"Idempotency-Key": "cancelled"}
    assert upgraded.client.post("/v1/tests", json=body, headers=headers).json()["id"] == job["id"]
    reply = upgraded.client.post("/v1/tests", json=body | {"seed": 1}, headers=headers)
    assert reply.status_code == 422


def test_every_job_is_listed(upgraded, release):
    listed = {job["id"] for job in upgraded.client.get("/v1/jobs").json()["jobs"]}
    assert listed >= {job["id"] for job in release["jobs"].values()}


@pytest.mark.parametrize("name", [*GROUP_SIZES, *POWER_SIZES, "simulation"])
def test_a_finished_job_gives_its_result_and_its_exports(upgraded, release, name):
    client, job = upgraded.client, release["jobs"][f"finished {name}"]
    reply = client.get(f"{ROUTES[job['kind']]}/{job['id']}").json()
    stored = stored_result(release, job["id"])
    assert (reply["status"], known_part(reply["result"], stored)) == ("succeeded", stored)
    if job["kind"] == "test":
        assert (reply["result"]["verdict"] == "different") == stored["reject"]
        marks = {"report": f"{stored['p_value']:.3g}"}
    else:
        marks = {"report": "What power means", "csv": "power", "plot": "<svg"}
    for export, mark in marks.items():
        reply = client.get(f"/v1/jobs/{job['id']}/{export}")
        assert reply.status_code == 200 and mark in reply.text


def test_failed_and_cancelled_jobs_stay_so(upgraded, release):
    failed, cancelled, partial = (
        upgraded.client.get(f"/v1/jobs/{release['jobs'][name]['id']}").json()
        for name in ("failed", "cancelled", "cancelled simulation")
    )
    assert (failed["status"], failed["error"]["code"]) == ("failed", "invalid_input")
    assert "'absent'" in failed["error"]["message"]
    assert (cancelled["status"], cancelled["result"]) == ("cancelled", None)
    assert (partial["status"], partial["result"]["complete"]) == ("cancelled", False)
    powers = [cell["power"] for cell in partial["result"]["cells"]]
    assert powers == release["jobs"]["cancelled simulation"]["powers"]


@pytest.mark.parametrize("name", GROUP_SIZES)
def test_a_queued_test_runs(upgraded, release, name):
    job = release["jobs"][f"queued {name}"]
    result = succeeded(upgraded, job)
    assert [group["rows"] for group in result["data"]["groups"]] == GROUP_SIZES[name]
    for statistic, value in job.get("statistics", {}).items():
        assert result["statistics"][statistic]["value"] == pytest.approx(value)


@pytest.mark.parametrize("name", POWER_SIZES)
def test_a_queued_prediction_runs(upgraded, release, name):
    result = succeeded(upgraded, release["jobs"][f"queued {name}"])
    assert (result["n1"], result["n2"]) == POWER_SIZES[name]
    assert 0 < result["power"] <= 1


@pytest.mark.parametrize("name", ["queued simulation", "half-finished simulation"])
def test_a_simulation_runs_to_its_end_and_keeps_its_finished_chunks(upgraded, release, name):
    job = release["jobs"][name]
    result, kept = succeeded(upgraded, job), job.get("powers", [])
    cells = result["cells"]
    assert result["complete"]
    assert [(c["effect"], c["replications"]) for c in cells] == [(2, 10), (1, 10), (0, 10)]
    assert [cell["power"] for cell in cells[: len(kept)]] == kept


def test_a_job_whose_worker_was_lost_runs_again(upgraded, release):
    job = ended(upgraded.client, release["jobs"]["abandoned"]["id"])
    assert (job["status"], job["retries"]) == ("succeeded", 1)


@pytest.mark.parametrize("mode", ["distributed"], indirect=True, scope="session")
def test_the_queued_celery_messages_are_taken_and_understood(upgraded, release):
    """The sweeper would make up for messages that were not, so success alone does not show it."""
    client, queues = RedisClient.from_url(upgraded.redis.url), release["store"]["list"]
    assert len(queues) == 2
    eventually(lambda: not client.exists(*queues))
    assert [line for line in upgraded.computing.lines() if line["level"] == "error"] == []
