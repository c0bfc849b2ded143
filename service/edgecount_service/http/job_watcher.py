"""Waiting for jobs without holding a thread."""

import asyncio
import math
import threading
import time
from collections import Counter, defaultdict
from collections.abc import AsyncGenerator, Iterator
from contextlib import contextmanager, suppress

from edgecount_service.http.turns import CALLER
from edgecount_worker.backend import Backend
from edgecount_worker.errors import NotFound, StoreFull, StoreUnavailable
from edgecount_worker.jobs.manager import StoredJob
from edgecount_worker.jobs.state import Job

POLL_SECONDS = 0.25
"""Only the end of a job is announced, and an announcement can be lost."""
POLLS_PER_SECOND, SLOWEST_POLL_SECONDS = 50, 2.0
"""Many waits of one key are polled less often."""
CLOSING_SECONDS = 2.0
FORSAKEN_SECONDS = 5.0


class JobWatcher:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._alarms: defaultdict[str, set[asyncio.Event]] = defaultdict(set)
        self._waits: Counter[str] = Counter()
        self._forsaken: set[str] = set()
        self._closing_since = math.inf

    def start(self) -> None:
        loop = asyncio.get_running_loop()

        def listen() -> None:
            with suppress(RuntimeError):  # The loop has closed.
                for job_id in self._backend.broker.announcements():
                    loop.call_soon_threadsafe(self._ring, job_id)

        threading.Thread(target=listen, name="announcements", daemon=True).start()

    def close(self) -> None:
        """Cut every wait short, so that callers leave with their job's id."""
        self._closing_since = min(self._closing_since, time.monotonic())

    def _last_moment(self, job: Job) -> float:
        may_end_in_drain = job.status == "running" and not job.chunks
        drain = self._backend.settings.drain_seconds if may_end_in_drain else 0
        return self._closing_since + drain + CLOSING_SECONDS

    def _ring(self, job_id: str) -> None:
        for alarm in self._alarms.get(job_id, ()):
            alarm.set()

    def forsake(self, job: Job) -> None:
        """Cancel a job whose id reached nobody, unless someone soon asks for it."""

        def cancel() -> None:
            with suppress(NotFound, StoreUnavailable, StoreFull):
                self._backend.jobs.cancel_unless_shared(job)

        def cancel_if_forsaken() -> None:
            if job.id in self._forsaken and job.id not in self._alarms:
                loop.run_in_executor(None, cancel)
            self._forsaken.discard(job.id)

        loop = asyncio.get_running_loop()
        self._forsaken.add(job.id)
        loop.call_later(FORSAKEN_SECONDS, cancel_if_forsaken)

    def want(self, job_id: str) -> None:
        self._forsaken.discard(job_id)

    async def states(self, found: StoredJob, seconds: float) -> AsyncGenerator[StoredJob]:
        """The job again and again, until it ends, the time is up or the caller leaves."""
        job, deadline, left = found.job, time.monotonic() + seconds, CALLER.get().left
        with self._alarm(job, left) as alarm:
            while not (found.job.ended or left.done()) and time.monotonic() < min(
                deadline, self._last_moment(found.job)
            ):
                alarm.clear()
                # The job is safe in an outage, so the caller keeps its last known state.
                with suppress(StoreUnavailable):
                    found = await asyncio.to_thread(self._backend.jobs.find, job.owner, job.id)
                yield found
                if not found.job.ended:
                    pause = min(self._poll_seconds(job.owner), deadline - time.monotonic())
                    with suppress(TimeoutError):
                        async with asyncio.timeout(pause):
                            await alarm.wait()

    def _poll_seconds(self, owner: str) -> float:
        return min(max(POLL_SECONDS, self._waits[owner] / POLLS_PER_SECOND), SLOWEST_POLL_SECONDS)

    @contextmanager
    def _alarm(self, job: Job, left: asyncio.Future[None]) -> Iterator[asyncio.Event]:
        """It rings when the job's end is announced, and when the caller leaves."""
        alarm = asyncio.Event()

        def ring(_: object) -> None:
            alarm.set()

        self._alarms[job.id].add(alarm)
        self._waits[job.owner] += 1
        left.add_done_callback(ring)
        try:
            yield alarm
        finally:
            left.remove_done_callback(ring)
            self._waits[job.owner] -= 1
            self._alarms[job.id].discard(alarm)
            if not self._alarms[job.id]:
                del self._alarms[job.id]

    async def until_ended(self, found: StoredJob, seconds: float) -> StoredJob:
        async for latest in self.states(found, seconds):
            found = latest
        return found
