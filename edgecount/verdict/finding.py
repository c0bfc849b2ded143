"""One test of pooled rows, from the graph to the effect size."""

from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from edgecount.base.arrays import Indices, Longs
from edgecount.base.notice import Notice
from edgecount.calibration.null_distribution import null_distribution
from edgecount.calibration.p_value import Decision, calibrate
from edgecount.calibration.results import NullDistribution, Statistic
from edgecount.effect.effect import effect_size
from edgecount.effect.graph_separation import graph_separation
from edgecount.effect.results import Effect
from edgecount.graphs.cache import Cache
from edgecount.graphs.distinct import Distinct
from edgecount.graphs.graph import Graph
from edgecount.graphs.source import Sources
from edgecount.kernels.hashing import row_hashes
from edgecount.points.pooled import Pooled
from edgecount.statistics.adaptive.adaptive_test import AdaptiveTest
from edgecount.statistics.decide import fit
from edgecount.statistics.edge.edge_test import EdgeTest
from edgecount.statistics.ground import Ground, Scanned
from edgecount.statistics.results import Adaptive, Edges
from edgecount.statistics.row_layout import RowLayout
from edgecount.team import leads_a_team
from edgecount.verdict.options import VerdictOptions
from edgecount.verdict.results import GraphSettings, Settings
from edgecount.work import Work

Ahead = Callable[[Pooled, Indices, Scanned], object]
"""Work on the rows, their order and their sets, which needs no graph and may be done early."""


@dataclass(frozen=True)
class Outcome:
    p_value: float
    least_p: float
    effect: Effect | None


@dataclass(frozen=True)
class Finding(Outcome):
    edges: Edges | None
    statistics: dict[str, Statistic]
    settings: Settings
    warnings: list[Notice]
    null_distribution: NullDistribution
    adaptive: Adaptive | None
    graph: Graph | None
    graph_was_cached: bool
    order: Indices
    """The rows by their content."""
    scanned: Callable[[], Scanned] | None
    """Gives the sets of rows, which it finds on first use."""


class _Tested(NamedTuple):
    ground: Ground
    decision: Decision
    graph: Graph | None
    order: Indices
    effect: Effect | None


def run_test(
    pooled: Pooled,
    options: VerdictOptions,
    work: Work,
    sources: Sources,
    ahead: Ahead | None = None,
) -> Finding:
    if (rows := _by_sample(pooled, options)) is not None:
        finding = run_test(pooled.take(rows), options, work, sources)
        assert finding.graph is not None
        node_of_row = finding.graph.node_of_row[np.argsort(rows)]
        return replace(finding, graph=replace(finding.graph, node_of_row=node_of_row))
    *_, tested = _stages(pooled, options, work, sources, ahead)
    assert tested is not None
    ground, decision, graph, order, effect = tested
    procedure, labellings = decision.procedure, decision.labellings
    two = len(pooled.group_names) == 2
    return Finding(
        p_value=decision.p_value,
        least_p=decision.least_p,
        edges=procedure.edges(labellings) if two and isinstance(procedure, EdgeTest) else None,
        statistics=procedure.statistics(labellings, decision.p_value),
        effect=effect,
        settings=_settings(pooled, options, decision, graph),
        warnings=_warnings(graph),
        null_distribution=null_distribution(decision),
        adaptive=procedure.account(labellings) if isinstance(procedure, AdaptiveTest) else None,
        graph=graph,
        graph_was_cached=ground.source.was_cached,
        order=order,
        scanned=partial(ground.scanned, order),
    )


def run_briefly(
    tests: Sequence[Pooled], options: VerdictOptions, work: Work, cache: Cache | None
) -> list[Outcome]:
    """Stage by stage, since small tests are a tenth quicker while their code stays in the cache."""
    outcomes: list[Outcome] = []
    runs = []
    for pooled in tests:
        rows = _by_sample(pooled, options)
        runs.append(
            _stages(pooled if rows is None else pooled.take(rows), options, work, Sources(cache))
        )
    while not outcomes:
        for run in runs:
            if tested := next(run):
                outcomes.append(
                    Outcome(tested.decision.p_value, tested.decision.least_p, tested.effect)
                )
                run.close()  # which frees its relabellings
    return outcomes


def _by_sample(pooled: Pooled, options: VerdictOptions) -> Longs | None:
    """Equal rows are shuffled from their given order, which must not depend on the caller's."""
    groups = pooled.group_of_row
    if options.graph_kind.deals_equal_rows and np.any(groups[1:] < groups[:-1]):
        return np.argsort(groups, kind="stable")
    return None


def _stages(
    pooled: Pooled,
    options: VerdictOptions,
    work: Work,
    sources: Sources,
    ahead: Ahead | None = None,
) -> Generator[_Tested | None]:
    """It pauses after each stage, and gives the outcome after the last."""
    apart = options.statistic_kind.uses_graph and not options.graph_kind.euclidean_only
    points = pooled.with_strata_apart() if apart else pooled.points
    source = sources.of(points, pooled.distance, work.part(0, 0.7))
    ground = Ground.of(source, pooled.group_of_row, pooled.units, pooled.source)

    def while_others_search(nodes: Distinct) -> None:
        scanned = ground.scanned(RowLayout(nodes).order, work.part(0, 0))
        if ahead:
            ahead(pooled, _rows_by_content(pooled, nodes), scanned)

    if options.chosen_statistic == "adaptive" and leads_a_team():
        source.once_numbered = while_others_search
    procedure = fit(ground, pooled.group_of_row, options, work.part(0.7, 0.7))
    source.once_numbered = None
    yield None
    graph = source.graph(options.graph) if isinstance(procedure, EdgeTest) else None
    order, effect, thorough = _rows_by_content(pooled, graph), None, options.margin is not None
    if len(pooled.group_names) == 2 and (graph is not None or thorough):
        part = work.part(0.7, 0.7)
        effect = effect_size(pooled, ground, order, graph, options, part, thorough=thorough)
    yield None
    decision = calibrate(procedure, pooled.group_of_row, options, work.part(0.7, 1), ground.units)
    if effect and isinstance(procedure, EdgeTest):
        effect = replace(effect, graph_separation=graph_separation(procedure, decision.labellings))
    yield _Tested(ground, decision, graph, order, effect)


def _rows_by_content(pooled: Pooled, graph: Graph | Distinct | None) -> Indices:
    """Equal rows come sample by sample, so that nothing depends on the caller's order."""
    if graph is None:
        hashes = (row_hashes(pooled.points) >> 8).astype(np.int64)
        return np.lexsort((pooled.group_of_row, hashes)).astype(np.int32)
    nodes = graph.node_of_row.astype(np.int64) * len(pooled.group_names) + pooled.group_of_row
    # A plain sort, with each row's number in the low bits, is far quicker than argsort.
    return np.sort(nodes << 31 | np.arange(len(nodes))).astype(np.int32) & (2**31 - 1)


def _settings(
    pooled: Pooled, options: VerdictOptions, decision: Decision, graph: Graph | None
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
        margin=options.margin,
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
