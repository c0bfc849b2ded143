"""What workers do with jobs: claim a piece, keep it, and finish it or give it back."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from edgecount_worker.jobs.manager import RECORD_OVERHEAD
from edgecount_worker.jobs.repository import JobRepository, chunks_of, record_of
from edgecount_worker.jobs.state import Claim, Failure, Job
from edgecount_worker.stores.base import Batch, Store

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Leases:
    """A method that takes a claim returns False if the claim no longer holds."""

    store: Store
    repository: JobRepository
    seconds: float

    def claim(self, job_id: str) -> Job | None:
        """Take the job's next piece, if it has one. The lease is that of `job.attempts`."""

        def take(job: Job, _: Batch) -> bool:
            if not job.waiting or (not job.attempts and self.repository.first_twin(job) != job.id):
                return False
            job.claim(self.store.now(), self.seconds)
            return True

        return self.repository.change(job_id, take)

    def renew(self, claim: Claim, progress: float) -> bool:
        until = self.store.now() + self.seconds
        return self._holding(claim, lambda job, _: job.renew(claim.attempt, progress, until))

    def finish_chunk(self, claim: Claim, outcome: bytes) -> bool:
        def keep(job: Job, batch: Batch) -> None:
            batch.put[chunks_of(job.id), str(job.finish_chunk(claim.attempt))] = outcome
            job.size += len(outcome)

        return self._holding(claim, keep)

    def succeed(self, claim: Claim, result: bytes, counts: Sequence[str] = ()) -> bool:
        def keep(job: Job, batch: Batch) -> None:
            job.end("succeeded")
            job.size = RECORD_OVERHEAD + len(result)
            batch.put[record_of(job.id), "result"] = result
            batch.erase.append(chunks_of(job.id))
            batch.count += counts

        return self._holding(claim, keep)

    def fail(self, claim: Claim, failure: Failure) -> bool:
        return self._holding(claim, lambda job, _: job.end("failed", failure))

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

    def _holding(self, claim: Claim, change: Callable[[Job, Batch], None]) -> bool:
        def if_held(job: Job, batch: Batch) -> bool:
            if claim.attempt not in job.leases:
                return False
            change(job, batch)
            return True

        return self.repository.change(claim.job_id, if_held) is not None
