"""Running one piece of a job: load its input, call its kind's code, store what comes out."""

import logging
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, TypeVar

import msgspec

from edgecount.base.errors import Cancelled, InvalidInput
from edgecount.tables.storage import load_table
from edgecount.tables.table import Table
from edgecount.work import Work
from edgecount_worker.backend import Backend
from edgecount_worker.errors import Outdated, StoreFull, StoreUnavailable
from edgecount_worker.jobs.indexes import record_of
from edgecount_worker.jobs.manager import StoredInputs
from edgecount_worker.jobs.results import encode_result
from edgecount_worker.jobs.state import OUT_OF_MEMORY, Claim, Failure, Job
from edgecount_worker.kinds import KINDS
from edgecount_worker.kinds.base import AnyKind, Chunked, JobArguments, Serial
from edgecount_worker.stores.base import Batch
from edgecount_worker.stores.cache import Cache

log = logging.getLogger(__name__)

Outcome = TypeVar("Outcome")

RETRY_SECONDS = 0.25
DEFERRED_BYTES = 1 << 19

BUG = Failure(
    "internal_error", "the job hit a fault in edgecount; the worker's log has it under this job id"
)


def patiently(call: Callable[..., Outcome], *arguments: object) -> Outcome:
    """Outlast an outage of the store, so that finished work is not thrown away."""
    while True:
        try:
            return call(*arguments)
        except (StoreUnavailable, StoreFull):
            time.sleep(RETRY_SECONDS)


@dataclass
class _GraphCache:
    """Counts hits, outlasts an outage, and keeps large writes for after the caller's answer."""

    cache: Cache
    counts: list[str] = field(default_factory=list)
    deferred: dict[str, bytes] = field(default_factory=dict)

    def get(self, key: str) -> bytes | None:
        value = self.deferred.get(key)
        with suppress(StoreUnavailable):
            value = value or self.cache.get(key)
        self.counts.append("graph-miss" if value is None else "graph-hit")
        return value

    def put(self, key: str, value: bytes) -> None:
        if len(value) > DEFERRED_BYTES and self.cache.accepts(value) and not self.deferred:
            self.deferred[key] = value
        else:
            self.cache.put(key, value)


@dataclass
class PieceRunner:
    """The piece that `job` has just handed out."""

    backend: Backend
    job: Job
    work: Work

    @property
    def claim(self) -> Claim:
        return Claim(self.job.id, self.job.attempts)

    @property
    def kind(self) -> AnyKind:
        return KINDS[self.job.kind]

    @property
    def cache(self) -> Cache:
        return self.backend.cache_of(self.job.owner)

    def run(self) -> None:
        with suppress(Cancelled):
            if failure := self._attempt():
                patiently(self.backend.leases.fail, self.claim, failure)

    def _attempt(self) -> Failure | None:
        try:
            self._run_piece()
        except Cancelled:
            raise
        except InvalidInput as error:
            return Failure("invalid_input", str(error))
        except MemoryError:
            return OUT_OF_MEMORY
        except Exception:
            log.exception("job raised", extra={"job_id": self.job.id})
            return BUG
        return None

    def _run_piece(self) -> None:
        leases, piece = self.backend.leases, self.job.leases[self.claim.attempt].piece
        if known := patiently(self.cache.get, self.job.content):
            self._keep(known, ["result-hit"])
            return
        inputs = patiently(self.backend.jobs.inputs, self.job.id)
        if inputs is None:
            raise Cancelled
        code, options, graphs = self.kind.code, bytes(inputs.options), _GraphCache(self.cache)
        if not isinstance(code, Chunked):
            samples = patiently(self._samples, inputs)
            fields = msgspec.json.decode(options)
            arguments = JobArguments(fields, samples, self.work, graphs, self.job.id)
            if isinstance(code, Serial):
                self._run_serial(code, arguments)
            else:
                self._succeed(code(arguments), graphs)
        elif piece < self.job.chunks:
            plan = inputs.plan or self._recovered_plan(code, inputs)
            chunk = code.run_chunk(options, plan, piece, self.work)
            patiently(leases.finish_chunk, self.claim, piece, encode_result(chunk))
        else:
            chunks = patiently(self.backend.jobs.finished_chunks, self.job)
            if len(chunks) < self.job.chunks:  # A failover has undone some, and this claim.
                raise Cancelled
            self._succeed(
                code.summarise(options, map(msgspec.json.decode, chunks.values())), graphs
            )

    def _run_serial(self, code: Serial[Any], arguments: JobArguments) -> None:
        while True:
            result, changes = patiently(code.run, arguments, self.backend.monitors)
            with suppress(Outdated):
                self._keep(encode_result(result), [], changes)
                return

    def _recovered_plan(self, code: Chunked[Any, Any], inputs: StoredInputs) -> list[int]:
        """If the finished chunks fit no plan of today's, the job starts over, with equal seeds."""
        jobs = self.backend.jobs
        stored = patiently(jobs.finished_chunks, self.job)
        finished = {piece: msgspec.json.decode(chunk) for piece, chunk in stored.items()}
        inputs.plan, fits = code.recover_plan(bytes(inputs.options), self.job.chunks, finished)
        chunks = None if fits else sum(inputs.plan)
        patiently(self.backend.leases.adopt_plan, self.claim, inputs, chunks)
        job = patiently(self.backend.repository.read, self.job.id)
        adopted = patiently(jobs.inputs, self.job.id)
        if not (job and self.claim.attempt in job.leases and adopted and adopted.plan):
            raise Cancelled
        return adopted.plan

    def _samples(self, inputs: StoredInputs) -> dict[str, Table]:
        samples = {name: load_table(self._blob(blob)) for name, blob in inputs.datasets.items()}
        if inputs.inline:
            blob = self._blob(record_of(self.job.id))
            samples |= {name: load_table(blob[a:b]) for name, (a, b) in inputs.inline.items()}
        return samples

    def _blob(self, name: str) -> memoryview:
        blob = self.backend.store.read_blob(name)
        if blob is None:
            raise InvalidInput("a sample expired or was deleted before the job ran; send it again")
        return memoryview(blob)

    def _succeed(self, result: object, graphs: _GraphCache) -> None:
        fresh = reused = encode_result(result)
        if self.kind.mark_cached:
            reused = encode_result(self.kind.mark_cached(result))
        # Cached first, so that whoever sees the job end, or waits behind it, finds the entry.
        self.cache.put(self.job.content, reused)
        for key in graphs.deferred:
            self.cache.promise(key)
        counts = [*graphs.counts, "result-miss"]
        if not self._keep(fresh, counts):
            patiently(self.cache.drop, self.job.content)
        for key, value in graphs.deferred.items():
            self.cache.put(key, value)

    def _keep(self, result: bytes, counts: list[str], changes: Batch | None = None) -> bool:
        verdict = self.kind.verdict_of(result)
        return patiently(self.backend.leases.succeed, self.claim, result, counts, verdict, changes)
