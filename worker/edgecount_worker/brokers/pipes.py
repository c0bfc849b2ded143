"""The embedded broker: operating-system pipes, shared by the server and its worker processes."""

import fcntl
import os
import sys
import termios
from collections.abc import Callable, Iterator
from contextlib import suppress
from multiprocessing import Pipe

from edgecount_worker.brokers.base import LANES, Lane
from edgecount_worker.stores.ids import ID_LENGTH


class _Channel:
    """Ids have one short length, so the kernel moves each whole. There is no lock to die with."""

    def __init__(self) -> None:
        self._reader, self._writer = Pipe(duplex=False)
        os.set_blocking(self._writer.fileno(), False)

    def put(self, job_id: str) -> None:
        with suppress(BlockingIOError):
            os.write(self._writer.fileno(), job_id.encode())

    def __iter__(self) -> Iterator[str]:
        while message := os.read(self._reader.fileno(), ID_LENGTH):
            yield message.decode()

    def backlog(self) -> int:
        unread = fcntl.ioctl(self._reader.fileno(), termios.FIONREAD, bytes(4))
        return int.from_bytes(unread, sys.byteorder) // ID_LENGTH


class PipeBroker:
    def __init__(self) -> None:
        self._queues = {lane: _Channel() for lane in LANES}
        self._news = _Channel()

    def send(self, lane: Lane, job_id: str) -> None:
        self._queues[lane].put(job_id)

    def backlog(self, lane: Lane) -> int:
        return self._queues[lane].backlog()

    def check(self) -> None:
        """Pipes that could be opened work."""

    def consume(self, lane: Lane, handle: Callable[[str], None], ready: Callable[[], None]) -> None:
        ready()
        for job_id in self._queues[lane]:
            handle(job_id)

    def announce(self, job_id: str) -> None:
        self._news.put(job_id)

    def announcements(self) -> Iterator[str]:
        return iter(self._news)
