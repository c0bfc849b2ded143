"""A worker process. It takes job ids from one lane and runs one piece at a time."""

import logging
import os
import time
from collections.abc import Sequence
from contextlib import suppress

import psutil
from threadpoolctl import ThreadpoolController

from edgecount.errors import Cancelled
from edgecount.work import Work
from edgecount_worker.backend import Backend
from edgecount_worker.board import Board
from edgecount_worker.brokers.base import Lane
from edgecount_worker.errors import StoreFull, StoreUnavailable
from edgecount_worker.job import Job
from edgecount_worker.tasks import RETRY_SECONDS, Task

log = logging.getLogger(__name__)

LONG_LANE_NICENESS = 4
RETAINED_BYTES = 512 << 20
"""A process that has grown by this much between jobs makes way for a fresh one."""


class Slot:
    def __init__(self, backend: Backend, lane: Lane, boards: Sequence[Board], index: int) -> None:
        self._backend = backend
        self._lane = lane
        self._boards = boards
        self._board = boards[index]
        self._turns = 0
        self._blas = ThreadpoolController()
        self._process = psutil.Process()
        self._idle_bytes = self._process.memory_info().rss

    def serve(self) -> None:
        if self._lane == "long":
            os.nice(LONG_LANE_NICENESS)
        while not self._store_answers():
            time.sleep(RETRY_SECONDS)
        self._board.ready = True
        self._backend.broker.consume(self._lane, self._handle)

    def _store_answers(self) -> bool:
        with suppress(StoreUnavailable):
            self._backend.store.ping()
            return True
        return False

    def _handle(self, job_id: str) -> None:
        if self._board.draining:
            self._backend.broker.send(self._lane, job_id)
            os._exit(0)
        # If the claim cannot be stored, a sweeper sends the message again.
        with suppress(StoreUnavailable, StoreFull):
            if job := self._backend.leases.claim(job_id):
                self._run(job)
        grown = self._process.memory_info().rss - self._idle_bytes
        if self._board.draining or grown > RETAINED_BYTES:
            os._exit(0)

    def _run(self, job: Job) -> None:
        board = self._board
        board.job_id, board.attempt = job.id.encode(), job.attempts
        board.started_at, board.progress = time.monotonic(), 0.0
        self._turns += 1
        board.turn = self._turns
        threads = self._share_of_threads(job)
        log.debug("piece started", extra={"job_id": job.id, "attempt": job.attempts})
        try:
            self._blas.limit(limits=threads)
            Task(self._backend, job, Work(threads, self._report)).run()
        finally:
            board.turn = 0

    def _share_of_threads(self, job: Job) -> int:
        """All cores for a piece that runs alone, and an equal share beside others."""
        running = sum(board.turn != 0 for board in self._boards)
        about_to_run = max(job.chunks - job.next_piece, 0)
        return max(1, self._backend.settings.threads // (running + about_to_run))

    def _report(self, fraction: float) -> None:
        self._board.progress = fraction
        if self._board.stop_turn == self._board.turn:
            raise Cancelled
