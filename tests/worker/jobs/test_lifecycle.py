import math
from concurrent.futures import ThreadPoolExecutor

import msgspec
import pytest

from edgecount.base.errors import InvalidInput
from edgecount.tables.convert import as_table
from edgecount_worker.errors import NotFound, QueueFull, StoreFull, StoreUnavailable
from edgecount_worker.jobs.indexes import (
    LEASED,
    open_index,
    owned_index,
    record_of,
    waiting_index,
)
from edgecount_worker.jobs.listing import JobFilter, page_of_jobs
from edgecount_worker.jobs.manager import StoredInputs, Submission
from edgecount_worker.jobs.state import Claim
from edgecount_worker.runtime.sweeper import Sweeper
from edgecount_worker.stores.quota import KEPT

DAY = 86_400


def submit(backend, content="c", chunks=0, key=None, blob=b"rows", owner="ann"):
    submission = Submission(
        "test", content, "quick", StoredInputs(msgspec.Raw(b"{}")), [blob], chunks
    )
    return backend.jobs.submit(owner, submission, key).job.id


def claim(backend, job_id):
    job = backend.leases.claim(job_id)
    return job and Claim(job_id, job.attempts)


def state(backend, job_id):
    return backend.jobs.find("ann", job_id).job


def assert_nothing_is_left(backend, job_id):
    store = backend.store
    for index in (KEPT, LEASED, open_index("quick"), waiting_index("quick"), owned_index("ann")):
        assert (store.members(index, below=math.inf, limit=9), store.total(index)) == ([], 0)
    assert store.read(record_of(job_id), ["state", "inputs", "result"]) == [None] * 3
    assert store.read_blob(record_of(job_id)) is None


def test_a_job_runs_once_and_its_samples_go_when_it_ends(backend):
    job_id = submit(backend)
    assert (state(backend, job_id).status, backend.broker.backlog("quick")) == ("queued", 1)
    with ThreadPoolExecutor(8) as pool:
        [held] = filter(None, pool.map(lambda _: claim(backend, job_id), range(8)))
    assert backend.leases.renew(held, 0.25)
    summary = state(backend, job_id).summary(state(backend, job_id).started_at + 10)
    assert (summary.status, summary.progress, summary.seconds_left) == ("running", 0.25, 30)
    assert backend.leases.succeed(held, b"42")
    assert backend.jobs.find("ann", job_id).result == b"42"
    assert backend.store.read_blob(record_of(job_id)) is None
    assert claim(backend, job_id) is None


def test_a_worker_that_lost_its_lease_cannot_write(backend):
    job_id = submit(backend)
    slow = claim(backend, job_id)
    backend.skip(11)
    Sweeper(backend).sweep()
    fresh = claim(backend, job_id)
    assert not backend.leases.renew(slow, 0.5)
    assert not backend.leases.succeed(slow, b"1")
    assert backend.leases.succeed(fresh, b"2")
    assert backend.jobs.find("ann", job_id).result == b"2"
    assert state(backend, job_id).retries == backend.store.total("retries") == 1


def test_a_renewed_lease_does_not_expire(backend):
    held = claim(backend, submit(backend))
    for _ in range(4):
        backend.skip(6)
        Sweeper(backend).sweep()
        assert backend.leases.renew(held, 0)


def test_three_lost_workers_fail_a_job_and_drained_ones_do_not_count(backend):
    job_id = submit(backend)
    for lost in (False, True, False, False, True):
        backend.leases.release(claim(backend, job_id), lost=lost)
        assert state(backend, job_id).status == "queued"
    backend.leases.release(claim(backend, job_id), lost=True)
    assert state(backend, job_id).failure.code == "worker_lost"


def test_leases_get_a_period_of_grace_after_an_outage(backend, monkeypatch):
    def down():
        raise StoreUnavailable

    held, sweeper = claim(backend, submit(backend)), Sweeper(backend)
    with monkeypatch.context() as patch, pytest.raises(StoreUnavailable):
        patch.setattr(backend.store, "ping", down)
        sweeper.sweep()
    backend.skip(60)
    sweeper.sweep()
    assert backend.leases.renew(held, 0)


def test_a_lost_message_is_sent_again_and_no_other_is(backend):
    submit(backend, "a"), submit(backend, "b")
    backend.lose_messages()
    for _ in range(3):
        backend.skip(2)
        Sweeper(backend).sweep()
        assert backend.broker.backlog("quick") == 2


def test_chunks_fan_out_and_the_final_piece_waits_for_all(backend):
    job_id = submit(backend, chunks=3)
    held = [claim(backend, job_id) for _ in range(3)]
    assert backend.broker.backlog("quick") == 3
    backend.leases.finish_chunk(held[2], 2, b"c")
    assert not backend.leases.finish_chunk(held[0], 1, b"another piece")
    backend.leases.finish_chunk(held[0], 0, b"a")
    assert claim(backend, job_id) is None
    backend.leases.release(held[1], lost=True)
    backend.leases.finish_chunk(claim(backend, job_id), 1, b"b")
    assert backend.jobs.finished_chunks(state(backend, job_id)) == {0: b"a", 1: b"b", 2: b"c"}
    final = backend.leases.claim(job_id)
    assert final.leases[final.attempts].piece == 3


def test_cancelling_stops_workers_and_keeps_finished_chunks(backend):
    job_id = submit(backend, chunks=3)
    first, second = claim(backend, job_id), claim(backend, job_id)
    backend.leases.finish_chunk(first, 0, b"a")
    with pytest.raises(NotFound):
        backend.jobs.cancel("bob", job_id)
    assert backend.leases.renew(second, 0)
    assert backend.jobs.cancel("ann", job_id).job.status == "cancelled"
    assert not backend.leases.renew(second, 0)
    assert claim(backend, job_id) is None
    assert backend.jobs.finished_chunks(state(backend, job_id)) == {0: b"a"}


def test_of_identical_jobs_only_the_first_runs_until_it_ends(backend):
    first, second, foreign = submit(backend), submit(backend), submit(backend, owner="bob")
    assert claim(backend, second) is None
    assert claim(backend, first) and claim(backend, foreign)
    assert claim(backend, second) is None
    backend.lose_messages()
    backend.jobs.cancel("ann", first)
    assert backend.broker.backlog("quick") == 1
    assert claim(backend, second)


def test_an_idempotency_key_names_one_job(backend):
    with ThreadPoolExecutor(8) as pool:
        [job_id] = set(pool.map(lambda _: submit(backend, key="k"), range(8)))
    with pytest.raises(InvalidInput, match="different request"):
        submit(backend, "other", key="k")
    assert submit(backend, key="k", owner="bob") != job_id
    backend.jobs.erase("ann", job_id)
    assert submit(backend, "other", key="k") != job_id


def test_erasing_leaves_nothing(backend):
    job_id = submit(backend, chunks=2)
    claim(backend, job_id)
    backend.jobs.erase("ann", job_id)
    assert_nothing_is_left(backend, job_id)


def test_an_unfinished_job_fails_at_expiry_and_is_erased_a_period_later(backend):
    job_id = submit(backend)
    backend.skip(DAY + 1)
    Sweeper(backend).sweep()
    assert state(backend, job_id).failure.code == "expired"
    backend.skip(DAY + 1)
    with pytest.raises(NotFound):
        state(backend, job_id)
    Sweeper(backend).sweep()
    assert_nothing_is_left(backend, job_id)


def test_data_sets_and_blobs_left_by_a_crash_expire(backend):
    dataset_id = msgspec.json.decode(backend.datasets.add("ann", as_table([1, 2], "x")))["id"]
    record = backend.datasets.find("ann", dataset_id).record
    backend.quota.write_blob(record_of("orphan"), [b"rows"])
    backend.skip(30 * DAY + 1)
    with pytest.raises(NotFound):
        backend.datasets.find("ann", dataset_id)
    Sweeper(backend).sweep()
    assert backend.store.read_blob(record) is None
    assert_nothing_is_left(backend, "orphan")


def test_a_full_queue_refuses_new_jobs_but_not_a_retry(make_backend):
    backend = make_backend(max_queue_depth=2)
    first, _ = submit(backend, "a", key="k"), submit(backend, "b")
    with pytest.raises(QueueFull):
        submit(backend, "c")
    assert submit(backend, "a", key="k") == first
    backend.jobs.cancel("ann", first)
    submit(backend, "c")


def test_a_full_store_refuses_new_work_until_some_is_erased(make_backend):
    backend = make_backend(max_store_bytes=100_000)
    first = submit(backend, "a", blob=bytes(60_000))
    with pytest.raises(StoreFull):
        submit(backend, "b", blob=bytes(60_000))
    backend.jobs.erase("ann", first)
    submit(backend, "b", blob=bytes(60_000))


@pytest.mark.parametrize("mode", ["distributed"], indirect=True, scope="session")
def test_a_full_redis_gives_up_its_cache_and_keeps_its_jobs(make_backend, redis_client):
    backend = make_backend()
    redis_client.config_set("maxmemory", redis_client.info("memory")["used_memory"] + 12_000_000)
    backend.cache_of("ann").put("graph", bytes(3_000_000))
    assert backend.cache_of("ann").get("graph")
    accepted = []
    with pytest.raises(StoreFull):
        for number in range(40):
            accepted.append(submit(backend, str(number), blob=bytes(500_000)))
    assert backend.cache_of("ann").get("graph") is None
    assert all(backend.store.read_blob(record_of(job_id)) for job_id in accepted)
    assert backend.leases.succeed(claim(backend, accepted[0]), b"1")


def test_pages_hold_each_job_once_newest_first(backend):
    made = [submit(backend, str(number)) for number in range(7)]
    submit(backend, owner="bob")
    listed, cursor = [], None
    for _ in range(3):
        jobs, cursor = page_of_jobs(backend.store, "ann", cursor, 3, JobFilter())
        listed += [job.id for job in jobs]
    assert (listed, cursor) == (made[::-1], None)
