"""The whole test: samples -> points -> graph -> p-value -> explanation."""

from typing import Any, Unpack

from edgecount.explain.explain import explain
from edgecount.graphs.cache import Cache
from edgecount.kernels.blas import one_blas_thread
from edgecount.options import TwoSampleKeywords, parse_keywords
from edgecount.points.pool import pool_samples
from edgecount.results import Cached, TestResult
from edgecount.verdict.finding import run_test
from edgecount.verdict.pairwise import run_groups
from edgecount.work import Progress, Work


@one_blas_thread()
def two_sample_test(
    x: Any = None,
    y: Any = None,
    *,
    data: Any = None,
    distances: Any = None,
    n1: int | None = None,
    threads: int | None = None,
    progress: Progress | None = None,
    cache: Cache | None = None,
    **options: Unpack[TwoSampleKeywords],
) -> TestResult:
    """Test whether two samples come from the same distribution.

    Give `x` and `y` (matrices, flat lists, records or frames), or one table `data` with
    `group_column`, or a matrix of `distances` whose first `n1` rows are x. The other options are
    those of `TwoSampleOptions`; `graph="mst"`, `k=` and `engine=` are short for `graph={...}`.

    >>> result = two_sample_test([1, 2, 3, 4, 5], [11, 12, 13, 14, 15])
    >>> result.reject, round(result.p_value * 252)
    (True, 2)
    """
    chosen = parse_keywords(options)
    work = Work.start(threads, progress)
    pooled = pool_samples(
        x=x,
        y=y,
        data=data,
        distances=distances,
        n1=n1,
        options=chosen,
        metric=chosen.metric,
        scale=chosen.scale,
        relabels=chosen.relabels,
        work=work.part(0, 0.05),
    )
    run = run_test if len(pooled.group_names) == 2 else run_groups
    finding = run(pooled, chosen, work.part(0.05, 0.9), cache)
    explanation = explain(pooled, finding, chosen, work.part(0.9, 1)) if chosen.explain else None
    work.report(1)
    return TestResult(
        p_value=finding.p_value,
        reject=finding.reject,
        edges=finding.edges,
        statistics=finding.statistics,
        effect=finding.effect,
        settings=finding.settings,
        data=pooled.summary,
        warnings=[*pooled.warnings, *finding.warnings],
        null_distribution=finding.null_distribution,
        adaptive=finding.adaptive,
        explanation=explanation,
        pairwise=finding.pairwise,
        cached=Cached(graph=finding.graph_was_cached),
    )
