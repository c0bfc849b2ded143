"""The threads that a computation may use, and where it reports progress."""

import math
import os
from collections import deque
from collections.abc import Callable, Sequence
from contextvars import Context
from dataclasses import dataclass
from functools import cache
from threading import Thread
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
        """Apply `function` on the threads, of which the caller's is one. Outcomes keep their order.

        It reports after each item of its own, and raises the error of the first item that fails.
        """
        helpers = min(self.threads, len(items)) - 1
        if helpers < 1:
            return [
                self._reported(function(item), done, len(items))
                for done, item in enumerate(items, 1)
            ]
        waiting, outcomes, errors = (
            deque(enumerate(items)),
            dict[int, Outcome](),
            dict[int, BaseException](),
        )

        def do_next() -> bool:
            try:
                place, item = waiting.popleft()
            except IndexError:
                return False
            try:
                outcomes[place] = Context().run(function, item)  # the same on every thread
            except BaseException as error:
                errors[place] = error
                waiting.clear()
            return True

        threads = [Thread(target=all, args=[iter(do_next, False)]) for _ in range(helpers)]
        for thread in threads:
            thread.start()
        try:
            while do_next():
                self.report(len(outcomes) / len(items))
        finally:
            waiting.clear()
            for thread in threads:
                thread.join()
        if errors:
            raise errors[min(errors)]
        return self._reported([outcomes[place] for place in range(len(items))], 1, 1)

    def _reported(self, outcome: Outcome, done: int, total: int) -> Outcome:
        self.report(done / total)
        return outcome


def spans(total: int, size: int) -> list[tuple[int, int]]:
    """Cut range(total) into (begin, end) pieces. They never depend on the thread count."""
    return [(begin, min(begin + size, total)) for begin in range(0, total, size)]


def row_slices(matrix: NDArray[Any], rows: int | None = None) -> list[slice]:
    """Pieces that are worth a thread's while in one pass over a matrix."""
    size = 1 + _CELLS_AT_ONCE // max(matrix.shape[1], 1)
    return [slice(*span) for span in spans(len(matrix) if rows is None else rows, size)]
