"""Share threads among many data sets."""

import math
from collections.abc import Callable
from typing import TypeVar

from edgecount.work import Work, spans

Outcome = TypeVar("Outcome")

_TASK_SECONDS = 0.01
_LARGE_SECONDS = 1.5


def work_through(
    run: Callable[[int, Work], Outcome], numbers: range, seconds: float, work: Work
) -> list[Outcome]:
    """Call `run` for each number, in order. `seconds` is the estimated cost of one call.

    Small data sets go to a thread each. Large ones take turns with all threads, which bounds the
    memory and lets a cancellation land inside one.
    """
    if seconds > _LARGE_SECONDS:
        outcomes = []
        for place, number in enumerate(numbers):
            end = (place + 1) / len(numbers)
            outcomes.append(run(number, work.part(place / len(numbers), place / len(numbers))))
            work.report(end)
        return outcomes
    batches = work.map(
        lambda span: [run(number, Work()) for number in numbers[span[0] : span[1]]],
        spans(len(numbers), math.ceil(_TASK_SECONDS / seconds)),
    )
    return [outcome for batch in batches for outcome in batch]
