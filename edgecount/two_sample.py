"""The whole test: table -> design -> points -> graph -> p-value -> verdict -> explanation."""

from typing import Any, Unpack

from edgecount.design.design import choose_design
from edgecount.design.gather import Gathered, gather
from edgecount.explain.explain import Explainer
from edgecount.graphs.cache import Cache
from edgecount.graphs.search.cost import LONG_ROW, is_approximate
from edgecount.kernels.blas import one_blas_thread
from edgecount.options import TwoSampleKeywords, TwoSampleOptions, parse_keywords
from edgecount.points.pool import Pooler
from edgecount.results import Cached, TestResult
from edgecount.team import go_on_alone
from edgecount.verdict.conclusion import conclude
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
    `group_column`. A matrix of `distances` goes with `n1`, the number of leading rows that are x,
    or with a table `data` of their labels. The other options are those of
    `TwoSampleOptions`; `graph="mst"`, `k=` and `engine=` are short for `graph={...}`.

    >>> result = two_sample_test([1, 2, 3, 4, 5], [11, 12, 13, 14, 15])
    >>> result.verdict, round(result.p_value * 252)
    ('different', 2)
    """
    chosen = parse_keywords(options)
    work = Work.start(threads, progress)
    rows = gather(x=x, y=y, data=data, distances=distances, n1=n1, options=chosen)
    design = choose_design(rows, chosen, relabels=chosen.relabels)
    compact = _may_stay_float32(rows, chosen)
    pooler = Pooler(design, chosen.metric, chosen.scale, work.part(0.05, 0.05), compact=compact)
    explainer = Explainer(chosen, work.part(0.9, 1), everything=chosen.explain_all)
    ahead = explainer.study_columns if chosen.explain and rows.distances is None else None
    conclusion = conclude(pooler, chosen, work.part(0.05, 0.9), cache, ahead)
    go_on_alone()
    explanation = explainer.explain(conclusion, pooler.shared_rows) if chosen.explain else None
    finding, summary = conclusion.run.finding, pooler.summary(conclusion.reading)
    work.report(1)
    return TestResult(
        verdict=conclusion.verdict,
        p_value=conclusion.evidence.p_value,
        reject=conclusion.evidence.p_value <= chosen.alpha,
        edges=finding.edges,
        statistics=finding.statistics,
        effect=finding.effect,
        settings=finding.settings,
        data=summary,
        warnings=[*pooler.notices(summary), *conclusion.warnings],
        null_distribution=finding.null_distribution,
        adaptive=finding.adaptive,
        explanation=explanation,
        pairwise=conclusion.pairwise,
        cached=Cached(graph=finding.graph_was_cached),
        inconclusive=conclusion.inconclusive,
        readings=conclusion.readings,
    )


def _may_stay_float32(rows: Gathered, options: TwoSampleOptions) -> bool:
    """Where the rows are searched approximately and in place, more digits only take memory."""
    width, engine = len(rows.columns), options.graph.engine
    by_default = options.chosen_statistic == "adaptive" and engine == "auto"
    return by_default and width >= LONG_ROW and is_approximate(engine, sum(rows.sizes), width)
