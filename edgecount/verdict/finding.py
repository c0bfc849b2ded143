"""One test of pooled rows, from the graph to the effect size."""

from dataclasses import dataclass, replace

import numpy as np

from edgecount.base.notice import Notice
from edgecount.calibration.null_distribution import null_distribution
from edgecount.calibration.p_value import Decision
from edgecount.calibration.results import NullDistribution, Statistic
from edgecount.effect.results import Effect
from edgecount.effect.separation import effect_size
from edgecount.graphs.cache import Cache
from edgecount.graphs.graph import Graph
from edgecount.graphs.source import GraphSource
from edgecount.points.pooled import Pooled
from edgecount.statistics.adaptive.adaptive_test import AdaptiveTest
from edgecount.statistics.decide import decide
from edgecount.statistics.edge.edge_test import EdgeTest
from edgecount.statistics.options import TestOptions
from edgecount.statistics.results import Adaptive, Edges
from edgecount.verdict.results import GraphSettings, Settings
from edgecount.work import Work


@dataclass(frozen=True)
class Finding:
    p_value: float
    least_p: float
    edges: Edges | None
    statistics: dict[str, Statistic]
    effect: Effect | None
    settings: Settings
    warnings: list[Notice]
    null_distribution: NullDistribution
    adaptive: Adaptive | None
    graph: Graph | None
    graph_was_cached: bool


def run_test(pooled: Pooled, options: TestOptions, work: Work, cache: Cache | None) -> Finding:
    groups = pooled.group_of_row
    if options.graph_kind.deals_equal_rows and np.any(groups[1:] < groups[:-1]):
        # Equal rows are shuffled from their given order, which must not depend on the caller's.
        rows = np.argsort(groups, kind="stable")
        finding = run_test(pooled.take(rows), options, work, cache)
        assert finding.graph is not None
        node_of_row = finding.graph.node_of_row[np.argsort(rows)]
        return replace(finding, graph=replace(finding.graph, node_of_row=node_of_row))
    apart = options.statistic_kind.uses_graph and not options.graph_kind.euclidean_only
    source = GraphSource(
        pooled.with_strata_apart() if apart else pooled.points,
        pooled.distance,
        work.part(0, 0.7),
        cache,
    )
    decision = decide(source, groups, options, work.part(0.7, 1), pooled.units)
    procedure, labellings = decision.procedure, decision.labellings
    graph = source.graph(options.graph) if isinstance(procedure, EdgeTest) else None
    edges = effect = None
    if isinstance(procedure, EdgeTest) and len(pooled.group_names) == 2:
        edges = procedure.edges(labellings)
        effect = effect_size(procedure, labellings, groups == 0, pooled.units)
    return Finding(
        p_value=decision.p_value,
        least_p=decision.least_p,
        edges=edges,
        statistics=procedure.statistics(labellings, decision.p_value),
        effect=effect,
        settings=_settings(pooled, options, decision, graph),
        warnings=_warnings(graph),
        null_distribution=null_distribution(decision),
        adaptive=procedure.account(labellings) if isinstance(procedure, AdaptiveTest) else None,
        graph=graph,
        graph_was_cached=source.was_cached,
    )


def _settings(
    pooled: Pooled, options: TestOptions, decision: Decision, graph: Graph | None
) -> Settings:
    described = None
    if graph is not None:
        engine, k = graph.search.engine, options.graph.k_for(len(pooled.points))
        described = GraphSettings(
            options.graph_kind.name, k, engine, engine == "hnsw", graph.search.recall
        )
    n1 = int(np.count_nonzero(pooled.group_of_row == 0))
    return Settings(
        graph=described,
        metric=pooled.metric,
        scale=pooled.scale,
        statistic=options.chosen_statistic,
        calibration=decision.calibration,
        permutations=decision.permutations,
        alpha=options.alpha,
        seed=options.seed,
        n1=n1,
        n2=len(pooled.points) - n1,
    )


def _warnings(graph: Graph | None) -> list[Notice]:
    warnings = []
    if graph is not None and graph.search.ties_broken:
        message = (
            "Too many pairs of rows are equally far apart to average over them all, so a hash of "
            "their content chose among them. The p-value is still valid."
        )
        warnings.append(Notice("ties_broken", message))
    return warnings
