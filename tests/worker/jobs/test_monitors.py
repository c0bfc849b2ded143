"""A monitor's life in both stores, with workers that stop at the worst moments."""

import json

import pytest

from edgecount.work import Work
from edgecount_schemas.datasets import DatasetOptions
from edgecount_schemas.monitors import MonitorRequest
from edgecount_service.intake.submission import submit_body
from edgecount_worker.errors import Conflict, NotFound, StoreFull
from edgecount_worker.jobs.indexes import series_index
from edgecount_worker.kinds.monitor import BATCH
from edgecount_worker.runtime.runner import PieceRunner
from edgecount_worker.runtime.sweeper import Sweeper
from edgecount_worker.stores.quota import KEPT, held_index
from tests.support.batches import history, orders, records


def make(backend, **keeping):
    reply = backend.datasets.add("ann", history(20, rows=40), DatasetOptions(**keeping))
    request = MonitorRequest(dataset=json.loads(reply)["id"], batch_column="day")
    return request.dataset, backend.monitor_manager.create("ann", request, None).id


def send(backend, monitor, number, scale=1):
    body = json.dumps({"y": records(orders(number, 40) * [1, 1, 1, scale])}).encode()
    return submit_body(backend, "ann", BATCH, body, None, monitor)[0].job.id


def claim(backend):
    return backend.leases.claim_next("long", "ann") or backend.leases.claim_next("quick", "ann")


def drain(backend):
    while job := claim(backend):
        PieceRunner(backend, job, Work()).run()


def logged(backend, monitor):
    return [one.job for one in backend.monitors.log(backend.monitors.find("ann", monitor).monitor)][
        ::-1
    ]


def test_a_worker_that_was_given_up_cannot_enter_its_batch_again(backend):
    _, monitor = make(backend)
    drain(backend)
    jobs = [send(backend, monitor, number) for number in range(3)]
    lost = claim(backend)
    assert lost.id == jobs[0] and claim(backend) is None
    backend.skip(60)
    backend.leases.release_expired(lost.id)
    again = claim(backend)
    PieceRunner(backend, lost, Work()).run()
    assert logged(backend, monitor) == []
    PieceRunner(backend, again, Work()).run()
    backend.jobs.cancel("ann", jobs[1])
    drain(backend)
    assert logged(backend, monitor) == [jobs[0], jobs[2]]


def test_a_batch_prepares_the_monitor_if_its_own_job_was_cancelled(backend):
    _, monitor = make(backend)
    backend.jobs.cancel("ann", backend.store.members(series_index(monitor), limit=1)[0])
    assert (
        backend.monitor_manager.status(backend.monitors.find("ann", monitor).monitor)[0] == "failed"
    )
    job = send(backend, monitor, 1)
    drain(backend)
    assert logged(backend, monitor) == [job]


def test_a_normal_that_is_accepted_while_a_batch_is_judged_counts_for_it(backend):
    _, monitor = make(backend)
    send(backend, monitor, 1, scale=2)
    drain(backend)
    job, calls = send(backend, monitor, 2, scale=2), []

    def accept_once(_):
        calls.append(calls or backend.monitors.accept("ann", monitor))

    PieceRunner(backend, claim(backend), Work(progress=accept_once)).run()
    assert backend.jobs.find("ann", job).job.verdict == "no_alarm"


def test_its_data_set_outlives_its_lifetime_until_the_monitor_is_erased(backend):
    dataset, monitor = make(backend, ttl_seconds=5)
    drain(backend)
    backend.skip(1e8)
    Sweeper(backend).sweep()
    with pytest.raises(Conflict, match=f"monitor {monitor} needs this data set"):
        backend.datasets.erase("ann", dataset)
    assert (
        backend.monitor_manager.status(backend.monitors.find("ann", monitor).monitor)[0] == "ready"
    )
    backend.monitor_manager.erase("ann", monitor)
    backend.skip(6)
    with pytest.raises(NotFound):
        backend.datasets.find("ann", dataset)


@pytest.mark.parametrize("server_dies", [False, True])
def test_it_is_counted_in_the_quota_and_erased_whole(backend, server_dies):
    dataset, monitor = make(backend)
    size = backend.datasets.find("ann", dataset).size
    jobs = [send(backend, monitor, 1)]
    drain(backend)
    jobs.append(send(backend, monitor, 2))
    stored = backend.monitors.find("ann", monitor).monitor
    blob = len(backend.store.read_blob(stored.reference))
    assert backend.store.total(held_index("ann")) > size + blob + stored.size
    if server_dies:
        backend.monitors.remove("ann", monitor)
        Sweeper(backend).sweep()
    else:
        backend.monitor_manager.erase("ann", monitor)
    assert backend.store.totals([KEPT, held_index("ann")]) == [size, size]
    assert backend.store.read_blob(stored.reference) is None and backend.monitors.log(stored) == []
    assert [backend.repository.read(job) for job in jobs] == [None, None]


def test_one_that_does_not_fit_is_refused_and_leaves_nothing(make_backend):
    backend = make_backend(max_store_bytes=60_000)
    with pytest.raises(StoreFull):
        make(backend)
    assert backend.monitors.newest("ann", None, 10) == []
