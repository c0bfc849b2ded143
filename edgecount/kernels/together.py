"""Unlike steps of one computation, side by side."""

from collections.abc import Callable
from typing import Any

from edgecount.work import Work

_WORTH_THREADS = 4000


def together(work: Work, rows: int, *steps: Callable[[], Any]) -> list[Any]:
    """The outcome of each step. They share no unfinished state, and report no progress.

    With few rows the steps are mostly Python, which threads would only slow down.
    """
    threads = work.threads if rows >= _WORTH_THREADS else 1
    return Work(threads, work.progress, work.low, work.low).map(lambda step: step(), steps)
