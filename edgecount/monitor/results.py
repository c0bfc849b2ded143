"""What a monitor says of a batch, and of itself."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import groupby
from typing import Literal

from edgecount.base.notice import Notice
from edgecount.design.summary import LeftOut
from edgecount.results import TestResult

Method = Literal["learned", "test"]


@dataclass(frozen=True)
class Unusual:
    """One thing that sets a batch apart."""

    description: str
    """In plain words, with the usual range."""
    columns: list[str]
    """The likeliest cause first. Empty for the batch's size, and for rows as a whole."""
    value: float | None = None
    """The share of the batch's rows that fit the description, or for its size their number."""
    usual: tuple[float, float] | None = None
    """The same in the history: the range of nine batches in ten."""
    example_rows: tuple[int, ...] = ()
    """Up to five such rows of the batch, counted from 0, if it has more than usual."""


@dataclass(frozen=True)
class BatchResult:
    alarm: bool
    """True if the batch needs attention."""
    verdict: Literal["alarm", "no_alarm", "inconclusive"]
    """Only the ordinary test can be `inconclusive`, which is no alarm and no all-clear."""
    p_value: float
    """The chance that an ordinary batch is as unusual. It is 0 if the batch is empty, lacks a
    column, holds one in another type, or is a copy of an earlier batch."""
    summary: str
    """The result in a sentence or two."""
    columns: list[str]
    """The columns behind an alarm, the likeliest cause first."""
    unusual: list[Unusual]
    """With an alarm, up to ten things that set the batch apart."""
    method: Method
    """`learned` ranks the batch among the history's batches. `test` is the ordinary test against
    the reference, which stands in until the history is long enough."""
    score: float | None
    """With `learned`, how unusual the batch is: an alarm needs more than 1."""
    number: int
    """The batch's place among those that were checked, from 1."""
    name: str | None
    """As it was given with the batch."""
    rows: int
    """In the batch."""
    history_batches: int
    """How many batches the history held before this one."""
    entered_history: bool
    """False if the history is fixed, or the batch is too unusual to learn from now."""
    alarm_since: int | None
    """With an alarm, the number of the first batch of its unbroken run of alarms."""
    warnings: list[Notice]
    """What else the reader should know."""
    test: TestResult | None = None
    """With method `test`, its whole result. The reference is x, and the batch is y."""


@dataclass(frozen=True)
class Baseline:
    """What the next batch will be compared with."""

    method: Method
    """How it will be judged."""
    history_batches: int
    """How many batches the history holds."""
    batches_needed: int
    """How many it must hold for method `learned`."""
    columns: list[str]
    """Those that are watched."""
    left_out: list[LeftOut]
    """Those whose values are not. Of an id, the share of missing cells is still watched."""
    warnings: list[Notice]
    """Such as that the history is too short for alpha."""


@dataclass(frozen=True)
class BatchSummary:
    """A batch's line in a monitor's log."""

    number: int
    """The batch's place among those that were checked, from 1."""
    name: str | None
    """As it was given with the batch."""
    rows: int
    """In the batch."""
    alarm: bool
    """True if the batch needed attention."""
    p_value: float
    """The chance that an ordinary batch is as unusual."""
    score: float | None
    """With method `learned`, how unusual it was: an alarm needs more than 1."""
    alarm_since: int | None
    """With an alarm, the number of the first batch of its unbroken run of alarms."""
    columns: list[str]
    """The columns behind an alarm, the likeliest cause first."""
    cause: str | None
    """With an alarm, the first thing that was unusual."""
    accepted: bool
    """True if the run of alarms that ends here was accepted as the new normal."""
    checked_at: datetime
    """When it was judged."""
    job: str | None
    """On a server, the id of the job that holds its whole result, until that job expires."""

    @classmethod
    def of(
        cls, result: BatchResult, seconds: float, job: str | None = None, *, accepted: bool = False
    ) -> "BatchSummary":
        cause = (
            result.unusual[0].description
            if result.unusual
            else "the rows differ from the reference"
        )
        return cls(
            result.number,
            result.name,
            result.rows,
            result.alarm,
            result.p_value,
            result.score,
            result.alarm_since,
            result.columns,
            cause if result.alarm else None,
            accepted,
            datetime.fromtimestamp(seconds, UTC),
            job,
        )


@dataclass(frozen=True)
class Replay:
    learned_from: tuple[str, str]
    """The first and the last batch of the history. A change between them is not seen."""
    baseline: Baseline
    """Before the first batch that was checked."""
    batches: list[BatchSummary]
    """Oldest first."""

    @property
    def runs(self) -> list[list[BatchSummary]]:
        return runs_of_alarms(self.batches)


def runs_of_alarms(log: Iterable[BatchSummary]) -> list[list[BatchSummary]]:
    """From a log with its oldest batch first."""
    return [list(run) for since, run in groupby(log, lambda one: one.alarm_since) if since]
