import time
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import numpy as np
import psutil
import pytest
from scipy.spatial.distance import cdist

from edgecount import two_sample_test
from edgecount_schemas.jobs import TestJob
from tests.support.bodies import (
    WINE,
    as_json,
    detail,
    ended,
    job_when,
    numbers,
    result_of,
    samples,
    simulation,
    slow_test,
    start,
)
from tests.support.deployment import Deployment, eventually

POOLED = np.random.default_rng(1).normal(size=(24, 2))
RECORDS = [
    {"size": size, "kind": "ab"[i % 2], "ok": i % 3 == 0} for i, (size, _) in enumerate(POOLED)
]


@pytest.mark.parametrize(
    "body",
    [
        WINE,
        WINE | {"graph": {"kind": "mst", "k": 5}, "scale": "none", "statistic": "generalized"},
        WINE | {"metric": "cosine", "calibration": "asymptotic", "explain": False},
        {"x": [1] * 5, "y": [2] * 5},
        {"x": [[1, 1]] * 5, "y": [[1, 1]] * 6},
        {"distances": cdist(POOLED, POOLED).tolist(), "n1": 10},
        {"data": RECORDS, "group_column": "kind"},
        {"x": RECORDS[:12], "y": [*RECORDS[12:], {"size": None, "kind": "c", "ok": None}]},
    ],
)
def test_the_service_answers_as_the_library_does(service, body):
    expected = as_json(two_sample_test(**body))
    assert numbers(result_of(service.client, body)) == numbers(expected)


def test_an_unfinished_post_says_where_to_read_the_job(service):
    reply = service.client.post("/v1/tests?wait=0", json=samples(2))
    assert (reply.status_code, reply.headers["retry-after"]) == (202, "1")
    assert TestJob.model_validate_json(reply.content).result is None
    job = TestJob.model_validate_json(
        service.client.get(reply.headers["location"], params={"wait": 60}).content
    )
    assert (job.id, job.status, job.progress) == (reply.json()["id"], "succeeded", 1)
    assert job.expires_at - job.created_at >= timedelta(days=1)
    assert "test job" in detail(service.client.get(f"/v1/power/{job.id}"), 404)


def test_results_and_graphs_are_reused_by_content(service):
    body = samples(3, graph={"kind": "knn", "k": 4})
    first = result_of(service.client, body)
    assert first["cached"] == {"graph": False, "result": False}
    for same in (body, dict(reversed(body.items())) | {"seed": 0}):
        again = result_of(service.client, same)
        assert (again["cached"]["result"], numbers(again)) == (True, numbers(first))
    for option in ({"statistic": "weighted"}, {"alpha": 0.1}, {"calibration": "asymptotic"}):
        assert result_of(service.client, body | option)["cached"] == {
            "graph": True,
            "result": False,
        }
    for option in ({"metric": "manhattan"}, {"scale": "rank"}, {"x": body["x"][1:]}):
        assert not any(result_of(service.client, body | option)["cached"].values())
    assert not result_of(service.client, body | {"x": body["y"], "y": body["x"]})["cached"][
        "result"
    ]


def test_a_large_graph_is_there_for_the_very_next_request(service):
    body = samples(11, rows=5000, graph={"k": 30}, explain=False)
    result_of(service.client, body)
    assert result_of(service.client, body | {"alpha": 0.1})["cached"]["graph"]


def test_identical_concurrent_requests_compute_once(service):
    body = samples(4, rows=1500)
    with ThreadPoolExecutor(8) as pool:
        results = list(pool.map(lambda _: result_of(service.client, body), range(8)))
    assert sorted(result["cached"]["result"] for result in results) == [False] + [True] * 7
    assert all(numbers(result) == numbers(results[0]) for result in results)


def test_a_retried_post_returns_the_same_job(service):
    def post(body):
        return service.client.post("/v1/tests", json=body, headers={"Idempotency-Key": "batch 5"})

    assert post(samples(5)).json()["id"] == post(samples(5)).json()["id"]
    assert "Idempotency-Key" in detail(post(samples(5, alpha=0.1)), 422)


def test_a_cancelled_test_stops_computing(service):
    job_id = start(service.client, "/v1/tests", slow_test(6))
    job_when(service.client, job_id, lambda job: job["progress"] > 0)
    assert service.client.post(f"/v1/jobs/{job_id}/cancel").json()["status"] == "cancelled"

    def cpu_seconds():
        return sum(sum(consumer.cpu_times()[:2]) for consumer in service.computing.consumers())

    def idle():
        before = cpu_seconds()
        time.sleep(0.3)
        return abs(cpu_seconds() - before) < 0.02

    eventually(idle, 10)
    assert ended(service.client, job_id)["result"] is None


def test_jobs_are_listed_in_pages_until_they_are_deleted(service):
    made = [service.client.post("/v1/tests", json=samples(7)).json()["id"] for _ in range(3)]
    first = service.client.get("/v1/jobs", params={"limit": 2}).json()
    second = service.client.get("/v1/jobs", params={"cursor": first["next_cursor"]}).json()
    assert [job["id"] for job in first["jobs"] + second["jobs"][:1]] == made[::-1]
    assert service.client.delete(f"/v1/jobs/{made[2]}").status_code == 204
    detail(service.client.get(f"/v1/tests/{made[2]}"), 404)
    assert service.client.get("/v1/jobs").json()["jobs"][0]["id"] == made[1]


def test_metrics_count_what_happens(service):
    names = [
        'edgecount_cache_hits_total{cache="result"}',
        'edgecount_jobs_ended_total{status="succeeded"}',
        'edgecount_request_duration_seconds_count{method="POST",route="/v1/tests",status="200"}',
    ]
    result_of(service.client, samples(8))
    before = [service.metric(name) for name in names]
    result_of(service.client, samples(8))
    assert [service.metric(name) for name in names] == [count + 1 for count in before]
    assert service.metric('edgecount_queue_depth{lane="quick"}') == 0


def test_the_log_links_a_request_to_its_job(service):
    reply = service.client.post("/v1/tests", json=samples(9), headers={"X-Request-Id": "mine-9"})
    assert reply.headers["x-request-id"] == "mine-9"
    line = eventually(
        lambda: next((x for x in service.server.lines() if x.get("request_id") == "mine-9"), None)
    )
    assert (line["job_id"], line["status"]) == (reply.json()["id"], 200)


def test_the_server_process_never_loads_numba(service):
    result_of(service.client, {"data": RECORDS, "group_column": "kind"})
    result_of(service.client, simulation(10), "/v1/simulations")

    def loads_numba(process):
        return any("llvmlite" in mapped.path for mapped in process.memory_maps())

    assert loads_numba(service.computing.consumers()[0])
    assert not loads_numba(psutil.Process(service.server.process.pid))


def test_a_second_server_on_the_same_folder_shares_the_jobs(embedded):
    with Deployment("embedded", embedded.folder, threads=1) as second:
        job_id = start(second.client, "/v1/tests", samples(65))
        assert ended(embedded.client, job_id)["status"] == "succeeded"
