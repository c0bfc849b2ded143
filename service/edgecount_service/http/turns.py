"""How keys take turns at the server's threads and helper processes."""

import asyncio
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import ParamSpec, TypeVar

from fastapi import HTTPException
from starlette.requests import ClientDisconnect

from edgecount_service.http.problems import RETRY_SOON
from edgecount_worker.errors import StoreUnavailable

Arguments = ParamSpec("Arguments")
Outcome = TypeVar("Outcome")

WAIT_SECONDS = 600
FREE_SECONDS, MAX_DEBT_SECONDS, REPAID_SHARE = 0.01, 0.5, 0.01


@dataclass(frozen=True)
class Caller:
    owner: str
    left: asyncio.Future[None]
    """Done once the connection has closed."""
    prefix: str = ""
    """What a proxy puts before the service's paths."""

    def check_present(self) -> None:
        if self.left.done():
            raise ClientDisconnect


CALLER: ContextVar[Caller] = ContextVar("caller")
"""Of the request in hand."""


class Turns:
    """Each key has a few turns at once, so only a few of its calls are ever ahead of another's."""

    def __init__(self, each: int) -> None:
        self._places = defaultdict[str, asyncio.Semaphore](lambda: asyncio.Semaphore(each))
        self._outage = (0.0, "")

    @asynccontextmanager
    async def taken(self) -> AsyncIterator[None]:
        places, since = self._places[CALLER.get().owner], time.monotonic()
        try:
            async with asyncio.timeout(WAIT_SECONDS):
                await places.acquire()
        except TimeoutError:
            detail = "this key's earlier requests are still in hand; send fewer at once"
            raise HTTPException(503, detail, RETRY_SOON) from None
        try:
            if self._outage[0] > since:  # Else each would wait out the same silence in its turn.
                raise StoreUnavailable(self._outage[1])
            try:
                yield
            except StoreUnavailable as error:
                self._outage = (time.monotonic(), str(error))
                raise
        finally:
            places.release()

    async def in_thread(
        self,
        call: Callable[Arguments, Outcome],
        *arguments: Arguments.args,
        **keywords: Arguments.kwargs,
    ) -> Outcome:
        async with self.taken():
            return await asyncio.to_thread(call, *arguments, **keywords)


class Budget:
    """The processor time that a key's bodies may take in the server, which all keys wait for."""

    def __init__(self) -> None:
        self._repaid_at: defaultdict[str, float] = defaultdict(float)

    def is_spent(self, owner: str) -> bool:
        return (self._repaid_at[owner] - time.monotonic()) * REPAID_SHARE > MAX_DEBT_SECONDS

    def charged(self, owner: str, call: Callable[[], Outcome]) -> Outcome:
        begin = time.thread_time()
        try:
            return call()
        finally:
            debt = max(time.thread_time() - begin - FREE_SECONDS, 0)
            since = max(self._repaid_at[owner], time.monotonic())
            self._repaid_at[owner] = since + debt / REPAID_SHARE
