"""Real processes and a real Redis, killed in the middle of a job."""

import os
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest

from edgecount import Monitor, simulate
from tests.support.batches import history, orders, records, start_monitor, table
from tests.support.bodies import (
    as_json,
    detail,
    ended,
    job_when,
    result_of,
    samples,
    simulation,
    slow_test,
    start,
)
from tests.support.deployment import Deployment, eventually, is_running

pytestmark = pytest.mark.xdist_group("faults")

CHUNKS, THREADS = 24, 2
SPEC = simulation(60, points=CHUNKS, replications=30)


@pytest.fixture(scope="module")
def deployment(mode, tmp_path_factory):
    settings = {"lease_seconds": 2, "drain_seconds": 2, "threads": THREADS, "log_level": "debug"}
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
def underway(victim):
    """A simulation that has finished some chunks. Deleting it also drops its cached result."""
    job_id = start(victim.client, "/v1/simulations", SPEC)
    job_when(victim.client, job_id, lambda job: job["result"])
    yield job_id
    victim.client.delete(f"/v1/jobs/{job_id}")


def pieces_started(deployment, job_id):
    lines = [
        line for program in (deployment.server, *deployment.workers) for line in program.lines()
    ]
    return [x for x in lines if (x["message"], x.get("job_id")) == ("piece started", job_id)]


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


def test_the_whole_worker_or_embedded_server_killed(victim, underway, undisturbed):
    stop_and_leave_no_orphan(victim.computing, signal.SIGKILL)
    victim.computing.start()
    assert assert_resumes(victim, underway, undisturbed)["retries"] > 0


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


def test_a_second_server_on_the_same_folder_shares_the_jobs(embedded):
    with Deployment("embedded", embedded.folder, threads=1) as second:
        job_id = start(second.client, "/v1/tests", samples(65))
        assert ended(embedded.client, job_id)["status"] == "succeeded"


def test_a_monitor_takes_each_batch_once_across_kills(victim):
    client, past = victim.client, history(20, rows=60)
    path, days = start_monitor(client, past), [orders(day, 60) for day in range(12)]
    jobs = [client.post(f"{path}/batches?wait=0", json={"y": records(day)}).json() for day in days]
    eventually(lambda: client.get(path).json()["last_batch"], step=0.005)
    victim.computing.stop()
    victim.computing.start()
    victim.wait_until_ready()
    local = Monitor(past, batch_column="day")
    results = [ended(client, job["id"])["result"] for job in jobs]
    assert results == [as_json(local.check(table(day))) for day in days]
