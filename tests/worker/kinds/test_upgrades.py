"""Jobs that were accepted before an upgrade changed costs, options or the code's version."""

import json

import msgspec
import pytest

from edgecount import simulate
from edgecount.base.errors import InvalidInput
from edgecount.power import chunks
from edgecount.tables.convert import as_table
from edgecount.work import Work
from edgecount_service.intake.submission import submit_body
from edgecount_worker.jobs.indexes import record_of
from edgecount_worker.kinds import KINDS
from edgecount_worker.runtime import workers
from edgecount_worker.runtime.runner import PieceRunner
from edgecount_worker.stores import cache
from edgecount_worker.stores.base import Batch, Entry
from edgecount_worker.stores.quota import CACHED, OLD_CACHE
from tests.support.bodies import as_json, samples, simulation

SPEC = simulation(70, points=2, replications=6)


def post(backend, body, key=None, kind=KINDS["test"], **layout):
    return submit_body(backend, "ann", kind, json.dumps(body, **layout).encode(), key)[0].job


def work(backend, job, pieces=100):
    while pieces and (claimed := backend.leases.claim(job.id)):
        PieceRunner(backend, claimed, Work()).run()
        pieces -= 1
    return backend.jobs.find("ann", job.id)


def strip_inputs(backend, job, *names):
    """To what version 0.1.0 stored."""
    inputs = json.loads(msgspec.json.encode(backend.jobs.inputs(job.id)))
    text = msgspec.json.encode({name: inputs[name] for name in inputs if name not in names})
    backend.store.commit(Batch(put={(record_of(job.id), "inputs"): text}))


@pytest.mark.parametrize(
    ("plan_is_stored", "before", "after", "starts_over"),
    [
        (True, 1e-9, 1, False),
        (True, 1, 1e-9, False),
        (False, 1, 1e-9, False),
        (False, 1e-9, 1e-9, False),
        (False, 1e-9, 1, True),
    ],
)
def test_a_half_finished_simulation_outlasts_a_change_of_costs(
    backend, monkeypatch, plan_is_stored, before, after, starts_over
):
    monkeypatch.setattr(chunks, "CHUNK_SECONDS", before)
    job = post(backend, SPEC, kind=KINDS["simulation"])
    work(backend, job, pieces=1)
    if not plan_is_stored:
        strip_inputs(backend, job, "plan")
    monkeypatch.setattr(chunks, "CHUNK_SECONDS", after)
    ended, result = work(backend, job)
    assert json.loads(result) == as_json(simulate(SPEC))
    assert ended.attempts == ended.chunks + 1 + 2 * starts_over


@pytest.mark.parametrize("released", [False, True])
def test_a_retry_finds_its_job_after_an_option_is_added(backend, released):
    class Later(KINDS["test"].request):
        novelty: int = 1

    later, body = type(KINDS["test"])(**vars(KINDS["test"]) | {"request": Later}), samples(70)
    computed = work(backend, post(backend, body, "first")).job
    cached = post(backend, body, "second")
    if released:
        strip_inputs(backend, computed, "body", "contents")
        [state] = backend.store.read(record := record_of(cached.id), ["state"])
        backend.store.commit(Batch(erase=[record], put={(record, "state"): state}))
    for key, job in (("first", computed), ("second", cached)):
        for layout in ({}, {"indent": 1}):
            assert post(backend, body, key, later, **layout).id == job.id
        for change in ({"novelty": 2}, {"alpha": 0.1}, {"x": body["y"]}, {"labels": {"a": ""}}):
            with pytest.raises(InvalidInput, match="different request"):
                post(backend, body | change, key, later)


def test_a_retry_finds_its_job_after_its_data_set_is_deleted(backend):
    def stored(rows):
        return json.loads(backend.datasets.add("ann", as_table(rows, "x")))["id"]

    body = {"x_dataset": stored([1, 2, 3]), "y": [4, 5, 6]}
    job = post(backend, body, "key")
    backend.datasets.erase("ann", body["x_dataset"])
    again = body | {"x_dataset": stored([1, 2, 3])}
    for same in (body, body | {"seed": 0}, again):
        assert post(backend, same, "key").id == job.id
    for other in (body | {"y": [4, 5, 7]}, body | {"x_dataset": stored([1, 2, 4])}):
        with pytest.raises(InvalidInput, match="different request"):
            post(backend, other, "key")


def test_deleting_a_job_erases_what_any_version_has_cached(backend, monkeypatch):
    job = work(backend, post(backend, samples(71, statistic="hotelling"))).job
    [name] = backend.store.members(CACHED, limit=9)
    backend.store.write_blob("cache-old", [b"result"])
    backend.store.commit(Batch(index=[Entry(OLD_CACHE, "cache-old", backend.store.now() + 99, 6)]))
    monkeypatch.setattr(cache, "code_version", lambda: "newer")
    backend.jobs.erase("ann", job.id)
    assert [backend.store.read_blob(blob) for blob in (name, "cache-old")] == [None, None]


def test_workers_of_another_version_are_reported(backend):
    def add(name):
        backend.store.commit(Batch(index=[Entry(workers.WORKERS, name, backend.store.now() + 99)]))
        return workers.version_risks(backend.store)

    assert add(workers.new_worker_name()) == []
    assert "1 of the workers run another version" in add("host/id")[0]
