"""A test of whether samples come from the same distribution."""

from dataclasses import replace
from functools import partial

from edgecount.base.errors import InvalidInput
from edgecount.design.gather import gather_pair
from edgecount.results import Cached, TestResult
from edgecount.statistics.options import TestOptions
from edgecount.tables.convert import as_distances
from edgecount.tables.table import MIN_ROWS
from edgecount.team import expect_loops
from edgecount_schemas.jobs import TestJob
from edgecount_schemas.requests import TestRequest
from edgecount_worker.kinds.base import JobArguments, JobKind, Route, SubmittedSamples
from edgecount_worker.kinds.old_results import upgrade_test_result


def _run(job: JobArguments) -> TestResult:
    from edgecount.two_sample import two_sample_test

    expect_loops(partial(_exact_search_seconds, job))
    return two_sample_test(
        **job.samples,
        **job.options,
        cache=job.graphs,
        threads=job.work.threads,
        progress=job.work.progress,
    )


def _exact_search_seconds(job: JobArguments) -> float:
    options = TestOptions.parse(
        {n: v for n, v in job.options.items() if n in TestOptions.model_fields}
    )
    if (
        options.graph.engine != "exact"
        or not options.graph_kind.scales
        or "distances" in job.samples
    ):
        return 0.0
    shapes = {name: table.values.shape for name, table in job.samples.items()}
    return options.graph_seconds(*_pooled_shape(SubmittedSamples({}, shapes)))


def _check_limits(request: TestRequest, samples: SubmittedSamples, memory_bytes: int) -> None:
    _check_samples(request, samples)
    _check_memory(request, samples, memory_bytes)


def _check_samples(request: TestRequest, samples: SubmittedSamples) -> None:
    """What needs no pass over the pooled rows. The worker finds the rest."""
    tables, shapes = samples.inline, samples.shapes
    if "distances" in tables and request.n1 is not None:
        rows = len(as_distances(tables["distances"], request.n1))
        request.check_size(request.n1, rows - request.n1, None)
    elif "data" in shapes and request.group_column is None:
        raise InvalidInput("one table needs group_column, which says each row's sample")
    elif "distances" in tables:
        as_distances(tables["distances"], MIN_ROWS)
    elif "x" in shapes:
        if len(tables) == 2:
            gather_pair(tables["x"], tables["y"], request)
        # How many columns remain is not known yet, and one is what every test can take.
        request.check_size(shapes["x"][0], shapes["y"][0], 1)


def _check_memory(request: TestRequest, samples: SubmittedSamples, limit: int) -> None:
    """Refuse a test whose points and edges alone would pass the limit, before a worker tries."""
    rows, columns = _pooled_shape(samples)
    needed = rows * (8 * columns + 4 * (request.graph.k or 1))
    if needed > limit:
        raise InvalidInput(
            f"this test needs at least {needed / 1e6:,.0f} MB, and a job may use "
            f"{limit / 1e6:,.0f} MB; use a smaller k, or fewer rows or columns"
        )


def _estimate_seconds(request: TestRequest, samples: SubmittedSamples) -> float:
    rows, columns = _pooled_shape(samples)
    return request.seconds(rows // 2, rows - rows // 2, columns)


def _pooled_shape(samples: SubmittedSamples) -> tuple[int, int]:
    if "distances" in samples.shapes:
        return (samples.shapes["distances"][0],) * 2
    shapes = samples.shapes.values()
    return sum(shape[0] for shape in shapes), max(shape[1] for shape in shapes)


def _mark_cached(result: TestResult) -> TestResult:
    return replace(result, cached=Cached(graph=True, result=True))


KIND = JobKind(
    name="test",
    route=Route("/v1/tests", "Test whether two samples come from the same distribution."),
    request=TestRequest,
    result=TestResult,
    reply=TestJob,
    code=_run,
    check_limits=_check_limits,
    estimate_seconds=_estimate_seconds,
    runs_as_team=True,
    mark_cached=_mark_cached,
    upgrade=upgrade_test_result,
    verdict_member="verdict",
    report_template="test.html",
)
