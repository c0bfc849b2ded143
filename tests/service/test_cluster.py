"""Two single-threaded workers, Redis and an object store, as real processes."""

import signal
from collections import Counter

import numpy as np
import pytest

from edgecount import two_sample_test
from tests.support.bodies import (
    as_json,
    detail,
    ended,
    job_when,
    npy,
    numbers,
    result_of,
    samples,
    slow_test,
    start,
    upload,
)
from tests.support.deployment import Deployment, eventually
from tests.support.objects import KEY, SECRET

pytestmark = pytest.mark.xdist_group("objects")


@pytest.fixture(scope="module")
def cluster(require, minio, tmp_path_factory):
    require("redis-server")
    settings = {"threads": 1, "lease_seconds": 2, "piece_seconds": 0.03, "log_level": "debug"}
    folder = tmp_path_factory.mktemp("cluster")
    with Deployment("distributed", folder, 2, blob_url=minio.url("cluster"), **settings) as cluster:
        yield cluster


def logged(worker, message, job_id):
    return [x for x in worker.lines() if (x["message"], x.get("job_id")) == (message, job_id)]


def both_at_work(cluster, job_id):
    eventually(lambda: all(logged(one, "shared piece done", job_id) for one in cluster.workers))


def test_a_team_makes_way_for_another_job_and_stops_when_cancelled(cluster):
    client = cluster.client
    job_id = start(client, "/v1/tests", slow_test(81) | {"statistic": "max"})
    both_at_work(cluster, job_id)
    before = client.get(f"/v1/jobs/{job_id}").json()["progress"]
    job_when(client, job_id, lambda job: job["progress"] > before)
    model = {"family": "normal_location", "dimension": 2, "theta1": [0], "theta2": [1]}
    result_of(client, {"model": model, "n1": 20, "n2": 20, "precision": 0.25}, "/v1/power")
    assert client.post(f"/v1/jobs/{job_id}/cancel").json()["status"] == "cancelled"
    assert client.get(f"/v1/jobs/{job_id}").json()["retries"] == 0


def test_while_the_object_store_is_down_it_is_not_ready_and_accepted_jobs_wait(cluster, minio):
    client, rows = cluster.client, np.random.default_rng(82).normal(size=(2, 40, 2))
    x, y = (upload(client, npy(one))["id"] for one in rows)
    minio.stop()
    try:
        eventually(lambda: client.get("/readyz").status_code == 503)
        for reply in (
            client.get("/readyz"),
            client.post("/v1/datasets", files={"file": npy(rows[0])}),
        ):
            assert "object store" in detail(reply, 503)
        job_id = start(client, "/v1/tests", {"x_dataset": x, "y_dataset": y})
        result_of(client, samples(82))
    finally:
        minio.start()
    assert numbers(ended(client, job_id)["result"]) == numbers(as_json(two_sample_test(*rows)))
    for dataset_id in (x, y):
        assert client.delete(f"/v1/datasets/{dataset_id}").status_code == 204
    eventually(
        lambda: (
            not any(
                "/dataset-" in one["path"]
                for one in minio.client.list().collect()
                if one["path"].startswith("cluster/")
            )
        )
    )
    logs = "".join(one.log.read_text() for one in (cluster.server, *cluster.workers))
    assert "object store is not available" in logs and KEY not in logs and SECRET not in logs


def test_killing_the_first_worker_repeats_only_its_piece(cluster):
    client, rows = cluster.client, np.random.default_rng(83).normal(size=(2, 10_000, 2))
    x, y = (upload(client, npy(one))["id"] for one in rows)
    options = {"statistic": "max", "permutations": 100_000}
    job_id = start(client, "/v1/tests", {"x_dataset": x, "y_dataset": y, **options})
    both_at_work(cluster, job_id)
    started = [logged(one, "piece started", job_id) for one in cluster.workers]
    cluster.workers[int(started[1][0]["attempt"] == 1)].stop(signal.SIGKILL)
    job = ended(client, job_id)
    assert numbers(job["result"]) == numbers(as_json(two_sample_test(*rows, **options)))
    assert job["retries"] == 1
    # Each worker loaded the rows once, and at most the piece in hand was done twice.
    assert [len(logged(one, "piece started", job_id)) for one in cluster.workers] == [1, 1]
    done = [line for one in cluster.workers for line in logged(one, "shared piece done", job_id)]
    times = Counter((line["loop"], line["first_item"]) for line in done)
    assert len(times) > 10 and len(done) - len(times) <= 1
