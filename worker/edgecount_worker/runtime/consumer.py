"""A consumer is a worker process that runs the jobs of one lane, a piece at a time.

A message only says that there is work. Whose turn it is comes from the store.
"""

import logging
import math
import os
import sys
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial

import psutil
from threadpoolctl import ThreadpoolController

from edgecount.base.errors import Cancelled
from edgecount.team import member_of
from edgecount.work import Work
from edgecount_worker.backend import Backend
from edgecount_worker.brokers.base import Lane
from edgecount_worker.errors import StoreFull, StoreUnavailable
from edgecount_worker.jobs.indexes import line_index, open_index, turns_index
from edgecount_worker.jobs.state import Job
from edgecount_worker.kinds import KINDS
from edgecount_worker.runtime.runner import RETRY_SECONDS, PieceRunner
from edgecount_worker.runtime.shared_status import SharedStatus
from edgecount_worker.runtime.team import TeamMember
from edgecount_worker.runtime.workers import WORKERS

log = logging.getLogger(__name__)

LONG_LANE_NICENESS = 4
BUSY_OWNER_NICENESS = 8
"""Added while a piece gives way to those of other keys."""
PASS_ON_SECONDS = 0.05
NEGLECT_SECONDS = 1.0
"""A job that has been in line for this long has found no idle consumer."""
RETAINED_BYTES = 512 << 20
"""A process that has grown by this much between jobs makes way for a fresh one."""


def _lower_priority() -> None:
    """Of this thread and those that it starts. It cannot be raised again, so the thread ends."""
    if sys.platform == "linux":  # Elsewhere it would be that of the whole process.
        os.nice(BUSY_OWNER_NICENESS)


class Consumer:
    def __init__(
        self,
        backend: Backend,
        worker: str,
        lane: Lane,
        statuses: Sequence[SharedStatus],
        index: int,
    ) -> None:
        self._worker = worker
        self._backend = backend
        self._lane = lane
        self._statuses = statuses
        self._index = index
        self._status = statuses[index]
        self._turns = 0
        self._shared = False
        self._passed_on_at = -math.inf
        self._blas = ThreadpoolController()
        self._process = psutil.Process()
        self._idle_bytes = self._process.memory_info().rss

    def serve(self) -> None:
        if self._lane == "long":
            os.nice(LONG_LANE_NICENESS)
        while not self._store_answers():
            time.sleep(RETRY_SECONDS)
        self._backend.broker.consume(self._lane, self._handle, self._become_ready)

    def _become_ready(self) -> None:
        self._status.ready = True

    def _store_answers(self) -> bool:
        with suppress(StoreUnavailable):
            self._backend.store.ping()
            return True
        return False

    def _handle(self, job_id: str) -> None:
        if self._status.draining:
            self._backend.broker.send(self._lane, job_id)
            os._exit(0)
        # If a claim cannot be stored, a sweeper sends the message again.
        with suppress(StoreUnavailable, StoreFull):
            self._backend.store.set_clock()
            job = self._claim_in_turn() or self._claim_named(job_id)
            while job:
                self._run(job)
                # Another consumer may have taken a message that it could not act on.
                job = None if self._backend.broker.backlog(self._lane) else self._claim_in_turn()

    def _claim_in_turn(self) -> Job | None:
        leases = self._backend.leases
        for owner in leases.owners_in_turn(self._lane):
            claim = partial(leases.claim_next, self._lane, owner, self._worker)
            if job := self._within_share(owner, claim):
                return job
        return None

    def _claim_named(self, job_id: str) -> Job | None:
        """Version 0.1.0 kept no lines, so only its messages lead to the jobs that it stored."""
        named = self._backend.repository.read(job_id)
        if named is None or not named.waiting:
            return None
        if named.in_line_since is not None:
            self._pass_on(job_id)
            return None
        claim = partial(self._backend.leases.claim, job_id, self._lane, self._worker)
        return self._within_share(named.owner, claim)

    def _pass_on(self, job_id: str) -> None:
        """This machine has its share of the owner or of the job, but another may be idle."""
        broker, now = self._backend.broker, time.monotonic()
        if now > self._passed_on_at + PASS_ON_SECONDS and not broker.backlog(self._lane):
            self._passed_on_at = now
            if self._backend.store.total(WORKERS) > 1:
                broker.send(self._lane, job_id)

    def _within_share(self, owner: str, claim: Callable[[], Job | None]) -> Job | None:
        """One owner never takes the last consumer, so that another's job can start at once."""
        job, name = None, owner.encode()
        try:
            for _ in range(2):
                self._status.owner = name
                share, holders = self._share(), self._holders(owner)
                if len(holders) <= share:
                    job = claim()
                    break
                self._status.owner = b""
                if sum(status.turn != 0 for status in holders) >= share:
                    break
                time.sleep(0.002 * self._index)  # Two that collide try again, one by one.
        finally:
            if job is None:
                self._status.owner = b""
        return job

    def _share(self) -> int:
        return max(sum(status.ready for status in self._statuses) - 1, 1)

    def _holders(self, owner: str) -> list[SharedStatus]:
        return [status for status in self._statuses if status.owner == owner.encode()]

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
            work = Work(threads, self._report)
            if self._gives_way(job):
                with ThreadPoolExecutor(1, initializer=_lower_priority) as thread:
                    thread.submit(self._run_piece, job, work).result()
            else:
                self._run_piece(job, work)
        finally:
            status.turn, status.owner = 0, b""
        grown = self._process.memory_info().rss - self._idle_bytes
        if status.draining or grown > RETAINED_BYTES:
            os._exit(0)

    def _run_piece(self, job: Job, work: Work) -> None:
        kind, team = KINDS.get(job.kind), None
        if self._lane == "long" and kind and kind.runs_as_team:
            team = TeamMember(self._backend, job, partial(self._keeps_one_waiting, job))
        with member_of(team):
            PieceRunner(self._backend, job, work).run()
        if team:
            team.clear_up()

    def _keeps_one_waiting(self, job: Job) -> bool:
        """Whether a job that has no worker at all could have this consumer."""
        backend = self._backend
        for owner in backend.leases.owners_in_turn(self._lane):
            if owner == job.owner or len(self._holders(owner)) < self._share():
                line, since = line_index(self._lane, owner), backend.store.now() - NEGLECT_SECONDS
                waiting = map(
                    backend.repository.read, backend.store.members(line, below=since, limit=4)
                )
                if any(one and not one.leases for one in waiting):
                    return True
        return False

    def _gives_way(self, job: Job) -> bool:
        """Whether its owner has more unfinished jobs in a lane that several keys use."""
        store, lane = self._backend.store, self._lane
        with suppress(StoreUnavailable):
            self._shared = self._shared or len(store.members(turns_index(lane), limit=2)) > 1
            return self._shared and store.total(open_index(lane, job.owner)) > 1
        return False

    def _share_of_threads(self, job: Job) -> int:
        """All cores for a piece that runs alone, and an equal share beside others."""
        running = sum(status.turn != 0 for status in self._statuses)
        about_to_run = max(job.chunks - job.next_piece, 0)
        return max(1, self._backend.settings.threads // (running + about_to_run))

    def _report(self, fraction: float) -> None:
        self._status.progress = fraction
        if self._status.stop_turn == self._status.turn:
            raise Cancelled
