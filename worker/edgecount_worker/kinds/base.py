"""What a kind of job declares. The routes, the intake, the workers and the exports all read it.

The server imports every record, so a function that needs numba, scipy or matplotlib imports it
in its own body.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import msgspec

from edgecount.base.options import Options
from edgecount.graphs.cache import Cache
from edgecount.tables.table import Table
from edgecount.work import Work
from edgecount_schemas.jobs import ImageFormat, JobWithResult
from edgecount_schemas.requests import DATASET_FIELDS, INLINE_FIELDS
from edgecount_worker.brokers.base import Lane
from edgecount_worker.stores.base import Batch
from edgecount_worker.stores.monitors import Monitors

Request = TypeVar("Request", bound=Options)
Result = TypeVar("Result")

QUICK_SECONDS = 1.0


@dataclass(frozen=True)
class SubmittedSamples:
    """What the server knows of a request's samples. It never opens a data set."""

    inline: Mapping[str, Table]
    shapes: Mapping[str, tuple[int, ...]]
    """Rows and columns of each sample, inline or stored."""


@dataclass(frozen=True)
class JobArguments:
    """What a worker hands to the code of a kind."""

    options: dict[str, Any]
    """The request without its samples."""
    samples: Mapping[str, Any]
    """The tables, inline or stored, by the names of the library's arguments."""
    work: Work
    graphs: Cache
    id: str


@dataclass(frozen=True)
class Chunked(Generic[Request, Result]):
    """Code that runs as independent chunks, on any workers. It takes no samples.

    Workers are given the request as JSON. Whatever a chunk returns is stored as JSON too.
    """

    plan: Callable[[Request], list[int]]
    """The number of chunks in each part of the work. It is stored with the job, and so it
    outlasts an upgrade that would cut the work differently."""
    recover_plan: Callable[[bytes, int, Mapping[int, Any]], tuple[list[int], bool]]
    """For a job stored without a plan, given its number of chunks and those that are finished:
    a plan, and whether those chunks fit it."""
    run_chunk: Callable[[bytes, list[int], int, Work], object]
    summarise: Callable[[bytes, Iterable[Any]], Result]
    """The result from any of the chunks. The server also calls it, for a partial result."""


@dataclass(frozen=True)
class Serial(Generic[Result]):
    """Code that changes a monitor. A monitor's jobs run one at a time, and are never cached."""

    run: Callable[[JobArguments, Monitors], tuple[Result, Batch]]
    """It may run again. The batch is committed with the result, and so exactly once."""


@dataclass(frozen=True)
class Curves(Generic[Result]):
    """A result as a table and as a picture."""

    csv: Callable[[Result], str]
    plot: Callable[[Result, ImageFormat], bytes]


@dataclass(frozen=True)
class Route:
    """`POST path` makes a job, and `GET path/{id}` reads it."""

    path: str
    post_description: str
    get_description: str = ""
    wait_seconds: float = 10
    """How long a POST waits for its job, unless the caller says."""


@dataclass(frozen=True, kw_only=True)
class JobKind(Generic[Request, Result]):
    name: str
    """Stored with each job, so it never changes."""
    route: Route | None
    """None if its jobs are made by a route of another resource."""
    request: type[Request]
    result: type[Result]
    reply: type[JobWithResult[Result]]
    code: Callable[[JobArguments], Result] | Chunked[Request, Result] | Serial[Result]
    check_limits: Callable[[Request, SubmittedSamples, int], None] | None = None
    """Refuses what the request's model cannot see. It is given the bytes that a job may use."""
    estimate_seconds: Callable[[Request, SubmittedSamples], float] | None = None
    """On one core. A job without an estimate takes the long lane."""
    takes_any_rows: bool = False
    """Whether a sample of one row or none is the code's to judge."""
    runs_as_team: bool = False
    """Whether idle workers join a long job, to share its loops. See `edgecount.team`."""
    mark_cached: Callable[[Result], Result] | None = None
    """The result as later callers get it from the cache, if it says so itself."""
    upgrade: Callable[[bytes], bytes] | None = None
    """A stored result in today's form, whichever version wrote it."""
    verdict_member: str | None = None
    """The member of the result that lists of jobs show as its verdict."""
    report_template: str | None = None
    """A file in the service's report/templates."""
    curves: Curves[Result] | None = None

    @property
    def inline_fields(self) -> list[str]:
        """The request's fields that can hold a sample."""
        return [name for name in INLINE_FIELDS if name in self.request.model_fields]

    def dataset_ids(self, request: Request) -> dict[str, str]:
        """The data sets that the job needs, by the sample that each stands for."""
        named = {sample: getattr(request, name, None) for name, sample in DATASET_FIELDS.items()}
        return {sample: found for sample, found in named.items() if found is not None}

    def lane(self, request: Request, samples: SubmittedSamples) -> Lane:
        if self.estimate_seconds and self.estimate_seconds(request, samples) < QUICK_SECONDS:
            return "quick"
        return "long"

    def plan(self, request: Request) -> list[int] | None:
        return self.code.plan(request) if isinstance(self.code, Chunked) else None

    def verdict_of(self, result: bytes) -> str | None:
        """From the result as JSON, since a cached one is never parsed whole."""
        if self.verdict_member is None:
            return None
        member = msgspec.json.decode(result, type=dict[str, msgspec.Raw]).get(self.verdict_member)
        return None if member is None else msgspec.json.decode(member)


AnyKind = JobKind[Any, Any]
