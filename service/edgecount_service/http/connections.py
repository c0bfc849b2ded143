"""Uvicorn's connections, with limits on a caller who is slow to send headers or to read."""

import asyncio
from typing import Any, ClassVar

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

MAX_HEADER_BYTES = 64 << 10


class Connection(HttpToolsProtocol):
    """It gives each request a future, `state.left`, which is done when the caller has gone."""

    seconds: ClassVar[float]

    @classmethod
    def allowing(cls, seconds: float) -> type["Connection"]:
        return type(cls.__name__, (cls,), {"seconds": seconds})

    def connection_made(self, transport: Any) -> None:
        super().connection_made(transport)
        self._left = self.loop.create_future()
        self._header_bytes: int | None = None
        self._reading: asyncio.TimerHandle | None = None
        self._writing: asyncio.TimerHandle | None = None
        self._expect_headers()

    def connection_lost(self, exc: Exception | None) -> None:
        super().connection_lost(exc)
        for timer in filter(None, (self._reading, self._writing)):
            timer.cancel()
        self._left.set_result(None)

    def data_received(self, data: bytes) -> None:
        if self.cycle is None or self.cycle.response_complete:
            self._expect_headers()  # Or the rest of a body that was refused.
        super().data_received(data)
        if self._header_bytes is not None:
            self._header_bytes += len(data)
            if self._header_bytes > MAX_HEADER_BYTES:
                self.send_400_response(f"The headers take more than {MAX_HEADER_BYTES:,} bytes.")

    def _expect_headers(self) -> None:
        if self._reading is None:
            self._reading = self.loop.call_later(self.seconds, self.transport.close)

    def on_message_begin(self) -> None:
        super().on_message_begin()
        self.scope["state"]["left"] = self._left
        self._header_bytes = 0

    def on_headers_complete(self) -> None:
        if self._reading is not None:
            self._reading.cancel()
        self._reading = self._header_bytes = None
        super().on_headers_complete()

    def on_message_complete(self) -> None:
        super().on_message_complete()
        if not self.pipeline:  # A connection that is not read is never seen to close.
            self.flow.resume_reading()

    def pause_writing(self) -> None:
        super().pause_writing()
        self._check_writing(unsent_before=float("inf"))

    def resume_writing(self) -> None:
        super().resume_writing()
        if self._writing is not None:
            self._writing.cancel()

    def _check_writing(self, unsent_before: float) -> None:
        if (unsent := self.transport.get_write_buffer_size()) >= unsent_before:
            self.transport.abort()
        else:
            self._writing = self.loop.call_later(self.seconds, self._check_writing, unsent)
