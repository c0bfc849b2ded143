"""Redis as it is really set up: URLs, permissions, clusters, slow links and replicas."""

import os
import signal
import time

import pytest
from redis import Redis as RedisClient

from edgecount.base.errors import InvalidInput
from edgecount_worker.backend import Backend
from edgecount_worker.errors import StoreRefuses, StoreUnavailable
from edgecount_worker.runtime.sweeper import Sweeper
from edgecount_worker.settings import Settings, read_settings
from edgecount_worker.stores import redis_link
from edgecount_worker.stores.base import Batch
from edgecount_worker.stores.redis import RedisStore
from tests.support.deployment import Redis, eventually, free_port
from tests.support.network import RedisPair, Relay
from tests.worker.jobs.test_lifecycle import submit

QUEUE = "edgecount:1:queue:quick"


@pytest.fixture
def as_user(redis_server, redis_client):
    def backend(rules, password="p;w@x", tail=""):
        redis_client.execute_command("ACL SETUSER u reset on", ">p;w@x", *rules.split())
        url = f"redis://u:{password}@127.0.0.1:{redis_server.port}{tail}"
        return Backend(Settings(redis_url=url))

    return backend


@pytest.mark.parametrize(
    ("tail", "database"), [("", 0), ("/2", 2), ("?db=3", 3), ("/1?socket_timeout=10", 1)]
)
def test_the_store_and_the_queue_read_a_url_alike(
    as_user, redis_server, monkeypatch, tail, database
):
    for name in ("CELERY_BROKER_URL", "CELERY_BROKER_WRITE_URL", "CELERY_RESULT_BACKEND"):
        monkeypatch.setenv(name, f"redis://127.0.0.1:{redis_server.port}/9")
    backend = as_user("+@all -@dangerous ~edgecount:* ~_kombu.* &edgecount:*", tail=tail)
    backend.check()
    job_id = submit(backend)
    Sweeper(backend).sweep()
    client = RedisClient("127.0.0.1", redis_server.port, database)
    assert (client.llen(QUEUE), client.exists(f"edgecount:1:job-{job_id}")) == (1, 1)
    assert list(client.info("keyspace")) == [f"db{database}"]
    assert ["INFO" in risk for risk in backend.store.risks()] == [True]


@pytest.mark.parametrize(
    "url",
    [
        "redis://:secret/more@127.0.0.1",
        "redis://:1234/secret@127.0.0.1",
        "redis://:1?secret@127.0.0.1",
        "redis://:#secret@127.0.0.1",
        "redis://:[secret]@127.0.0.1",
        "redis://:secret@127.0.0.1/one",
        "redis://:secret@127.0.0.1?decode_responses=1",
        "redis://:secret@127.0.0.1?socket_timeout=secret",
        "redis://:secret@127.0.0.1?ssl_cert_reqs=none",
    ],
)
def test_a_url_that_would_be_misread_is_refused_and_not_quoted(url):
    with pytest.raises(InvalidInput, match="EDGECOUNT_REDIS_URL") as refusal:
        read_settings(redis_url=url)
    assert "secret" not in str(refusal.value)


@pytest.mark.parametrize(
    ("rules", "keywords", "cause"),
    [
        ("+@all ~*", {"password": "wrong"}, "password"),
        ("+@all ~*", {"tail": "/99"}, "no database"),
        ("+@all -@scripting ~*", {}, "denies"),
        ("+@all -@list ~*", {}, "denies"),
        ("+@all -@sortedset ~*", {}, "denies"),
        ("+@all ~edgecount:*", {}, "denies"),
    ],
)
def test_what_cannot_work_is_refused_at_start(as_user, rules, keywords, cause):
    with pytest.raises(StoreRefuses, match=cause):
        as_user(rules, **keywords).check()


def test_a_cluster_is_refused_at_start_and_takes_no_job(require, tmp_path):
    require("redis-server")
    cluster = Redis(tmp_path, "--cluster-enabled", "yes", "--cluster-port", str(free_port()))
    try:
        RedisClient.from_url(cluster.url).execute_command("CLUSTER", "ADDSLOTSRANGE", 0, 16383)
        backend = Backend(Settings(redis_url=cluster.url))
        for step in (backend.check, lambda: submit(backend)):
            with pytest.raises(StoreRefuses, match="Cluster"):
                step()
    finally:
        cluster.stop()


def test_a_large_write_gets_time_in_proportion_to_its_bytes(redis_server, monkeypatch):
    monkeypatch.setitem(redis_link.DEFAULTS, "socket_timeout", 0.4)
    relay, data = Relay(redis_server.port, 1_250_000), os.urandom(1 << 20)
    RedisStore(f"redis://127.0.0.1:{relay.port}").write_blob("slow", [data])
    relay.close()
    assert RedisStore(redis_server.url).read_blob("slow") == data


def test_a_correction_of_this_machines_clock_does_not_move_the_stores(redis_server, monkeypatch):
    store, true_time = RedisStore(redis_server.url), time.time
    store.ping()
    monkeypatch.setattr(time, "time", lambda: true_time() - 30)
    assert store.now() == pytest.approx(true_time(), abs=5)


def test_rows_are_erased_when_redis_stalls_while_they_are_written(
    redis_server, redis_client, monkeypatch
):
    monkeypatch.setitem(redis_link.DEFAULTS, "socket_timeout", 0.3)
    backend = Backend(Settings(redis_url=redis_server.url))
    write = backend.store.write_blob

    def stall(name, parts):
        write(name, parts)
        redis_server.process.send_signal(signal.SIGSTOP)
        try:
            write(name, parts)
        finally:
            redis_server.process.send_signal(signal.SIGCONT)

    backend.store.write_blob = stall
    with pytest.raises(StoreUnavailable):
        submit(backend)
    assert redis_client.keys("*blob*")
    eventually(lambda: Sweeper(backend).sweep() or not redis_client.keys("*blob*"), 10, 0.2)


def test_a_job_that_the_promoted_replica_lacks_is_not_accepted(require, tmp_path):
    require("redis-server")
    with RedisPair(tmp_path) as pair:
        backend = Backend(Settings(redis_url=pair.url))
        backend.store.ping()
        record = f"edgecount:1:job-{submit(backend)}"
        replica = RedisClient.from_url(pair.replica.url)
        assert replica.exists(record)
        replica.replicaof("NO", "ONE")
        with pytest.raises(StoreUnavailable, match="replica"):
            submit(backend, "other")
        backend.store.commit(Batch(put={("late", "state"): b""}))
        backend.store.write_blob("late", [b"rows"])
        pair.fail_over(kill=False)
        backend.store.confirm(record.removeprefix("edgecount:1:"))
        with pytest.raises(StoreUnavailable, match="failover"):
            backend.store.confirm("late")
        with pytest.raises(StoreUnavailable, match="samples"):
            backend.store.commit(Batch(blobs=["late"]))
        with pytest.raises(StoreUnavailable, match="read-only"):
            RedisStore(pair.replica.url).ping()
