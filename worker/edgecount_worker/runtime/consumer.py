"""A consumer is a worker process that takes job ids from one lane and runs one piece at a time."""

import logging
import os
import time
from collections.abc import Sequence
from contextlib import suppress

import psutil
from threadpoolctl import ThreadpoolController

from edgecount.base.errors import Cancelled
from edgecount.work import Work
from edgecount_worker.backend import Backend
from edgecount_worker.brokers.base import Lane
from edgecount_worker.errors import StoreFull, StoreUnavailable
from edgecount_worker.jobs.state import Job
from edgecount_worker.runtime.runner import RETRY_SECONDS, PieceRunner
from edgecount_worker.runtime.shared_status import SharedStatus

log = logging.getLogger(__name__)

LONG_LANE_NICENESS = 4
RETAINED_BYTES = 512 << 20
"""A process that has grown by this much between jobs makes way for a fresh one."""


class Consumer:
    def __init__(
        self, backend: Backend, lane: Lane, statuses: Sequence[SharedStatus], index: int
    ) -> None:
        self._backend = backend
        self._lane = lane
        self._statuses = statuses
        self._status = statuses[index]
        self._turns = 0
        self._blas = ThreadpoolController()
        self._process = psutil.Process()
        self._idle_bytes = self._process.memory_info().rss

    def serve(self) -> None:
        if self._lane == "long":
            os.nice(LONG_LANE_NICENESS)
        while not self._store_answers():
            time.sleep(RETRY_SECONDS)
        self._status.ready = True
        self._backend.broker.consume(self._lane, self._handle)

    def _store_answers(self) -> bool:
        with suppress(StoreUnavailable):
            self._backend.store.ping()
            return True
        return False

    def _handle(self, job_id: str) -> None:
        if self._status.draining:
            self._backend.broker.send(self._lane, job_id)
            os._exit(0)
        # If the claim cannot be stored, a sweeper sends the message again.
        with suppress(StoreUnavailable, StoreFull):
            if job := self._backend.leases.claim(job_id):
                self._run(job)
        grown = self._process.memory_info().rss - self._idle_bytes
        if self._status.draining or grown > RETAINED_BYTES:
            os._exit(0)

    def _run(self, job: Job) -> None:
        status = self._status
        status.job_id, status.attempt = job.id.encode(), job.attempts
        status.started_at, status.progress = time.monotonic(), 0.0
        self._turns += 1
        status.turn = self._turns
        threads = self._share_of_threads(job)
        log.debug("piece started", extra={"job_id": job.id, "attempt": job.attempts})
        try:
            self._blas.limit(limits=threads)
            PieceRunner(self._backend, job, Work(threads, self._report)).run()
        finally:
            status.turn = 0

    def _share_of_threads(self, job: Job) -> int:
        """All cores for a piece that runs alone, and an equal share beside others."""
        running = sum(status.turn != 0 for status in self._statuses)
        about_to_run = max(job.chunks - job.next_piece, 0)
        return max(1, self._backend.settings.threads // (running + about_to_run))

    def _report(self, fraction: float) -> None:
        self._status.progress = fraction
        if self._status.stop_turn == self._status.turn:
            raise Cancelled
