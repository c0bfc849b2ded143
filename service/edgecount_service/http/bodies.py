"""Limits on request bodies as they arrive: in size, in time, and for each key."""

import asyncio
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager

from fastapi import HTTPException
from starlette.datastructures import Headers
from starlette.types import Message, Receive

from edgecount_service.http.problems import RETRY_SOON
from edgecount_worker.errors import TooLarge
from edgecount_worker.settings import Settings

SLOWEST_BYTES_PER_SECOND = 1000
MAX_OPEN_REQUESTS = 1000
BUFFERED_BYTES, MAX_ARRIVING = 64 << 10, 100
"""A body that is arriving holds buffers, so a key may have only so many past this size."""
OPEN_BODIES = 2
"""Where there are several keys, each may have this many bodies of the largest size in hand."""
CLOSE = {"Connection": "close"}


class BodyLimits:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._requests: Counter[str] = Counter()
        self._bytes: Counter[str] = Counter()
        self._arriving: defaultdict[str, set[Receive]] = defaultdict(set)
        self._pieces: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    @contextmanager
    def applied(self, owner: str, headers: Headers, receive: Receive) -> Iterator[Receive]:
        """Refuse what the headers announce, and give a `receive` that refuses the rest."""
        _check_encoding(headers)
        self._check_size(int(headers.get("content-length", 0)))
        size, allowance = 0, self._settings.client_seconds
        complete = False

        async def limited() -> Message:
            nonlocal size, allowance, complete
            if complete:
                return await receive()
            message, waited = await _within(allowance, receive)
            piece, complete = len(message.get("body", b"")), not message.get("more_body")
            earned = piece / SLOWEST_BYTES_PER_SECOND
            allowance = min(allowance - waited + earned, self._settings.client_seconds)
            size += piece
            self._bytes[owner] += piece
            if complete:
                self._arriving[owner].discard(receive)
            elif size > BUFFERED_BYTES:
                self._arriving[owner].add(receive)
            self._check_size(size)
            self._check_share(owner)
            if self._settings.shared and not complete:
                async with self._pieces[owner]:  # One piece a key in each round of the loop.
                    await asyncio.sleep(0)
            return message

        self._requests[owner] += 1
        try:
            self._check_share(owner)
            yield limited
        finally:
            self._requests[owner] -= 1
            self._bytes[owner] -= size
            self._arriving[owner].discard(receive)

    def _check_size(self, size: int) -> None:
        if size > self._settings.max_body_bytes:
            raise HTTPException(413, str(TooLarge(self._settings.max_body_bytes)))

    def _check_share(self, owner: str) -> None:
        most_bytes = OPEN_BODIES * self._settings.max_body_bytes
        crowded = self._requests[owner] > MAX_OPEN_REQUESTS or self._bytes[owner] > most_bytes
        crowded = crowded or len(self._arriving[owner]) > MAX_ARRIVING
        if crowded and owner and self._settings.shared:
            raise HTTPException(
                429,
                f"a key may have {MAX_OPEN_REQUESTS:,} requests, {MAX_ARRIVING} large bodies and "
                f"{most_bytes:,} bytes under way; send fewer at once",
                RETRY_SOON | CLOSE,
            )


async def _within(seconds: float, receive: Receive) -> tuple[Message, float]:
    begin = time.monotonic()
    try:
        async with asyncio.timeout(seconds):
            return await receive(), time.monotonic() - begin
    except TimeoutError:
        raise HTTPException(408, "the body stopped arriving; send it again", CLOSE) from None


def _check_encoding(headers: Headers) -> None:
    """A compressed body is expanded in a helper process, which a form never reaches whole."""
    form = headers.get("content-type", "").lower().startswith("multipart/")
    accepted = ["identity"] if form else ["identity", "gzip", "x-gzip"]
    if (headers.get("content-encoding") or "identity").lower() not in accepted:
        remedy = "compress the file, not the form" if form else "use gzip, or none"
        raise HTTPException(
            415,
            f"this Content-Encoding cannot be read; {remedy}",
            {"Accept-Encoding": ", ".join(accepted)},
        )
