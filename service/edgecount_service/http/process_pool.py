"""A pool of processes for the server's slow tasks, so that it keeps answering meanwhile.

They read large bodies and uploads, and draw reports. Input that crashes a parser or fills the
memory takes only one of them with it.
"""

import asyncio
import multiprocessing
import signal
from collections.abc import Callable
from concurrent.futures.process import BrokenProcessPool
from typing import Concatenate, ParamSpec, TypeVar, cast

import pebble
from fastapi import HTTPException

from edgecount_service.http import pool_process
from edgecount_service.http.problems import RETRY_SOON
from edgecount_worker.backend import Backend
from edgecount_worker.runtime.forkserver import EXIT_OVER_LIMIT

Arguments = ParamSpec("Arguments")
Outcome = TypeVar("Outcome")

PROCESSES = 2
TASK_SECONDS = 600


class ProcessPool:
    """Its processes start with the first task."""

    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._pool: pebble.ProcessPool | None = None

    async def run(
        self,
        task: Callable[Concatenate[Backend, Arguments], Outcome],
        *arguments: Arguments.args,
        **keywords: Arguments.kwargs,
    ) -> Outcome:
        if self._pool is None or not self._pool.active:
            self.stop()
            self._pool = pebble.ProcessPool(
                PROCESSES,
                initializer=pool_process.prepare,
                initargs=(self._backend.settings, self._backend.broker),
                context=multiprocessing.get_context("spawn"),
            )
        future = self._pool.schedule(
            pool_process.with_backend, (task, *arguments), keywords, TASK_SECONDS
        )
        try:
            return cast(Outcome, await asyncio.wrap_future(future))
        except TimeoutError:
            detail = f"reading this took more than {TASK_SECONDS} seconds; send less at once"
            raise HTTPException(413, detail) from None
        except (pebble.ProcessExpired, BrokenProcessPool, MemoryError) as error:
            raise _explain(error) from None

    def stop(self) -> None:
        if self._pool is not None:
            self._pool.stop()  # type: ignore[no-untyped-call]
            self._pool.join()


def _explain(error: Exception) -> HTTPException:
    exit_code = getattr(error, "exitcode", None)
    if isinstance(error, MemoryError) or exit_code == EXIT_OVER_LIMIT:
        return HTTPException(413, "reading this takes more memory than a job may use; send less")
    if exit_code in (-signal.SIGABRT, -signal.SIGSEGV):
        return HTTPException(422, "the reader could not cope with this file; it may be damaged")
    return HTTPException(503, "a helper process was stopped; retry", RETRY_SOON)
