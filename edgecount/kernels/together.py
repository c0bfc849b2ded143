"""Unlike steps of one computation, side by side."""

from collections.abc import Callable
from typing import Any

from edgecount.work import Work

_WORTH_THREADS = 4000


def worth_sharing(work: Work, rows: int) -> Work:
    """With few rows the steps are mostly Python, which threads would only slow down."""
    return work if rows >= _WORTH_THREADS else Work(1, work.progress, work.low, work.high)


def together(work: Work, rows: int, *steps: Callable[[], Any]) -> list[Any]:
    """The outcome of each step. They share no unfinished state, and report no progress."""
    return worth_sharing(work, rows).part(0, 0).map(lambda step: step(), steps)
