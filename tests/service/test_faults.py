"""Real processes and a real Redis, killed in the middle of a job."""

import os
import signal
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from edgecount import Monitor, simulate, two_sample_test
from tests.support.batches import history, orders, records, start_monitor, table
from tests.support.bodies import (
    as_json,
    detail,
    ended,
    job_when,
    npy,
    numbers,
    result_of,
    samples,
    simulation,
    slow_test,
    start,
    upload,
)
from tests.support.deployment import Deployment, eventually, is_running
from tests.support.objects import KEY, SECRET

pytestmark = pytest.mark.xdist_group("faults")

CHUNKS, THREADS = 24, 2
PAST = history(20, rows=60)
SPEC = simulation(60, points=CHUNKS, replications=30)


@pytest.fixture(scope="module")
def deployment(request, mode, tmp_path_factory):
    settings = {"lease_seconds": 2, "drain_seconds": 2, "threads": THREADS, "log_level": "debug"}
    if mode == "distributed":
        blob_url = request.getfixturevalue("minio").url("faults")
        settings |= {"blob_url": blob_url, "piece_seconds": 0.02}
    with Deployment(mode, tmp_path_factory.mktemp("faults"), **settings) as deployment:
        yield deployment


@pytest.fixture
def victim(deployment):
    deployment.wait_until_ready()
    return deployment


@pytest.fixture(scope="module")
def undisturbed():
    return as_json(simulate(SPEC))


@pytest.fixture
def monitor(victim):
    path = start_monitor(victim.client, PAST)
    eventually(lambda: victim.client.get(path).json()["baseline"])
    return path


@pytest.fixture
def underway(victim):
    """A simulation that has finished some chunks. Deleting it also drops its cached result."""
    job_id = start(victim.client, "/v1/simulations", SPEC)
    job_when(victim.client, job_id, lambda job: job["result"])
    yield job_id
    victim.client.delete(f"/v1/jobs/{job_id}")


def logged(programs, message, job_id):
    lines = [line for program in programs for line in program.lines()]
    return [x for x in lines if (x["message"], x.get("job_id")) == (message, job_id)]


def pieces_started(deployment, job_id):
    return logged((deployment.server, *deployment.workers), "piece started", job_id)


def assert_resumes(deployment, job_id, undisturbed):
    deployment.wait_until_ready()
    job = ended(deployment.client, job_id, seconds=30)
    assert (job["status"], job["result"]) == ("succeeded", undisturbed)
    # Each chunk and the summary ran once, but for those that were running at the time.
    assert len(pieces_started(deployment, job_id)) <= CHUNKS + 1 + THREADS
    return job


def stop_and_leave_no_orphan(program, number):
    family = program.descendants()
    code = program.stop(number)
    eventually(lambda: not any(map(is_running, family)), 5)
    return code


def test_pool_children_killed(victim, underway, undisturbed):
    for consumer in victim.computing.consumers():
        consumer.kill()
    assert assert_resumes(victim, underway, undisturbed)["retries"] > 0


def test_the_whole_worker_or_embedded_server_killed(victim, monitor, underway, undisturbed):
    client, days = victim.client, [orders(day, 60) for day in range(12)]
    batches = [client.post(f"{monitor}/batches?wait=0", json={"y": records(day)}) for day in days]
    eventually(lambda: client.get(monitor).json()["last_batch"], step=0.005)
    stop_and_leave_no_orphan(victim.computing, signal.SIGKILL)
    victim.computing.start()
    assert assert_resumes(victim, underway, undisturbed)["retries"] > 0
    local = Monitor(PAST, batch_column="day")
    results = [ended(client, reply.json()["id"])["result"] for reply in batches]
    assert results == [as_json(local.check(table(day))) for day in days]


@pytest.mark.parametrize("mode", ["embedded"], indirect=True, scope="session")
def test_the_fork_server_killed(victim, underway, undisturbed):
    consumers = victim.computing.consumers()
    consumers[0].parent().kill()
    eventually(lambda: not any(map(is_running, consumers)), 5)
    assert_resumes(victim, underway, undisturbed)


def test_sigterm_finishes_short_pieces_and_hands_back_long_ones(victim, undisturbed):
    slow = start(victim.client, "/v1/tests", slow_test(61))
    job_id = start(victim.client, "/v1/simulations", SPEC)
    job_when(victim.client, job_id, lambda job: job["result"])
    assert stop_and_leave_no_orphan(victim.computing, signal.SIGTERM) == 0
    victim.computing.start()
    eventually(lambda: len(pieces_started(victim, slow)) == 2, 60)
    victim.wait_until_ready()
    assert victim.client.post(f"/v1/jobs/{slow}/cancel").json()["retries"] == 0
    assert assert_resumes(victim, job_id, undisturbed)["retries"] == 0
    assert len(pieces_started(victim, job_id)) == CHUNKS + 1
    victim.client.delete(f"/v1/jobs/{job_id}")


def test_a_job_that_keeps_killing_its_worker_fails_after_three_attempts(victim):
    job_id = start(victim.client, "/v1/tests", slow_test(62))
    for attempt in range(3):
        [started] = eventually(lambda at=attempt: pieces_started(victim, job_id)[at:])
        os.kill(started["pid"], signal.SIGKILL)
    job = ended(victim.client, job_id)
    assert (job["error"]["code"], job["retries"]) == ("worker_lost", 2)
    assert "3 attempts" in job["error"]["message"]
    result_of(victim.client, simulation(62), "/v1/simulations")


only_distributed = pytest.mark.parametrize("mode", ["distributed"], indirect=True, scope="session")


@only_distributed
def test_the_api_killed(victim, underway, undisturbed):
    stop_and_leave_no_orphan(victim.server, signal.SIGKILL)
    victim.server.start()
    assert assert_resumes(victim, underway, undisturbed)["retries"] == 0


@only_distributed
def test_redis_killed_for_longer_than_a_lease(victim, underway, undisturbed):
    client = victim.client
    with ThreadPoolExecutor(1) as pool:
        waiting = pool.submit(client.post, "/v1/tests?wait=3", json=slow_test(63))
        eventually(lambda: client.get("/v1/jobs").json()["jobs"][0]["kind"] == "test")
        victim.redis.stop()
        for reply in (client.post("/v1/tests", json=samples(63)), client.get("/readyz")):
            assert "Redis" in detail(reply, 503)
            assert reply.headers["retry-after"] and reply.elapsed.total_seconds() < 2
        assert client.get("/healthz").is_success and victim.metric("edgecount_store_up") == 0
        accepted = waiting.result()
    victim.redis.start()
    assert accepted.status_code == 202
    assert client.post(f"/v1/jobs/{accepted.json()['id']}/cancel").json()["status"] == "cancelled"
    assert assert_resumes(victim, underway, undisturbed)["retries"] == 0
    result_of(client, samples(63))


@only_distributed
def test_a_frozen_redis_is_a_503(victim):
    victim.redis.process.send_signal(signal.SIGSTOP)
    try:
        reply = victim.client.post("/v1/tests", json=samples(64))
    finally:
        victim.redis.process.send_signal(signal.SIGCONT)
    assert "Redis" in detail(reply, 503) and reply.elapsed.total_seconds() < 4
    result_of(victim.client, samples(64))


@only_distributed
def test_the_object_store_killed(victim, minio):
    client, rows = victim.client, np.random.default_rng(66).normal(size=(2, 40, 2))
    x, y = (upload(client, npy(one))["id"] for one in rows)
    minio.stop()
    try:
        eventually(lambda: "object store" in client.get("/readyz").text)
        again = client.post("/v1/datasets", files={"file": npy(rows[0])})
        assert all("object store" in detail(one, 503) for one in (client.get("/readyz"), again))
        job_id = start(client, "/v1/tests", {"x_dataset": x, "y_dataset": y})
        result_of(client, samples(66))
    finally:
        minio.start()
    assert numbers(ended(client, job_id)["result"]) == numbers(as_json(two_sample_test(*rows)))
    assert [client.delete(f"/v1/datasets/{one}").status_code for one in (x, y)] == [204, 204]
    paths = "".join(one["path"] for one in minio.client.list("faults").collect())
    assert x not in paths and y not in paths
    logs = victim.server.log.read_text() + victim.computing.log.read_text()
    assert KEY not in logs and SECRET not in logs


@only_distributed
def test_the_first_of_two_workers_on_one_test_killed(victim):
    victim.add_worker()
    victim.wait_until_ready()
    client, workers = victim.client, list(victim.workers)
    rows = np.random.default_rng(67).normal(size=(2, 10_000, 2))
    x, y = (upload(client, npy(one))["id"] for one in rows)
    options = {"statistic": "max", "permutations": 100_000}
    job_id = start(client, "/v1/tests", {"x_dataset": x, "y_dataset": y, **options})

    def done(*some):
        return logged(some, "shared piece done", job_id)

    first = eventually(lambda: next(filter(done, workers), None), step=0.01)
    os.kill(pid := done(first)[0]["pid"], signal.SIGSTOP)  # So the job cannot end too soon.
    victim.workers.remove(first)
    try:
        eventually(lambda: done(victim.computing))
        job_when(client, job_id, lambda job: job["progress"] > 0.7)
    finally:
        first.stop()
        os.kill(pid, signal.SIGKILL)
    job = ended(client, job_id)
    assert numbers(job["result"]) == numbers(as_json(two_sample_test(*rows, **options)))
    # Each worker loaded the rows once, and at most the piece in hand was done twice.
    assert [len(logged([one], "piece started", job_id)) for one in workers] == [1, 1]
    pieces = [(line["loop"], line["first_item"]) for line in done(*workers)]
    assert job["retries"] == 1 and 5 < len(set(pieces)) >= len(pieces) - 1
