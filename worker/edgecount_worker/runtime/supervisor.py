"""Keeps one machine's worker processes running, and watches each from the outside.

Heartbeats, limits and cancelling all happen here, so they work whatever a computation does: hold
the interpreter's lock for a minute, never report progress, or crash.
"""

import ctypes
import logging
import math
import signal
import sys
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from multiprocessing.process import BaseProcess
from typing import Any

import psutil

from edgecount_worker.backend import Backend
from edgecount_worker.brokers.base import LANES, Broker, Lane
from edgecount_worker.errors import CannotWork, StoreFull, StoreUnavailable
from edgecount_worker.jobs.state import OUT_OF_MEMORY, Failure
from edgecount_worker.runtime.forkserver import CONTEXT, follow_parent
from edgecount_worker.runtime.logs import configure_logs
from edgecount_worker.runtime.shared_status import SharedStatus
from edgecount_worker.runtime.workers import WORKERS, new_worker_name
from edgecount_worker.settings import Settings
from edgecount_worker.stores.base import Batch, Entry

log = logging.getLogger(__name__)

TICK_SECONDS = 0.1
HEARTBEAT_SECONDS = 0.4
STOP_SECONDS = 2.0
"""How long an unwanted piece has to stop by itself, before its process is killed."""
RESTART_SECONDS = 1.0
"""The least time between two starts of one consumer."""
QUICK_LIMIT_SECONDS = 2.0
"""Twice the longest estimate that the quick lane takes."""
MAX_FAILED_STARTS = 3
BROKEN_EXITS = (1, -signal.SIGILL, -signal.SIGSEGV, -signal.SIGABRT)


def _run_consumer(
    settings: Settings,
    broker: Broker,
    worker: str,
    lane: Lane,
    statuses: Sequence[SharedStatus],
    index: int,
) -> None:
    from edgecount_worker.runtime.consumer import Consumer  # The server has no use for it.

    follow_parent()
    configure_logs(settings.log_level)
    try:
        Consumer(Backend(settings, broker), worker, lane, statuses, index).serve()
    except StoreUnavailable as error:
        log.warning("worker process stopped", extra={"reason": str(error)})
    except Exception:
        log.exception("worker process stopped")
        sys.exit(1)


class _WatchedConsumer:
    """One consumer: its process, and the piece that it holds."""

    def __init__(
        self, backend: Backend, worker: str, lane: Lane, statuses: Any, index: int
    ) -> None:
        self._backend = backend
        self._lane = lane
        self.failed_starts = 0
        """Since it was last ready."""
        self._arguments = (backend.settings, backend.broker, worker, lane, statuses, index)
        self.status: SharedStatus = statuses[index]
        self._process: BaseProcess | None = None
        self._handle: psutil.Process | None = None
        self._started_at = self._beat_at = self._stop_asked_at = -math.inf

    @property
    def running(self) -> bool:
        return self._process is not None

    def start_if_down(self) -> None:
        if self._process is None and time.monotonic() > self._started_at + RESTART_SECONDS:
            self._started_at = time.monotonic()
            process = CONTEXT.Process(target=_run_consumer, args=self._arguments)
            try:
                process.start()
            except (EOFError, OSError) as error:  # The fork server has died, and has said why.
                log.error("worker process not started", extra={"reason": type(error).__name__})
                self.failed_starts += 1
                return
            self._process = process
            with suppress(psutil.Error):
                self._handle = psutil.Process(process.pid)

    def watch(self) -> None:
        if self._process is None:
            return
        status = self.status.snapshot()
        if status.ready:
            self.failed_starts = 0
        if not self._process.is_alive():
            self.failed_starts += not status.ready and self._process.exitcode in BROKEN_EXITS
            self.stop(lost=True)
        elif status.turn:
            self._watch_piece(status)

    def _watch_piece(self, status: SharedStatus) -> None:
        now = time.monotonic()
        if failure := self._limit_passed(now - status.started_at):
            last = self._kill()
            self._backend.leases.fail(status.claim, failure)
            if last.turn not in (0, status.turn):
                self._backend.leases.release(last.claim, lost=False)
        elif status.stop_turn == status.turn:
            if now > self._stop_asked_at + STOP_SECONDS:
                self.stop(lost=False)
        elif self._lane == "quick" and now > status.started_at + QUICK_LIMIT_SECONDS:
            if self._backend.leases.leave_quick_lane(status.claim):
                log.info("job moved to the long lane", extra={"job_id": status.claim.job_id})
            self.status.stop_turn, self._stop_asked_at = status.turn, now
        elif now > max(self._beat_at, status.started_at) + HEARTBEAT_SECONDS:
            self._beat_at = now
            if not self._backend.leases.renew(status.claim, status.progress):
                self.status.stop_turn, self._stop_asked_at = status.turn, now

    def _limit_passed(self, seconds: float) -> Failure | None:
        settings = self._backend.settings
        if seconds > settings.job_seconds:
            return Failure(
                "time_limit",
                f"the job ran past the time limit of {settings.job_seconds:g} seconds; try fewer "
                "rows or permutations, or raise EDGECOUNT_JOB_SECONDS",
            )
        with suppress(psutil.Error):
            if self._handle and self._handle.memory_info().rss > settings.job_memory_bytes:
                return OUT_OF_MEMORY
        return None

    def stop(self, *, lost: bool) -> None:
        """End the process, and hand back the piece that it held."""
        if (status := self._kill()).turn:
            log.warning("piece interrupted", extra={"job_id": status.claim.job_id, "lost": lost})
            self._backend.leases.release(status.claim, lost=lost)

    def _kill(self) -> SharedStatus:
        """Returns the status as the process left it."""
        if self._handle is not None:
            with suppress(psutil.Error):
                self._handle.kill()
        if self._process is not None:
            self._process.join()
            self._process.close()
        last, self._process, self._handle = self.status.snapshot(), None, None
        ctypes.memset(ctypes.byref(self.status), 0, ctypes.sizeof(SharedStatus))
        return last


class Supervisor:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._name = new_worker_name()
        self.failure: CannotWork | None = None
        self._listed_at = -math.inf
        self._deadline: float | None = None
        self._thread = threading.Thread(target=self._run, name="supervisor", daemon=True)
        self._consumers: list[_WatchedConsumer] = []
        for lane in LANES:
            # One more than the cores, which no single key can take.
            statuses = CONTEXT.RawArray(SharedStatus, backend.settings.threads + 1)
            self._consumers += [
                _WatchedConsumer(backend, self._name, lane, statuses, index)
                for index in range(len(statuses))
            ]

    @property
    def ready(self) -> bool:
        return self._deadline is None and any(consumer.status.ready for consumer in self._consumers)

    def start(self) -> None:
        self._thread.start()

    def drain(self) -> None:
        """Take no more work, and give running pieces some time. Called again, give them none."""
        seconds = self._backend.settings.drain_seconds if self._deadline is None else 0
        self._deadline = time.monotonic() + seconds

    def stop(self) -> None:
        if self._deadline is None:
            self.drain()
        self.join()

    def join(self) -> None:
        """Wait for the drain, but not for a fork server that is still compiling."""
        while self._thread.is_alive() and (self._deadline is None or self._has_processes()):
            self._thread.join(TICK_SECONDS)

    def _has_processes(self) -> bool:
        return self._listed_at > -math.inf or any(consumer.running for consumer in self._consumers)

    def _run(self) -> None:
        while not self._drained():
            for consumer in self._consumers:
                self._guarded(consumer.watch)
            # Only now, because a start waits for the fork server if that has to be started again.
            for consumer in self._consumers:
                if self._deadline is None:
                    self._guarded(consumer.start_if_down)
                    self._give_up_if_broken()
            self._guarded(self._stay_listed)
            time.sleep(TICK_SECONDS)
        for consumer in self._consumers:
            self._guarded(consumer.stop, lost=False)
        self._guarded(self._backend.store.commit, Batch(unindex=[(WORKERS, self._name)]))

    def _give_up_if_broken(self) -> None:
        failed = sum(consumer.failed_starts for consumer in self._consumers)
        if failed >= MAX_FAILED_STARTS and not self.ready:
            self.failure = CannotWork(
                f"no worker process could start in {MAX_FAILED_STARTS} attempts; the error "
                "above gives the cause"
            )
            self.drain()

    def _drained(self) -> bool:
        if self._deadline is None:
            return False
        for consumer in self._consumers:
            consumer.status.draining = True
        busy = any(consumer.status.turn for consumer in self._consumers)
        return time.monotonic() > self._deadline or not busy

    def _stay_listed(self) -> None:
        store, lease = self._backend.store, self._backend.settings.lease_seconds
        if self.ready and time.monotonic() > self._listed_at + lease / 4:
            store.commit(Batch(index=[Entry(WORKERS, self._name, store.now() + lease, 1)]))
            self._listed_at = time.monotonic()

    @staticmethod
    def _guarded(step: Callable[..., object], *arguments: object, **keywords: object) -> None:
        """What the store could not be told is put right later, when the lease runs out."""
        try:
            with suppress(StoreUnavailable, StoreFull):
                step(*arguments, **keywords)
        except Exception:
            log.exception("supervision failed")
