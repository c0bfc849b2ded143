"""What callers do with jobs: submit, read, list, cancel and erase."""

import hashlib
import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

import msgspec

from edgecount.base.errors import InvalidInput
from edgecount_worker.brokers.base import Lane
from edgecount_worker.errors import NotFound, QueueFull
from edgecount_worker.jobs.repository import (
    JobRepository,
    chunks_of,
    decode_job,
    open_index,
    owned_index,
    record_of,
)
from edgecount_worker.jobs.state import Job
from edgecount_worker.settings import Settings
from edgecount_worker.stores.base import Batch, Buffer, Store
from edgecount_worker.stores.cache import Cache
from edgecount_worker.stores.ids import new_id
from edgecount_worker.stores.quota import Quota

RECORD_OVERHEAD = 2048


class StoredInputs(msgspec.Struct):
    """What a worker needs to run a job."""

    options: msgspec.Raw
    """The request without its samples, as JSON."""
    inline: dict[str, tuple[int, int]] = {}
    """Where each inline sample lies in the job's blob."""
    datasets: dict[str, str] = {}
    """The blob of each sample that is a stored data set."""


@dataclass(frozen=True)
class Submission:
    """A request that has passed its checks."""

    kind: str
    content: str
    lane: Lane = "quick"
    inputs: StoredInputs | None = None
    blob: Sequence[Buffer] = field(default=())
    chunks: int = 0


class StoredJob(NamedTuple):
    job: Job
    result: bytes | None
    """As JSON."""


@dataclass(frozen=True)
class JobManager:
    store: Store
    repository: JobRepository
    quota: Quota
    settings: Settings
    cache_of: Callable[[str], Cache]

    def submit(self, owner: str, submission: Submission, idempotency_key: str | None) -> StoredJob:
        job = self._new_job(owner, submission, idempotency_key)
        return self._replay(job) or self._from_cache(job) or self._queue(job, submission)

    def submit_if_cached(self, owner: str, kind: str, content: str) -> StoredJob | None:
        return self._from_cache(self._new_job(owner, Submission(kind, content), None))

    def find(self, owner: str, job_id: str) -> StoredJob:
        state, result = self.store.read(record_of(job_id), ["state", "result"])
        return StoredJob(self._visible(owner, state), result)

    def inputs(self, job_id: str) -> StoredInputs | None:
        [inputs] = self.store.read(record_of(job_id), ["inputs"])
        return msgspec.json.decode(inputs, type=StoredInputs) if inputs else None

    def finished_chunks(self, job: Job) -> list[bytes]:
        pieces = [str(piece) for piece in range(job.next_piece)]
        return list(filter(None, self.store.read(chunks_of(job.id), pieces))) if pieces else []

    def page(self, owner: str, before: float | None, limit: int) -> tuple[list[Job], float | None]:
        """The newest jobs created before a time, and the time from which to go on."""
        jobs: list[Job] = []
        below, wanted = math.inf if before is None else before, limit + 1
        while True:
            ids = self.store.members(owned_index(owner), below=below, limit=wanted, descending=True)
            states = [self.store.read(record_of(job_id), ["state"])[0] for job_id in ids]
            if all(states):  # Else one was erased just now, and the page would come out short.
                break
        for state in states[:limit]:
            with suppress(NotFound):
                jobs.append(self._visible(owner, state))
        more = len(states) > limit
        return jobs, decode_job(states[limit - 1] or b"").created_at if more else None

    def cancel(self, owner: str, job_id: str) -> StoredJob:
        """Workers notice at their next heartbeat. A job that has ended stays as it is."""

        def cancel_if_open(job: Job, _: Batch) -> bool:
            if job.ended or job.owner != owner:
                return False
            job.end("cancelled")
            return True

        self.repository.change(job_id, cancel_if_open)
        return self.find(owner, job_id)

    def erase(self, owner: str, job_id: str) -> None:
        job = self.cancel(owner, job_id).job
        self.cache_of(owner).drop(job.content)
        self.repository.erase(job)
        self.store.scrub()

    def _visible(self, owner: str, state: bytes | None) -> Job:
        job = decode_job(state) if state else None
        if job is None or job.owner != owner or (job.ended and job.expires_at <= self.store.now()):
            raise NotFound("no job has this id; it may have expired or been deleted")
        return job

    def _new_job(self, owner: str, submission: Submission, idempotency_key: str | None) -> Job:
        idempotency = None
        if idempotency_key is not None:
            idempotency = f"retry-{owner}-{hashlib.sha256(idempotency_key.encode()).hexdigest()}"
        now = self.store.now()
        return Job(
            id=new_id(),
            owner=owner,
            kind=submission.kind,
            lane=submission.lane,
            content=submission.content,
            idempotency=idempotency,
            chunks=submission.chunks,
            created_at=now,
            expires_at=now + self.settings.job_ttl_seconds,
            size=RECORD_OVERHEAD,
        )

    def _replay(self, job: Job) -> StoredJob | None:
        """The job that this Idempotency-Key made before."""
        earlier_id = job.idempotency and self.store.read(job.idempotency, ["job"])[0]
        if not earlier_id:
            return None
        state, result = self.store.read(record_of(earlier_id.decode()), ["state", "result"])
        if state is None:
            return None
        earlier = decode_job(state)
        if earlier.ended and earlier.expires_at <= job.created_at:
            self.repository.erase(earlier)
            return None
        if earlier.content != job.content:
            raise InvalidInput(
                "this Idempotency-Key was used for a different request; send a new key"
            )
        return StoredJob(earlier, result)

    def _from_cache(self, job: Job) -> StoredJob | None:
        result = self.cache_of(job.owner).get(job.content)
        if result is None:
            return None
        job.end("succeeded")
        job.size += len(result)
        self.quota.admit(job.size)
        counts = ["result-hit", "ended-succeeded"]
        batch = Batch(put={(record_of(job.id), "result"): result}, count=counts)
        return self._add(job, batch) or StoredJob(job, result)

    def _queue(self, job: Job, submission: Submission) -> StoredJob:
        self.check_depth(job.lane)
        inputs = msgspec.json.encode(submission.inputs)
        job.size += len(inputs) + sum(map(len, submission.blob))
        self.quota.admit(job.size)
        if submission.blob:
            self.quota.write_blob(record_of(job.id), submission.blob)
        batch = Batch(put={(record_of(job.id), "inputs"): inputs})
        return self._add(job, batch) or StoredJob(job, None)

    def check_depth(self, lane: Lane) -> None:
        if self.store.total(open_index(lane)) >= self.settings.max_queue_depth:
            raise QueueFull(
                f"the queue holds its limit of {self.settings.max_queue_depth:,} unfinished jobs; "
                "retry later, or cancel some"
            )

    def _add(self, job: Job, batch: Batch) -> StoredJob | None:
        """Store the job, unless another with its Idempotency-Key came first: return that one."""
        if job.idempotency:
            batch.expect[job.idempotency, "job"] = None
            batch.put[job.idempotency, "job"] = job.id.encode()
        while not self.repository.add(job, batch):
            job.offered_at = None
            if earlier := self._replay(job):
                return earlier
        return None
