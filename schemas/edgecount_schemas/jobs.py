"""A job as callers see it."""

from datetime import datetime
from typing import Annotated, Generic, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field

from edgecount.base.options import Options
from edgecount.power.results import PowerResult, SimulationResult
from edgecount.results import TestResult

JobStatus = Literal["queued", "running", "succeeded", "failed", "cancelled"]
ErrorCode = Literal[
    "invalid_input", "worker_lost", "time_limit", "memory_limit", "expired", "internal_error"
]

ImageFormat = Literal["svg", "png"]

LABELS_MEANING = "Your own names and values, to find the job by. They do not affect its result."
LabelName = Annotated[str, Field(min_length=1, max_length=64, pattern="^[^=]+$")]
Labels = Annotated[
    dict[LabelName, Annotated[str, Field(max_length=256)]],
    Field(max_length=16),
]

REPORT_URL_MEANING = (
    "The path of the report on this server. It opens in a browser without the key, so anyone who "
    "has it can read this report, and nothing else."
)

Result = TypeVar("Result")


class JobFields(Options):
    """What the request for any kind of job may hold beside its own fields."""

    labels: Annotated[Labels | None, Field(description=LABELS_MEANING)] = None


class Reply(BaseModel):
    model_config = ConfigDict(frozen=True, use_attribute_docstrings=True, defer_build=True)


class JobError(Reply):
    code: ErrorCode
    """A stable name for programs."""
    message: str
    """The cause and the remedy."""


class JobSummary(Reply):
    """A job without its result."""

    id: str
    """Names the job in other routes."""
    kind: str  # The service lists the kinds that it has in the OpenAPI document.
    """What the job computes, and so the type of its result."""
    status: JobStatus
    """A job has ended unless it is `queued` or `running`."""
    labels: Annotated[dict[str, str], Field(description=LABELS_MEANING)]
    sources: dict[str, str] = {}
    """For each of `x`, `y` and `data` that is a stored data set, its name, or else its id."""
    verdict: str | None
    """That of the result, once a test has succeeded."""
    progress: Annotated[float, Field(ge=0, le=1)]
    """The share of the work that is done."""
    seconds_left: float | None
    """An estimate, while the job runs and once it has made some progress."""
    retries: int
    """How often work was started again because its worker was lost."""
    error: JobError | None
    """Set when the job has failed."""
    created_at: datetime
    """When the job was accepted."""
    expires_at: datetime
    """When the job is erased. The period starts again when the job ends."""
    report_url: Annotated[str | None, Field(description=REPORT_URL_MEANING)] = None


class JobWithResult(JobSummary, Generic[Result]):
    result: Result | None
    """Set when the job has succeeded. Until then, a simulation shows its partial result."""


class TestJob(JobWithResult[TestResult]):
    pass


class PowerJob(JobWithResult[PowerResult]):
    pass


class SimulationJob(JobWithResult[SimulationResult]):
    pass


class JobPage(Reply):
    jobs: list[JobSummary]
    """Newest first."""
    next_cursor: float | None
    """Pass it as `cursor` for the next page. Null on the last page, and only there."""
