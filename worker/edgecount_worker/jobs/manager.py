"""What callers do with jobs: submit, read, list, cancel and erase."""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

import msgspec

from edgecount.base.errors import InvalidInput
from edgecount_worker.brokers.base import Lane
from edgecount_worker.errors import NotFound, QueueFull, StoreFull, StoreUnavailable
from edgecount_worker.jobs.indexes import chunks_of, open_index, record_of
from edgecount_worker.jobs.repository import JobRepository, decode_job
from edgecount_worker.jobs.state import Job
from edgecount_worker.kinds import KINDS
from edgecount_worker.settings import Settings
from edgecount_worker.stores.base import Batch, Buffer, Store
from edgecount_worker.stores.cache import Cache
from edgecount_worker.stores.ids import new_id
from edgecount_worker.stores.quota import Quota
from edgecount_worker.stores.shares import set_aside_for_others

RECORD_OVERHEAD = 2048
KEY_REUSED = "this Idempotency-Key was used for a different request; send a new key"


def overhead_of(labels: Mapping[str, str]) -> int:
    return RECORD_OVERHEAD + len(msgspec.json.encode(labels))


def _retry_record(owner: str, idempotency_key: str) -> str:
    return f"retry-{owner}-{hashlib.sha256(idempotency_key.encode()).hexdigest()}"


class StoredInputs(msgspec.Struct):
    """What a worker needs to run a job."""

    options: msgspec.Raw
    """The request without its samples, as JSON."""
    inline: dict[str, tuple[int, int]] = {}
    """Where each inline sample lies in the job's blob."""
    datasets: dict[str, str] = {}
    """The blob of each sample that is a stored data set."""
    contents: dict[str, str] = {}
    """A hash of each sample."""
    body: str | None = None
    """A hash of the request as it was sent."""
    plan: list[int] | None = None
    """How a chunked job is cut up."""


@dataclass(frozen=True)
class Submission:
    """A request that has passed its checks."""

    kind: str
    content: str
    lane: Lane = "quick"
    inputs: StoredInputs | None = None
    blob: Sequence[Buffer] = field(default=())
    chunks: int = 0
    labels: Mapping[str, str] = field(default_factory=dict)
    sources: Mapping[str, str] = field(default_factory=dict)
    series: str | None = None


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
        found = self._replay(job) or self._from_cache(job, submission)
        return self.confirmed(found or self._queue(job, submission))

    def submit_if_cached(self, owner: str, submission: Submission) -> StoredJob | None:
        found = self._from_cache(self._new_job(owner, submission, None), submission)
        return found and self.confirmed(found)

    def confirmed(self, found: StoredJob) -> StoredJob:
        """A job counts as accepted only once it would survive a failover."""
        try:
            self.store.confirm(record_of(found.job.id))
        except StoreUnavailable:
            if not found.job.idempotency:  # No retry could find it.
                with suppress(StoreUnavailable, StoreFull):
                    self.repository.erase(found.job.id)
            raise
        return found

    def made_with(self, owner: str, idempotency_key: str) -> StoredJob | None:
        return self._earlier(_retry_record(owner, idempotency_key))

    def find(self, owner: str, job_id: str) -> StoredJob:
        state, result = self.store.read(record_of(job_id), ["state", "result"])
        return StoredJob(self._visible(owner, state), result)

    def inputs(self, job_id: str) -> StoredInputs | None:
        [inputs] = self.store.read(record_of(job_id), ["inputs"])
        return msgspec.json.decode(inputs, type=StoredInputs) if inputs else None

    def finished_chunks(self, job: Job) -> dict[int, bytes]:
        """By their places in the plan."""
        pieces = [str(piece) for piece in range(job.next_piece)]
        chunks = self.store.read(chunks_of(job.id), pieces) if pieces else []
        return {piece: chunk for piece, chunk in enumerate(chunks) if chunk}

    def cancel(self, owner: str, job_id: str) -> StoredJob:
        """Workers notice at their next heartbeat. A job that has ended stays as it is."""

        def cancel_if_open(job: Job, _: Batch) -> bool:
            if job.ended or job.owner != owner:
                return False
            job.end("cancelled")
            return True

        self.repository.change(job_id, cancel_if_open)
        found = self.find(owner, job_id)
        self.store.confirm(record_of(job_id))
        return found

    def cancel_unless_shared(self, job: Job) -> None:
        """A twin means that the caller has asked again, and will get this job's result."""
        if len(self.repository.twins(job)) == 1:
            self.cancel(job.owner, job.id)

    def erase(self, owner: str, job_id: str) -> None:
        job = self.find(owner, job_id).job
        self.cache_of(owner).drop(job.content)
        self.repository.erase(job_id)
        if not job.ended:  # It may have succeeded in between.
            self.cache_of(owner).drop(job.content)
        self.store.scrub()
        self.store.confirm(record_of(job_id), erased=True)

    def _visible(self, owner: str, state: bytes | None) -> Job:
        job = decode_job(state) if state else None
        if job is None or job.owner != owner or job.expired(self.store.now()):
            raise NotFound("no job has this id; it may have expired or been deleted")
        return job

    def _new_job(self, owner: str, submission: Submission, idempotency_key: str | None) -> Job:
        now = self.store.now()
        return Job(
            id=new_id(),
            owner=owner,
            kind=submission.kind,
            lane=submission.lane,
            content=submission.content,
            idempotency=None if idempotency_key is None else _retry_record(owner, idempotency_key),
            chunks=submission.chunks,
            created_at=now,
            expires_at=now + self.settings.job_ttl_seconds,
            size=overhead_of(submission.labels),
            labels=dict(submission.labels),
            sources=dict(submission.sources),
            series=submission.series,
        )

    def _earlier(self, retry_record: str) -> StoredJob | None:
        [earlier_id] = self.store.read(retry_record, ["job"])
        if earlier_id is None:
            return None
        state, result = self.store.read(record_of(earlier_id.decode()), ["state", "result"])
        if state is None:
            self.store.commit(Batch({(retry_record, "job"): earlier_id}, erase=[retry_record]))
            return None
        earlier = decode_job(state)
        if earlier.expired(self.store.now()):
            self.repository.erase(earlier.id)
            return None
        return StoredJob(earlier, result)

    def _replay(self, job: Job) -> StoredJob | None:
        """The job that this Idempotency-Key made before."""
        earlier = self._earlier(job.idempotency) if job.idempotency else None
        if earlier and (earlier.job.content, earlier.job.labels) != (job.content, job.labels):
            raise InvalidInput(KEY_REUSED)
        return earlier

    def _from_cache(self, job: Job, submission: Submission) -> StoredJob | None:
        result = self.cache_of(job.owner).get(job.content)
        if result is None:
            return None
        job.end("succeeded")
        job.verdict = KINDS[job.kind].verdict_of(result)
        fields = {(record_of(job.id), "result"): result}
        if job.idempotency:  # A retry is compared with them.
            fields[record_of(job.id), "inputs"] = msgspec.json.encode(submission.inputs)
        job.size += sum(map(len, fields.values()))
        self.quota.admit(job.size, job.owner)
        batch = Batch(put=fields, count=["result-hit", "ended-succeeded"])
        return self._add(job, batch) or StoredJob(job, result)

    def _queue(self, job: Job, submission: Submission) -> StoredJob:
        self._check_depth(job.lane, job.owner)
        record, inputs = record_of(job.id), msgspec.json.encode(submission.inputs)
        job.size += len(inputs) + sum(map(len, submission.blob))
        self.quota.admit(job.size, job.owner)
        if submission.blob:
            self.quota.write_blob(record, submission.blob)
        found, blobs = None, [record] if submission.blob else []
        try:
            batch = Batch(put={(record, "inputs"): inputs}, blobs=blobs)
            found = self._add(job, batch) or StoredJob(job, None)
        finally:
            if submission.blob and (found is None or found.job is not job):
                self.quota.abandon(record)
        return found

    def _check_depth(self, lane: Lane, owner: str) -> None:
        limit, owners = self.settings.max_queue_depth, self.settings.owners
        depth, own = self.store.totals([open_index(lane), open_index(lane, owner)])
        if depth < limit / 2 or (self.settings.shared and not own):
            return
        remedy = "retry later, or cancel some"
        if depth >= limit:
            raise QueueFull(f"the queue holds its limit of {limit:,} unfinished jobs; {remedy}")
        aside = set_aside_for_others(self.store, limit, owner, owners, partial(open_index, lane))
        if depth + aside >= limit:
            raise QueueFull(
                f"this key has {own:,} unfinished jobs, its share of the limit of {limit:,}; "
                f"{remedy}"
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
