"""Job states in the store. Every change is a compare-and-swap, and the indexes follow from it."""

import logging
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

import msgspec

from edgecount_worker.brokers.base import LANES, Broker
from edgecount_worker.errors import StoreFull
from edgecount_worker.jobs import indexes
from edgecount_worker.jobs.indexes import chunks_of, entries_of, record_of
from edgecount_worker.jobs.state import Job
from edgecount_worker.stores.base import Batch, Entry, Store

log = logging.getLogger(__name__)

Change = Callable[[Job, Batch], bool]
"""Edits a job and adds to the batch, or returns False to leave things alone. It may run again."""

decode_job = msgspec.json.Decoder(Job).decode


@dataclass(frozen=True)
class JobRepository:
    store: Store
    broker: Broker
    ttl_seconds: float

    def add(self, job: Job, batch: Batch) -> bool:
        return self._commit(job, batch, set())

    def read(self, job_id: str) -> Job | None:
        [state] = self.store.read(record_of(job_id), ["state"])
        return decode_job(state) if state else None

    def change(self, job_id: str, change: Change) -> Job | None:
        """The job as changed, or None if it is gone or the change declined."""
        place = (record_of(job_id), "state")
        while state := self.store.read(place[0], ["state"])[0]:
            job, batch = decode_job(state), Batch(expect={place: state})
            before, was_open, retries = entries_of(job), not job.ended, job.retries
            if not change(job, batch):
                return None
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

    def offer(self, job_id: str) -> bool:
        """Send another message for a job, and see that it is in line, if it is waiting."""

        def offer_again(job: Job, _: Batch) -> bool:
            job.offered_at = None
            return job.waiting

        return self.change(job_id, offer_again) is not None

    def erase(self, job_id: str) -> None:
        """In one step that only removes, so that it works in a full store."""
        place = (record_of(job_id), "state")
        while state := self.store.read(place[0], ["state"])[0]:
            job = decode_job(state)
            records = [place[0], chunks_of(job.id), *filter(None, [job.idempotency])]
            batch = Batch({place: state}, records, unindex=[one[:2] for one in entries_of(job)])
            if not job.ended:
                batch.count.append("ended-cancelled")
            self.store.erase_blob(place[0])
            if self.store.commit(batch) and not job.ended:
                job.end("cancelled")
                self._follow_end(job)

    def mend_indexes(self, job_id: str, *suspects: str) -> None:
        """Drop entries that the job's state does not call for, as when its record is missing."""
        place, names = (record_of(job_id), "state"), {indexes.LEASED, *suspects}
        for lane in LANES:
            names |= {indexes.waiting_index(lane), indexes.open_index(lane)}
            for owner in self.store.members(indexes.turns_index(lane), limit=indexes.MAX_OWNERS):
                names |= {indexes.line_index(lane, owner), indexes.open_index(lane, owner)}
                names.add(indexes.owned_index(owner))
        if state := self.store.read(place[0], ["state"])[0]:
            names -= {entry.index_name for entry in entries_of(decode_job(state))}
        self.store.commit(Batch({place: state}, unindex=[(name, job_id) for name in names]))

    def twins(self, job: Job) -> list[str]:
        """The first two open jobs with this content. Only the first may run."""
        index = indexes.twins_index(job)
        while (ids := self.store.members(index, limit=2)) and ids[0] != job.id:
            if self.read(ids[0]) is not None:
                break
            self.mend_indexes(ids[0], index)
        return ids

    def _commit(self, job: Job, batch: Batch, before: set[Entry]) -> bool:
        due = job.waiting and job.offered_at is None
        if due:
            job.offered_at = self.store.now()
            job.in_line_since = job.in_line_since or job.offered_at
            batch.enrol.append((indexes.turns_index(job.lane), job.owner))
        after = entries_of(job)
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
        with suppress(StoreFull):  # The sweeper offers it later.
            for twin in self.twins(job)[:1]:
                self.offer(twin)
