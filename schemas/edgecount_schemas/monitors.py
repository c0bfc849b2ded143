"""Monitors and their batches, as callers see them."""

from datetime import datetime
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator
from pydantic.json_schema import SkipJsonSchema

from edgecount.base.options import Options
from edgecount.monitor.options import MonitorOptions
from edgecount.monitor.results import Baseline, BatchResult, BatchSummary
from edgecount_schemas.jobs import REPORT_URL_MEANING, JobWithResult, Reply
from edgecount_schemas.requests import DatasetId, Sample

Title = Annotated[str, Field(max_length=200)]
PublicName = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.:-]{0,63}$")]


class MonitorRequest(MonitorOptions):
    """A stored history and how to cut it into batches. Only `dataset` is required."""

    dataset: DatasetId
    """The id of the data set that holds the history, or a plain reference."""
    name: Title | None = None
    """Any text by which to recognise the monitor."""
    publish_as: PublicName | None = None
    """A name under which /metrics shows the last batch's p-value, alarm and time, to anyone who
    can reach it. No two monitors of a server share one. Left out, nothing is shown."""


class MonitorTask(Options):
    """What any job of a monitor is asked."""

    monitor: SkipJsonSchema[str]
    """Its id, which comes from the path."""


class BatchRequest(MonitorTask):
    """The next batch, inline or stored."""

    y: Sample | None = None
    """Records with named columns, or rows of numbers in the order of the history's columns."""
    y_dataset: DatasetId | None = None
    """The id of a stored data set, in place of `y`."""
    name: Title | None = None
    """What the report calls the batch, such as its date."""

    @property
    def samples_given(self) -> set[str]:
        return {"y"}

    @model_validator(mode="after")
    def _check_one_source(self) -> Self:
        if (self.y is None) == (self.y_dataset is None):
            raise ValueError("give the batch as y or as y_dataset")
        return self


class BatchJob(JobWithResult[BatchResult]):
    pass


class PreparationJob(JobWithResult[Baseline]):
    pass


class Monitor(Reply):
    """A monitor, and its last batch."""

    id: str
    """Names the monitor in its routes."""
    settings: MonitorRequest
    """As it was made, with every default spelled out."""
    status: Literal["preparing", "ready", "failed"]
    """Batches may be sent while it is preparing. They wait their turn."""
    error: str | None
    """Why the history could not be prepared."""
    baseline: Baseline | None
    """Once it is ready, what the next batch will be compared with."""
    alarm: bool
    """True if the last batch alarmed, and has not been accepted as the new normal."""
    last_batch: BatchSummary | None
    """Null until a batch has been checked."""
    created_at: datetime
    """When it was made. It is kept until it is deleted."""
    report_url: Annotated[str, Field(description=REPORT_URL_MEANING)]


class MonitorPage(Reply):
    monitors: list[Monitor]
    """Newest first."""
    next_cursor: float | None
    """Pass it as `cursor` for the next page. Null on the last page."""


class BatchPage(Reply):
    batches: list[BatchSummary]
    """Newest first. A monitor keeps its last 2,000."""
    next_cursor: int | None
    """Pass it as `cursor` for the next page. Null on the last page."""
