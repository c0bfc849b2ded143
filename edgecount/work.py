"""The threads that a computation may use, and where it reports progress."""

import math
import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeVar

from numpy.typing import NDArray

from edgecount.base.cgroups import cpu_limit
from edgecount.base.errors import InvalidInput

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

Progress = Callable[[float], None]
"""Receives the fraction done, on the calling thread. It cancels by raising `Cancelled`."""


_CELLS_AT_ONCE = 1 << 18
_cpu_limit = cache(cpu_limit)


def available_cores() -> int:
    """Those that the process may run on, within its container's limit."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return math.ceil(min(cores or 1, _cpu_limit()))


@dataclass(frozen=True)
class Work:
    """One stretch of a computation, covering `low` to `high` of its progress."""

    threads: int = 1
    progress: Progress | None = None
    low: float = 0.0
    high: float = 1.0

    @classmethod
    def start(cls, threads: int | None = None, progress: Progress | None = None) -> "Work":
        """A whole computation, on all cores unless `threads` says otherwise."""
        if threads is not None and threads < 1:
            raise InvalidInput(f"threads must be at least 1, not {threads}")
        return cls(threads or available_cores(), progress)

    def part(self, low: float, high: float) -> "Work":
        span = self.high - self.low
        return Work(self.threads, self.progress, self.low + low * span, self.low + high * span)

    def report(self, fraction: float) -> None:
        if self.progress is not None:
            self.progress(self.low + fraction * (self.high - self.low))

    def map(self, function: Callable[[Item], Outcome], items: Sequence[Item]) -> list[Outcome]:
        """Apply `function` on the threads, keeping order and reporting after each item."""
        if self.threads == 1 or len(items) < 2:
            return self._collect(map(function, items), len(items))
        pool = ThreadPoolExecutor(self.threads)
        try:
            return self._collect(pool.map(function, items), len(items))
        finally:
            pool.shutdown(cancel_futures=True)

    def _collect(self, stream: Iterator[Outcome], total: int) -> list[Outcome]:
        outcomes = []
        for outcome in stream:
            outcomes.append(outcome)
            self.report(len(outcomes) / total)
        return outcomes


def spans(total: int, size: int) -> list[tuple[int, int]]:
    """Cut range(total) into (begin, end) pieces. They never depend on the thread count."""
    return [(begin, min(begin + size, total)) for begin in range(0, total, size)]


def row_slices(matrix: NDArray[Any], rows: int | None = None) -> list[slice]:
    """Pieces that are worth a thread's while in one pass over a matrix."""
    size = 1 + _CELLS_AT_ONCE // max(matrix.shape[1], 1)
    return [slice(*span) for span in spans(len(matrix) if rows is None else rows, size)]
