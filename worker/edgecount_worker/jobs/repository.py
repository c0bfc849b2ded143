"""Job states in the store. Every change is a compare-and-swap, and the indexes follow from it."""

import logging
import math
from collections.abc import Callable
from dataclasses import dataclass

import msgspec

from edgecount_worker.brokers.base import Broker, Lane
from edgecount_worker.jobs.state import Job
from edgecount_worker.stores.base import Batch, Entry, Store
from edgecount_worker.stores.quota import KEPT

log = logging.getLogger(__name__)

LEASED = "leased"
"""The index of running jobs, by when their first lease runs out."""

Change = Callable[[Job, Batch], bool]
"""Edits a job and adds to the batch, or returns False to leave things alone. It may run again."""

decode_job = msgspec.json.Decoder(Job).decode


def record_of(job_id: str) -> str:
    return f"job-{job_id}"


def chunks_of(job_id: str) -> str:
    return f"chunks-{job_id}"


def owned_index(owner: str) -> str:
    return f"owned-{owner}"


def waiting_index(lane: Lane) -> str:
    """Jobs with a piece to claim, by when they were last offered."""
    return f"waiting-{lane}"


def open_index(lane: Lane) -> str:
    """Jobs that have not ended."""
    return f"open-{lane}"


def _twins_index(job: Job) -> str:
    return f"twins-{job.owner}-{job.content}"


def _entries(job: Job) -> set[Entry]:
    entries = {
        Entry(KEPT, record_of(job.id), job.expires_at, job.size),
        Entry(owned_index(job.owner), job.id, job.created_at),
    }
    if not job.ended:
        entries.add(Entry(open_index(job.lane), job.id, job.created_at, 1))
        entries.add(Entry(_twins_index(job), job.id, None))
    if job.waiting:
        entries.add(Entry(waiting_index(job.lane), job.id, job.offered_at, 1))
    if job.leases:
        entries.add(Entry(LEASED, job.id, min(lease.expires_at for lease in job.leases.values())))
    return entries


@dataclass(frozen=True)
class JobRepository:
    store: Store
    broker: Broker
    ttl_seconds: float

    def add(self, job: Job, batch: Batch) -> bool:
        return self._commit(job, batch, set())

    def change(self, job_id: str, change: Change) -> Job | None:
        """The job as changed, or None if it is gone or the change declined."""
        place = (record_of(job_id), "state")
        while state := self.store.read(place[0], ["state"])[0]:
            job, batch = decode_job(state), Batch(expect={place: state})
            before, was_open, retries = _entries(job), not job.ended, job.retries
            if not change(job, batch):
                break
            batch.count += ["retries"] * (job.retries - retries)
            ending = was_open and job.ended
            if ending:
                job.expires_at = self.store.now() + self.ttl_seconds
                batch.count.append(f"ended-{job.status}")
            if self._commit(job, batch, before):
                if ending:
                    self._follow_end(job)
                return job
        return None

    def offer(self, job_id: str) -> None:
        """Send another message for a job that is waiting."""

        def offer_again(job: Job, _: Batch) -> bool:
            job.offered_at = None
            return job.waiting

        self.change(job_id, offer_again)

    def erase(self, job: Job) -> None:
        """Remove a job that has ended, and so no longer changes."""
        records = [record_of(job.id), chunks_of(job.id), *filter(None, [job.idempotency])]
        self.store.erase_blob(record_of(job.id))
        self.store.commit(Batch(erase=records, unindex=[entry[:2] for entry in _entries(job)]))

    def first_twin(self, job: Job) -> str | None:
        """Of the open jobs with this content only the first may run. The rest reuse its result."""
        return next(iter(self.store.members(_twins_index(job), below=math.inf, limit=1)), None)

    def _commit(self, job: Job, batch: Batch, before: set[Entry]) -> bool:
        due = job.waiting and job.offered_at is None
        if due:
            job.offered_at = self.store.now()
        after = _entries(job)
        batch.put[record_of(job.id), "state"] = msgspec.json.encode(job)
        batch.unindex += {entry[:2] for entry in before} - {entry[:2] for entry in after}
        batch.index += after - before
        if not self.store.commit(batch):
            return False
        if due:
            self.broker.send(job.lane, job.id)
        return True

    def _follow_end(self, job: Job) -> None:
        self.broker.announce(job.id)
        code = job.failure.code if job.failure else None
        log.info(f"job {job.status}", extra={"job_id": job.id, "kind": job.kind, "error": code})
        self.store.erase_blob(record_of(job.id))
        if twin := self.first_twin(job):
            self.offer(twin)
