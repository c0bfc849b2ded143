"""Keeps one machine's worker processes running, and watches each from the outside.

Heartbeats, limits and cancelling all happen here, so they work whatever a computation does: hold
the interpreter's lock for a minute, never report progress, or crash.
"""

import ctypes
import logging
import math
import socket
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from multiprocessing.process import BaseProcess
from typing import Any

import psutil

from edgecount_worker.backend import Backend
from edgecount_worker.board import Board
from edgecount_worker.brokers.base import LANES, Broker, Lane
from edgecount_worker.errors import StoreFull, StoreUnavailable
from edgecount_worker.ids import new_id
from edgecount_worker.job import OUT_OF_MEMORY, Failure
from edgecount_worker.logs import configure_logs
from edgecount_worker.processes import CONTEXT, follow_parent
from edgecount_worker.settings import Settings
from edgecount_worker.stores.base import Batch, Entry
from edgecount_worker.sweeper import WORKERS

log = logging.getLogger(__name__)

TICK_SECONDS = 0.1
HEARTBEAT_SECONDS = 0.4
STOP_SECONDS = 2.0
"""How long an unwanted piece has to stop by itself, before its process is killed."""
RESTART_SECONDS = 1.0
"""The least time between two starts of one slot."""


def _serve_slot(
    settings: Settings, broker: Broker, lane: Lane, boards: Sequence[Board], index: int
) -> None:
    from edgecount_worker.slot import Slot  # It imports numba, which only a worker may.

    follow_parent()
    configure_logs(settings.log_level)
    try:
        Slot(Backend(settings, broker), lane, boards, index).serve()
    except Exception:
        log.exception("worker process stopped")


class _Watched:
    """One slot: its process, and the piece that it holds."""

    def __init__(self, backend: Backend, lane: Lane, boards: Any, index: int) -> None:
        self._backend = backend
        self._arguments = (backend.settings, backend.broker, lane, boards, index)
        self.board: Board = boards[index]
        self._process: BaseProcess | None = None
        self._handle: psutil.Process | None = None
        self._started_at = self._beat_at = self._stop_asked_at = -math.inf

    @property
    def running(self) -> bool:
        return self._process is not None

    def start_if_down(self) -> None:
        if self._process is None and time.monotonic() > self._started_at + RESTART_SECONDS:
            self._started_at = time.monotonic()
            process = CONTEXT.Process(target=_serve_slot, args=self._arguments)
            process.start()
            self._process = process
            with suppress(psutil.Error):
                self._handle = psutil.Process(process.pid)

    def watch(self) -> None:
        if self._process is None:
            return
        board = self.board.snapshot()
        if not self._process.is_alive():
            self.stop(lost=True)
        elif board.turn:
            self._watch_piece(board)

    def _watch_piece(self, board: Board) -> None:
        now = time.monotonic()
        if failure := self._limit_passed(now - board.started_at):
            last = self._kill()
            self._backend.leases.fail(board.claim, failure)
            if last.turn not in (0, board.turn):
                self._backend.leases.release(last.claim, lost=False)
        elif board.stop_turn == board.turn:
            if now > self._stop_asked_at + STOP_SECONDS:
                self.stop(lost=False)
        elif now > max(self._beat_at, board.started_at) + HEARTBEAT_SECONDS:
            self._beat_at = now
            if not self._backend.leases.renew(board.claim, board.progress):
                self.board.stop_turn, self._stop_asked_at = board.turn, now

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
        if (board := self._kill()).turn:
            log.warning("piece interrupted", extra={"job_id": board.claim.job_id, "lost": lost})
            self._backend.leases.release(board.claim, lost=lost)

    def _kill(self) -> Board:
        """Returns the board as the process left it."""
        if self._handle is not None:
            with suppress(psutil.Error):
                self._handle.kill()
        if self._process is not None:
            self._process.join()
            self._process.close()
        last, self._process, self._handle = self.board.snapshot(), None, None
        ctypes.memset(ctypes.byref(self.board), 0, ctypes.sizeof(Board))
        return last


class Supervisor:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._name = f"{socket.gethostname()}/{new_id()}"
        self._listed_at = -math.inf
        self._deadline: float | None = None
        self._thread = threading.Thread(target=self._run, name="supervisor", daemon=True)
        self._slots: list[_Watched] = []
        for lane in LANES:
            boards = CONTEXT.RawArray(Board, backend.settings.threads)
            self._slots += [_Watched(backend, lane, boards, index) for index in range(len(boards))]

    @property
    def ready(self) -> bool:
        return self._deadline is None and any(slot.board.ready for slot in self._slots)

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
        """Wait for the drain, but not for a template that is still compiling."""
        while self._thread.is_alive() and (self._deadline is None or self._has_processes()):
            self._thread.join(TICK_SECONDS)

    def _has_processes(self) -> bool:
        return self._listed_at > -math.inf or any(slot.running for slot in self._slots)

    def _run(self) -> None:
        while not self._drained():
            for slot in self._slots:
                self._guarded(slot.watch)
            # Only now, because a start waits for the template if that has to be started again.
            for slot in self._slots:
                if self._deadline is None:
                    self._guarded(slot.start_if_down)
            self._guarded(self._stay_listed)
            time.sleep(TICK_SECONDS)
        for slot in self._slots:
            self._guarded(slot.stop, lost=False)
        self._guarded(self._backend.store.commit, Batch(unindex=[(WORKERS, self._name)]))

    def _drained(self) -> bool:
        if self._deadline is None:
            return False
        for slot in self._slots:
            slot.board.draining = True
        return time.monotonic() > self._deadline or not any(s.board.turn for s in self._slots)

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
