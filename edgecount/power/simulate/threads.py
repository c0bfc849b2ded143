"""Share threads among many data sets."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

from edgecount.work import Work, spans

Outcome = TypeVar("Outcome")

_TINY_SECONDS = 0.0024
_TASK_SECONDS = 0.01
_LARGE_SECONDS = 1.5


def work_through(
    run: Callable[[int, Work], Outcome], numbers: range, seconds: float, work: Work
) -> list[Outcome]:
    """Call `run` for each number, in order. `seconds` is the estimated cost of one call.

    Small data sets go to a thread each. Large ones take turns with all threads, which bounds the
    memory and lets a cancellation land inside one. Tiny ones spend their time in Python, where a
    second thread only waits.
    """
    if seconds > _LARGE_SECONDS:
        outcomes = []
        for place, number in enumerate(numbers):
            begin = place / len(numbers)
            outcomes.append(run(number, work.part(begin, begin)))
            work.report((place + 1) / len(numbers))
        return outcomes
    batches = replace(work, threads=work.threads if seconds > _TINY_SECONDS else 1).map(
        lambda span: [run(number, Work()) for number in numbers[span[0] : span[1]]],
        spans(len(numbers), math.ceil(_TASK_SECONDS / seconds)),
    )
    return [outcome for batch in batches for outcome in batch]
