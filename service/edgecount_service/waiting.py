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
from edgecount_worker.jobs import Found

POLL_SECONDS = 0.25
"""Only the end of a job is announced, and an announcement can be lost."""
CLOSING_SECONDS = 5.0


class Waiting:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._alarms: defaultdict[str, set[asyncio.Event]] = defaultdict(set)
        self._closes_at = math.inf

    def start(self) -> None:
        loop = asyncio.get_running_loop()

        def listen() -> None:
            with suppress(RuntimeError):  # The loop has closed.
                for job_id in self._backend.broker.announcements():
                    loop.call_soon_threadsafe(self._ring, job_id)

        threading.Thread(target=listen, name="announcements", daemon=True).start()

    def close(self) -> None:
        """Cut every wait short, so that callers leave with their job's id."""
        self._closes_at = min(self._closes_at, time.monotonic() + CLOSING_SECONDS)

    def _ring(self, job_id: str) -> None:
        for alarm in self._alarms.get(job_id, ()):
            alarm.set()

    async def states(self, found: Found, seconds: float) -> AsyncGenerator[Found]:
        """The job again and again, until it ends or the time is up."""
        job, alarm, deadline = found.job, asyncio.Event(), time.monotonic() + seconds
        self._alarms[job.id].add(alarm)
        try:
            while not found.job.ended and time.monotonic() < min(deadline, self._closes_at):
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

    async def until_ended(self, found: Found, seconds: float) -> Found:
        async for latest in self.states(found, seconds):
            found = latest
        return found
