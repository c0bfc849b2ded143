"""The whole test: samples -> points -> graph -> p-value -> explanation."""

from dataclasses import replace
from typing import Any

import numpy as np

from edgecount.blas import one_blas_thread
from edgecount.explain.explain import explain
from edgecount.graph_source import Cache, GraphSource
from edgecount.graphs.graph import Graph
from edgecount.groups import compare_pairs, pair_options, take_rows
from edgecount.inference.adaptive import AdaptiveTest
from edgecount.inference.decide import Decision, decide
from edgecount.inference.edge_test import EdgeTest
from edgecount.inference.effect import effect_size
from edgecount.inference.null_distribution import null_distribution
from edgecount.notice import Notice
from edgecount.options import TestOptions
from edgecount.request import TwoSampleOptions
from edgecount.results import Cached, GraphSettings, Settings, TestResult
from edgecount.samples.pool import pool_samples
from edgecount.samples.pooled import Pooled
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
    **options: Any,
) -> TestResult:
    """Test whether two samples come from the same distribution.

    Give `x` and `y` (matrices, flat lists, records or frames), or one table `data` with
    `group_column`, or a matrix of `distances` whose first `n1` rows are x. The other options are
    those of `TwoSampleOptions`; `graph="mst"`, `k=` and `engine=` are short for `graph={...}`.

    >>> result = two_sample_test([1, 2, 3, 4, 5], [11, 12, 13, 14, 15])
    >>> result.reject, round(result.p_value * 252)
    (True, 2)
    """
    chosen = TwoSampleOptions.parse(_with_graph_shorthand(options))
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
        work=work.part(0, 0.05),
    )
    pooled = _settle_dependence(pooled, chosen)
    if len(pooled.group_names) == 2:
        result, graph = _test(pooled, chosen, work.part(0.05, 0.9), cache)
    else:
        result, graph = _test_groups(pooled, chosen, work.part(0.05, 0.9), cache)
    if chosen.explain:
        explanation = explain(pooled, graph, result, chosen, work.part(0.9, 1))
        result = replace(result, explanation=explanation)
    work.report(1)
    return result


def _with_graph_shorthand(options: dict[str, Any]) -> dict[str, Any]:
    graph = options.get("graph", {})
    if not isinstance(graph, str | dict):
        return options
    graph = {"kind": graph} if isinstance(graph, str) else dict(graph)
    graph.update({name: options.pop(name) for name in ("k", "engine") if name in options})
    return {**options, "graph": graph}


def _settle_dependence(pooled: Pooled, options: TestOptions) -> Pooled:
    """Asking for the normal law overrides dependence that was only detected."""
    if pooled.units is None or pooled.units.declared or options.calibration != "asymptotic":
        return pooled
    ignored = Notice(
        "dependent_rows",
        "The rows look dependent, but calibration 'asymptotic' treats them as independent, so "
        "the p-value may be too small. Calibration 'auto' allows for the dependence.",
    )
    others = (notice for notice in pooled.warnings if notice.code != ignored.code)
    summary = replace(pooled.summary, dependence=None)
    return replace(pooled, units=None, summary=summary, warnings=(*others, ignored))


def _test_groups(
    pooled: Pooled, options: TestOptions, work: Work, cache: Cache | None
) -> tuple[TestResult, Graph | None]:
    each = pair_options(options, len(pooled.group_names))
    overall, graph = _test(pooled, options, work.part(0, 0.3), cache)
    pairwise = compare_pairs(
        pooled,
        overall.p_value,
        options.alpha,
        lambda pair, share: _test(pair, each, share, cache)[0],
        work.part(0.3, 1),
    )
    return replace(overall, pairwise=pairwise), graph


def _test(
    pooled: Pooled, options: TestOptions, work: Work, cache: Cache | None
) -> tuple[TestResult, Graph | None]:
    groups = pooled.group_of_row
    if options.kind in ("matching", "path") and np.any(groups[1:] < groups[:-1]):
        # Equal rows are shuffled from their given order, which must not depend on the caller's.
        rows = np.argsort(groups, kind="stable")
        result, graph = _test(take_rows(pooled, rows), options, work, cache)
        return result, graph and replace(graph, node_of_row=graph.node_of_row[np.argsort(rows)])
    source = GraphSource(pooled.points, pooled.distance, work.part(0, 0.7), cache)
    decision = decide(source, groups, options, work.part(0.7, 1), pooled.units)
    procedure, labellings = decision.procedure, decision.labellings
    graph = source.graph(options) if isinstance(procedure, EdgeTest) else None
    edges = effect = None
    if isinstance(procedure, EdgeTest) and len(pooled.group_names) == 2:
        edges = procedure.edges(labellings)
        effect = effect_size(procedure, labellings, groups == 0, pooled.units)
    result = TestResult(
        p_value=decision.p_value,
        reject=decision.p_value <= options.alpha,
        edges=edges,
        statistics=procedure.statistics(labellings, decision.p_value),
        effect=effect,
        settings=_settings(pooled, options, decision, graph),
        data=pooled.summary,
        warnings=[*pooled.warnings, *_warnings(options, decision, graph)],
        null_distribution=null_distribution(decision),
        adaptive=procedure.account(labellings) if isinstance(procedure, AdaptiveTest) else None,
        cached=Cached(graph=source.was_cached),
    )
    return result, graph


def _settings(
    pooled: Pooled, options: TestOptions, decision: Decision, graph: Graph | None
) -> Settings:
    described = None
    if graph is not None:
        engine, k = graph.search.engine, options.k_for(len(pooled.points))
        described = GraphSettings(options.kind, k, engine, engine == "hnsw", graph.search.recall)
    n1 = int(np.count_nonzero(pooled.group_of_row == 0))
    return Settings(
        graph=described,
        metric=pooled.distance,
        scale="none" if pooled.distance in ("cosine", "given") else options.scale,
        statistic=options.chosen_statistic,
        calibration=decision.calibration,
        permutations=decision.permutations,
        alpha=options.alpha,
        seed=options.seed,
        n1=n1,
        n2=len(pooled.points) - n1,
    )


def _warnings(options: TestOptions, decision: Decision, graph: Graph | None) -> list[Notice]:
    warnings = []
    if graph is not None and graph.search.ties_broken:
        message = (
            "Too many pairs of rows are equally far apart to average over them all, so a hash of "
            "their content chose among them. The p-value is still valid."
        )
        warnings.append(Notice("ties_broken", message))
    if decision.possible * options.alpha < 1:
        message = (
            f"There are only {decision.possible:.0f} ways to relabel these samples, so no p-value "
            f"can reach alpha = {options.alpha:g}. More independent rows are needed."
        )
        warnings.append(Notice("too_few_rows", message))
    return warnings
