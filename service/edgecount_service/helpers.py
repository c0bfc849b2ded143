"""Processes that do the server's slow chores, so that it keeps answering meanwhile.

They read large bodies and uploads, and draw reports. Input that crashes a parser or fills the
memory takes only a helper with it.
"""

import asyncio
import multiprocessing
import signal
from collections.abc import Callable
from concurrent.futures.process import BrokenProcessPool
from typing import Concatenate, ParamSpec, TypeVar, cast

from fastapi import HTTPException
from pebble import ProcessExpired, ProcessPool

from edgecount_service import chores
from edgecount_service.problems import RETRY_SOON
from edgecount_worker.backend import Backend
from edgecount_worker.processes import EXIT_OVER_LIMIT

Arguments = ParamSpec("Arguments")
Outcome = TypeVar("Outcome")

HELPERS = 2
CHORE_SECONDS = 600


class Helpers:
    """They start with the first chore."""

    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._pool: ProcessPool | None = None

    async def run(
        self,
        chore: Callable[Concatenate[Backend, Arguments], Outcome],
        *arguments: Arguments.args,
        **keywords: Arguments.kwargs,
    ) -> Outcome:
        if self._pool is None or not self._pool.active:
            self.stop()
            self._pool = ProcessPool(
                HELPERS,
                initializer=chores.prepare,
                initargs=(self._backend.settings, self._backend.broker),
                context=multiprocessing.get_context("spawn"),
            )
        future = self._pool.schedule(
            chores.with_backend, (chore, *arguments), keywords, CHORE_SECONDS
        )
        try:
            return cast(Outcome, await asyncio.wrap_future(future))
        except TimeoutError:
            detail = f"reading this took more than {CHORE_SECONDS} seconds; send less at once"
            raise HTTPException(413, detail) from None
        except (ProcessExpired, BrokenProcessPool, MemoryError) as error:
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
