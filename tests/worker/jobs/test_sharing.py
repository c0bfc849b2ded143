"""Several keys on one store, and stores with parts missing."""

import itertools

import pytest

from edgecount_worker.errors import QueueFull, ShareFull
from edgecount_worker.jobs import listing
from edgecount_worker.jobs.indexes import open_index, record_of
from edgecount_worker.jobs.listing import JobFilter, page_of_jobs
from edgecount_worker.jobs.state import Claim
from edgecount_worker.runtime.sweeper import Sweeper
from edgecount_worker.settings import owner_of
from edgecount_worker.stores.base import Batch
from tests.worker.jobs.test_lifecycle import claim, state, submit

ANN, BOB, CAT = (owner_of(key) for key in (b"ann", b"bob", b"cat"))


def next_job(backend, lane="quick"):
    leases = backend.leases
    claims = (leases.claim_next(lane, owner) for owner in leases.owners_in_turn(lane))
    return next(filter(None, claims), None)


def fill(backend, owner, refusal, **keywords):
    made = []
    with pytest.raises(refusal, match="share"):
        for number in range(200):
            made.append(submit(backend, str(number), owner=owner, **keywords))
    return made


def test_keys_take_turns_and_each_keeps_its_own_order(backend):
    many = [submit(backend, str(number), owner=ANN) for number in range(5)]
    assert next_job(backend).id == many[0]
    few = [submit(backend, str(number), owner=BOB) for number in range(2)]
    order = [next_job(backend).id for _ in range(6)]
    assert order == [few[0], many[1], few[1], *many[2:]]
    assert next_job(backend) is None


def test_twins_stand_aside_until_the_first_has_ended(backend):
    first, twin, other = submit(backend), submit(backend), submit(backend, "other")
    assert [next_job(backend).id, next_job(backend).id, next_job(backend)] == [first, other, None]
    backend.leases.succeed(Claim(first, 1), b"1")
    assert next_job(backend).id == twin


def test_a_misjudged_job_goes_to_the_long_lane_at_no_cost_to_its_attempts(backend):
    job_id = submit(backend)
    held = claim(backend, job_id)
    assert backend.leases.leave_quick_lane(held) and not backend.leases.renew(held, 0)
    assert backend.store.totals([open_index("quick"), open_index("long")]) == [0, 1]
    assert (next_job(backend), next_job(backend, "long").id) == (None, job_id)
    assert state(backend, job_id).retries == 0


def test_each_key_keeps_a_part_of_the_queue(make_backend):
    backend = make_backend(api_keys="ann,bob,cat", max_queue_depth=60)
    assert [len(fill(backend, owner, QueueFull)) for owner in (ANN, BOB)] == [40, 10]
    for number in range(10):
        submit(backend, str(number), owner=CAT)


def test_each_key_keeps_a_part_of_the_store(make_backend):
    backend, blob = make_backend(api_keys="ann,bob,cat", max_store_bytes=600_000), bytes(47_000)
    anns = fill(backend, ANN, ShareFull, blob=blob)
    assert (len(anns), len(fill(backend, BOB, ShareFull, blob=blob))) == (8, 2)
    submit(backend, owner=CAT, blob=2 * blob)
    backend.jobs.erase(ANN, anns[0])
    submit(backend, "more", owner=ANN, blob=blob)


def test_a_missing_record_holds_up_no_list_no_line_and_no_twin(backend):
    lost, twin, last = submit(backend), submit(backend), submit(backend, "other")
    backend.store.commit(Batch(erase=[record_of(lost)]))
    jobs, cursor = page_of_jobs(backend.store, "ann", None, 2, JobFilter())
    assert ([job.id for job in jobs], cursor) == ([last, twin], None)
    assert next_job(backend).id == twin
    assert backend.store.total(open_index("quick")) == 2


def test_a_filtered_page_may_be_short_but_no_job_is_missed(backend, monkeypatch):
    monkeypatch.setattr(listing, "MAX_SCANNED", 3)
    made = [submit(backend, str(number)) for number in range(10)]
    for job_id in made[::4]:
        backend.jobs.cancel("ann", job_id)
    listed, cursor = [], None
    for pages in itertools.count(1):
        jobs, cursor = page_of_jobs(backend.store, "ann", cursor, 5, JobFilter(["cancelled"]))
        listed += [job.id for job in jobs]
        if cursor is None or pages > 9:
            break
    assert (listed, pages) == (made[8::-4], 4)


def test_a_step_of_the_clock_costs_no_lease(backend):
    held, sweeper = claim(backend, submit(backend)), Sweeper(backend)
    sweeper.sweep()
    backend.skip(30)
    sweeper.sweep()
    assert backend.leases.renew(held, 0)
