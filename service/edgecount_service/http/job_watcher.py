"""Waiting for jobs without holding a thread."""

import asyncio
import math
import threading
import time
from collections import defaultdict
from collections.abc import AsyncGenerator
from contextlib import suppress

from edgecount_worker.backend import Backend
from edgecount_worker.errors import StoreUnavailable
from edgecount_worker.jobs.manager import StoredJob
from edgecount_worker.jobs.state import Job

POLL_SECONDS = 0.25
"""Only the end of a job is announced, and an announcement can be lost."""
CLOSING_SECONDS = 2.0


class JobWatcher:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._alarms: defaultdict[str, set[asyncio.Event]] = defaultdict(set)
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

    async def states(self, found: StoredJob, seconds: float) -> AsyncGenerator[StoredJob]:
        """The job again and again, until it ends or the time is up."""
        job, alarm, deadline = found.job, asyncio.Event(), time.monotonic() + seconds
        self._alarms[job.id].add(alarm)
        try:
            while not found.job.ended and time.monotonic() < min(
                deadline, self._last_moment(found.job)
            ):
                alarm.clear()
                # The job is safe in an outage, so the caller keeps its last known state.
                with suppress(StoreUnavailable):
                    found = await asyncio.to_thread(self._backend.jobs.find, job.owner, job.id)
                yield found
                if not found.job.ended:
                    with suppress(TimeoutError):
                        async with asyncio.timeout(min(POLL_SECONDS, deadline - time.monotonic())):
                            await alarm.wait()
        finally:
            self._alarms[job.id].discard(alarm)
            if not self._alarms[job.id]:
                del self._alarms[job.id]

    async def until_ended(self, found: StoredJob, seconds: float) -> StoredJob:
        async for latest in self.states(found, seconds):
            found = latest
        return found
