"""What workers do with jobs: claim a piece, keep it, and finish it or give it back."""

import logging
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import msgspec

from edgecount_worker.brokers.base import Lane
from edgecount_worker.errors import Outdated
from edgecount_worker.jobs.indexes import MAX_OWNERS, chunks_of, line_index, record_of, turns_index
from edgecount_worker.jobs.loops import Loop
from edgecount_worker.jobs.manager import StoredInputs, overhead_of
from edgecount_worker.jobs.repository import JobRepository
from edgecount_worker.jobs.state import Claim, Failure, Job
from edgecount_worker.stores.base import Batch, Entry, Store

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Leases:
    """A method that takes a claim returns False if the claim no longer holds."""

    store: Store
    repository: JobRepository
    seconds: float

    def owners_in_turn(self, lane: Lane) -> Iterator[str]:
        """Owners that may have work, beginning with the one whose last turn is longest ago."""
        owners = self.store.members(turns_index(lane), limit=MAX_OWNERS)
        if len(owners) < 2:
            return iter(owners)
        waiting = self.store.totals([line_index(lane, owner) for owner in owners])
        return (owner for owner, count in zip(owners, waiting, strict=True) if count)

    def claim_next(self, lane: Lane, owner: str, worker: str = "") -> Job | None:
        """Take a piece of the first job in the owner's line that has one for this worker."""
        line, tried, passed = line_index(lane, owner), None, set[str]()
        while ahead := [
            one for one in self.store.members(line, limit=len(passed) + 1) if one not in passed
        ]:
            if job := self.claim(first := ahead[0], lane, worker):
                return job
            if first == tried:
                passed.add(first)
                if not ((job := self.repository.read(first)) and job.seats):
                    self.repository.mend_indexes(first, line)
            tried = first
        return None

    def claim(self, job_id: str, lane: Lane | None = None, worker: str = "") -> Job | None:
        """Take the job's next piece, if it has one. The lease is that of `job.attempts`."""

        def take(job: Job, batch: Batch) -> bool:
            if not job.is_open_to(worker) or lane not in (None, job.lane):
                return False
            if not job.attempts and self.repository.twins(job)[:1] not in ([], [job.id]):
                job.in_line_since = None  # It waits for its twin's result, or for its turn.
                return True
            job.claim(self.store.now(), self.seconds, worker)
            batch.index.append(Entry(turns_index(job.lane), job.owner, None))
            return True

        job = self.repository.change(job_id, take)
        return job if job and job.attempts else None

    def renew(self, claim: Claim, progress: float) -> bool:
        until = self.store.now() + self.seconds
        return self._holding(claim, lambda job, _: job.renew(claim.attempt, progress, until))

    def finish_chunk(self, claim: Claim, piece: int, outcome: bytes) -> bool:
        def keep(job: Job, batch: Batch) -> bool:
            # If a failover undid the claim, its number may since have gone to another piece.
            if claim.attempt not in job.leases or job.leases[claim.attempt].piece != piece:
                return False
            batch.put[chunks_of(job.id), str(job.finish_chunk(claim.attempt))] = outcome
            job.size += len(outcome)
            return True

        return self.repository.change(claim.job_id, keep) is not None

    def invite(self, claim: Claim, wanted: int, workers: int) -> bool:
        return self._holding(claim, lambda job, _: job.invite(wanted, workers))

    def take_piece(
        self, claim: Claim, name: str, cut: Loop, done: int | None, workers: int
    ) -> Job | None:
        """The job, whose loop of this name shows the claim's next piece if there is one."""
        return self._changed(
            claim, lambda job, _: job.take_piece(claim.attempt, name, cut, done, workers)
        )

    def keep_alone(self, claim: Claim) -> bool:
        return self._holding(claim, lambda job, _: job.keep_alone(claim.attempt))

    def leave(self, claim: Claim) -> bool:
        """False for the last of a team."""

        def leave(job: Job, _: Batch) -> bool:
            return claim.attempt in job.leases and job.leave(claim.attempt)

        return self.repository.change(claim.job_id, leave) is not None

    def adopt_plan(self, claim: Claim, inputs: StoredInputs, chunks: int | None) -> bool:
        """Store a plan for a job that has none. Given a number of chunks, the job starts over."""

        def adopt(job: Job, batch: Batch) -> None:
            [stored] = self.store.read(record_of(job.id), ["inputs"])
            if stored and msgspec.json.decode(stored, type=StoredInputs).plan is None:
                batch.expect[record_of(job.id), "inputs"] = stored
                batch.put[record_of(job.id), "inputs"] = msgspec.json.encode(inputs)
                if chunks is not None:
                    job.start_over(chunks)
                    batch.erase.append(chunks_of(job.id))

        return self._holding(claim, adopt)

    def leave_quick_lane(self, claim: Claim) -> bool:
        return self._holding(claim, lambda job, _: job.leave_quick_lane(claim.attempt))

    def succeed(
        self,
        claim: Claim,
        result: bytes,
        counts: Sequence[str] = (),
        verdict: str | None = None,
        changes: Batch | None = None,
    ) -> bool:
        """`changes` happen in the same commit. If their expectations fail, it raises `Outdated`."""
        changes = changes or Batch()

        def keep(job: Job, batch: Batch) -> None:
            for (record, field), expected in changes.expect.items():
                if self.store.read(record, [field]) != [expected]:
                    raise Outdated
            batch.extend(changes)
            job.end("succeeded")
            job.size, job.verdict = overhead_of(job.labels) + len(result), verdict
            batch.put[record_of(job.id), "result"] = result
            batch.erase.append(chunks_of(job.id))
            batch.count += counts

        return self._holding(claim, keep)

    def fail(self, claim: Claim, failure: Failure) -> bool:
        return self._holding(claim, lambda job, _: job.fail(claim.attempt, failure))

    def release(self, claim: Claim, *, lost: bool) -> bool:
        return self._holding(claim, lambda job, _: job.release(claim.attempt, lost=lost))

    def release_expired(self, job_id: str) -> None:
        def release(job: Job, _: Batch) -> bool:
            now = self.store.now()
            expired = [attempt for attempt, lease in job.leases.items() if lease.expires_at < now]
            for attempt in expired:
                if not job.ended:
                    job.release(attempt, lost=True)
            return bool(expired)

        if self.repository.change(job_id, release):
            log.warning("lease expired", extra={"job_id": job_id})
        else:
            self.repository.mend_indexes(job_id)

    def _holding(self, claim: Claim, change: Callable[[Job, Batch], None]) -> bool:
        return self._changed(claim, change) is not None

    def _changed(self, claim: Claim, change: Callable[[Job, Batch], None]) -> Job | None:
        def if_held(job: Job, batch: Batch) -> bool:
            if claim.attempt not in job.leases:
                return False
            change(job, batch)
            return True

        return self.repository.change(claim.job_id, if_held)
