"""What the embedded store needs of its folder: one writer at a time, and room for erasing."""

import fcntl
import os
import shutil
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeVar

from edgecount_worker.errors import StoreFull, StoreUnavailable

Outcome = TypeVar("Outcome")

LOCK_SECONDS = 2.0
BUSY = "another process holds the lock on the data folder"

RESERVE_BYTES = 64 << 20
"""New work leaves this much of the disk for the results of accepted jobs, and for erasing."""
HELD_BYTES, LENT_BYTES = 16 << 20, 1 << 20


class FolderLock:
    """Between threads and between processes. The holder may be frozen, so waiting is limited."""

    def __init__(self, folder: Path) -> None:
        self._threads = threading.Lock()
        self._descriptor = os.open(folder, os.O_RDONLY)

    @contextmanager
    def held(self) -> Iterator[None]:
        begin = time.monotonic()
        if not self._threads.acquire(timeout=LOCK_SECONDS):
            raise StoreUnavailable(BUSY)
        try:
            while not self._take():
                if (waited := time.monotonic() - begin) > LOCK_SECONDS:
                    raise StoreUnavailable(BUSY)
                time.sleep(min(waited / 8, 0.005))  # flock has no time limit of its own.
            yield
        finally:
            fcntl.flock(self._descriptor, fcntl.LOCK_UN)
            self._threads.release()

    def _take(self) -> bool:
        with suppress(BlockingIOError):
            fcntl.flock(self._descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return True
        return False


class DiskReserve:
    """Part of it is held in an empty file, because other programs can fill the disk too."""

    def __init__(self, path: Path) -> None:
        self._path = path

    def room(self) -> int:
        """What is free beyond the reserve."""
        return shutil.disk_usage(self._path.parent).free + self._held() - RESERVE_BYTES

    def restore(self) -> None:
        if hasattr(os, "posix_fallocate") and self._held() < HELD_BYTES and self.room() > 0:
            with suppress(OSError):
                self._path.touch(mode=0o600)
                with self._path.open("r+b") as file:
                    os.posix_fallocate(file.fileno(), 0, HELD_BYTES)

    def lend(self, write: Callable[[], Outcome]) -> Outcome:
        """Give up held room, a little at a time, until the write succeeds."""
        while True:
            try:
                return write()
            except StoreFull:
                if not (held := self._held()):
                    raise
                os.truncate(self._path, max(held - LENT_BYTES, 0))

    def _held(self) -> int:
        with suppress(FileNotFoundError):
            return self._path.stat().st_size
        return 0
