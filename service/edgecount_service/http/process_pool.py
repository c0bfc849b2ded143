"""A pool of processes for the server's slow tasks, so that it keeps answering meanwhile.

They read large bodies and uploads, and draw reports. Input that crashes a parser or fills the
memory takes only one of them with it.
"""

import asyncio
import multiprocessing
import os
import signal
from collections.abc import Callable
from concurrent.futures.process import BrokenProcessPool
from contextlib import AsyncExitStack
from ctypes import c_bool
from multiprocessing.resource_sharer import DupFd
from typing import Any, Concatenate, ParamSpec, TypeVar, cast

import pebble
from fastapi import HTTPException

from edgecount_service.http import pool_process
from edgecount_service.http.problems import RETRY_SOON
from edgecount_service.http.turns import CALLER, Turns
from edgecount_worker.backend import Backend
from edgecount_worker.runtime.forkserver import EXIT_OVER_LIMIT

Arguments = ParamSpec("Arguments")
Outcome = TypeVar("Outcome")

SPAWN = multiprocessing.get_context("spawn")
PROCESSES = 4
"""Where there are several keys, one key's turns leave a process for the others."""
TASK_SECONDS = 600
RETAINED_BYTES = 400 << 20
"""A process that is larger than this after its task makes way for a fresh one."""


class _Helper:
    """One process, which starts with its first task."""

    def __init__(self, backend: Backend) -> None:
        self._unwanted = SPAWN.RawValue(c_bool)
        self._settings = (backend.settings, backend.broker, self._unwanted)
        self._pool: pebble.ProcessPool | None = None

    async def run(self, task: Callable[..., Any], arguments: Any, keywords: Any) -> Any:
        if self._pool is None or not self._pool.active:
            await asyncio.to_thread(self.stop)
            self._pool = pebble.ProcessPool(
                1,
                initializer=pool_process.prepare,
                initargs=self._settings,
                context=SPAWN,
            )
        self._unwanted.value = False
        future = asyncio.wrap_future(
            self._pool.schedule(
                pool_process.with_backend, (task, *arguments), keywords, TASK_SECONDS
            )
        )
        either: list[asyncio.Future[Any]] = [future, CALLER.get().left]
        await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
        self._unwanted.value = not future.done()
        outcome, refusal, resident_bytes = await future
        if resident_bytes > RETAINED_BYTES:
            await asyncio.to_thread(self.stop)
        if refusal:
            raise refusal
        return outcome

    def stop(self) -> None:
        if self._pool is not None:
            self._pool.stop()  # type: ignore[no-untyped-call]
            self._pool.join()
            self._pool = None


class ProcessPool:
    def __init__(self, backend: Backend) -> None:
        self._helpers = [_Helper(backend) for _ in range(PROCESSES)]
        # The last to come back goes out first, so that no more start than are needed at once.
        self._idle = asyncio.LifoQueue[_Helper]()
        for helper in self._helpers:
            self._idle.put_nowait(helper)
        self._bulk_turns, self._brief_turns = Turns(2), Turns(1 if backend.settings.shared else 2)

    async def run(
        self,
        task: Callable[Concatenate[Backend, Arguments], Outcome],
        *arguments: Arguments.args,
        **keywords: Arguments.kwargs,
    ) -> Outcome:
        """A task on input of any size."""
        return cast(Outcome, await self._run(self._bulk_turns, task, arguments, keywords))

    async def run_brief(
        self,
        task: Callable[Concatenate[Backend, Arguments], Outcome],
        *arguments: Arguments.args,
        **keywords: Arguments.kwargs,
    ) -> Outcome:
        """A task that should not wait for the same key's uploads."""
        return cast(Outcome, await self._run(self._brief_turns, task, arguments, keywords))

    async def _run(
        self, turns: Turns, task: Callable[..., Any], arguments: Any, keywords: Any
    ) -> Any:
        async with AsyncExitStack() as held:
            try:
                await held.enter_async_context(turns.taken())
                helper = await self._idle.get()
                held.callback(self._idle.put_nowait, helper)
                CALLER.get().check_present()
            except BaseException:
                _close_descriptors(arguments)
                raise
            try:
                return await helper.run(task, arguments, keywords)
            except TimeoutError:
                detail = f"reading this took more than {TASK_SECONDS} seconds; send less at once"
                raise HTTPException(413, detail) from None
            except (pebble.ProcessExpired, BrokenProcessPool, MemoryError) as error:
                CALLER.get().check_present()
                raise _explain(error) from None

    def stop(self) -> None:
        for helper in self._helpers:
            helper.stop()


def _close_descriptors(arguments: Any) -> None:
    """Those meant for a task that will not run. Each would keep a spooled body on the disk."""
    for argument in arguments:
        if isinstance(argument, list | tuple):
            _close_descriptors(argument)
        elif isinstance(argument, DupFd):
            os.close(argument.detach())


def _explain(error: Exception) -> HTTPException:
    exit_code = getattr(error, "exitcode", None)
    if isinstance(error, MemoryError) or exit_code == EXIT_OVER_LIMIT:
        return HTTPException(413, "reading this takes more memory than a job may use; send less")
    if exit_code in (-signal.SIGABRT, -signal.SIGSEGV):
        return HTTPException(422, "the reader could not cope with this file; it may be damaged")
    return HTTPException(503, "a helper process was stopped; retry", RETRY_SOON)
