"""Turn a test's result into an account of how the samples differ."""

import math
from collections import defaultdict

import numpy as np

from edgecount.base.arrays import Indices, Longs
from edgecount.explain.columns.ranking import lone_categories, rank_columns
from edgecount.explain.copies import check_copies
from edgecount.explain.nodes import Nodes, study_nodes
from edgecount.explain.regions import Regions, local_cluster, spread_out, study_regions, top_rows
from edgecount.explain.results import (
    ColumnDifference,
    CopyCheck,
    Explanation,
    Pattern,
    RowDifference,
    SetDifference,
)
from edgecount.explain.sets import SetEvidence
from edgecount.explain.view import draw_view
from edgecount.explain.wording import sentence
from edgecount.kernels.together import together
from edgecount.points.pooled import Pooled
from edgecount.points.shared_rows import SharedRows
from edgecount.statistics.catalogue import STATISTICS
from edgecount.statistics.ground import Scanned
from edgecount.statistics.options import TestOptions
from edgecount.verdict.conclusion import Conclusion, Run
from edgecount.verdict.finding import Finding
from edgecount.work import Work

_LISTED_COLUMNS = 100
_RANKED_ROWS = 1 << 16
"""Columns are ranked on at most this many independent rows of each sample."""

_InColumns = tuple[list[ColumnDifference], int, list[SetDifference]]
"""The top of the ranking, how many columns are significant, and the sets that are."""


class Explainer:
    def __init__(self, options: TestOptions, work: Work, *, everything: bool) -> None:
        self._options, self._work, self._everything = options, work, everything
        self._studied: tuple[Scanned, _InColumns] | None = None

    def study_columns(self, pooled: Pooled, order: Indices, scanned: Scanned) -> _InColumns:
        """It needs no graph, so it may be called before the test is over."""
        if self._studied is None or self._studied[0] is not scanned:
            samples, alpha = _by_sample(pooled, order), self._options.alpha
            if not pooled.units:
                samples = [spread_out(rows, _RANKED_ROWS) for rows in samples]
            evidence = SetEvidence.of(pooled, scanned)
            most = None if self._everything else _LISTED_COLUMNS
            ranking = rank_columns(pooled, samples, evidence, alpha, most, Work(self._work.threads))
            self._studied = scanned, (*ranking, evidence.listed(alpha))
        return self._studied[1]

    def explain(self, conclusion: Conclusion, shared: SharedRows) -> Explanation:
        pooled, finding = conclusion.run.pooled, conclusion.run.finding
        options, work = self._options, self._work
        differ = conclusion.evidence.p_value <= options.alpha or conclusion.verdict == "different"
        (ranking, significant, sets), on_graph, lone = together(
            work,
            len(finding.order),
            lambda: self._in_columns(conclusion.run),
            lambda: _on_graph(conclusion, shared, options, self._everything),
            lambda: lone_categories(pooled),
        )
        work.report(0.9)
        nodes, regions, copies, rows = on_graph or (None, None, None, [])
        cluster = None
        if nodes and regions and differ and not (significant and _is_plain_cause(ranking[0])):
            cluster = local_cluster(pooled, nodes, regions)
        pattern: Pattern = "none"
        if differ:
            pattern = "local" if cluster is not None else _pattern(finding, ranking[:significant])
        cluster_in = None if cluster is None else pooled.group_names[cluster]
        return Explanation(
            summary=sentence(conclusion, pattern, cluster_in, ranking, significant, sets, copies),
            pattern=pattern,
            columns=ranking,
            significant_columns=significant,
            lone_categories=lone,
            rows=rows,
            copy_check=copies,
            view=draw_view(pooled, _by_sample(pooled, finding.order), nodes, ranking),
            sets=sets,
        )

    def _in_columns(self, run: Run) -> _InColumns:
        if run.pooled.source is None or run.finding.scanned is None:
            return [], 0, []
        return self.study_columns(run.pooled, run.finding.order, run.finding.scanned())


def _by_sample(pooled: Pooled, order: Indices) -> list[Longs]:
    groups = pooled.group_of_row[order]
    return [order[groups == g].astype(np.int64) for g in range(len(pooled.group_names))]


def _on_graph(
    conclusion: Conclusion, shared: SharedRows, options: TestOptions, everything: bool
) -> tuple[Nodes, Regions, CopyCheck, list[RowDifference]] | None:
    run, cautious = conclusion.run, conclusion.cautious_run
    if (nodes := _nodes(run, options)) is None:
        return None
    own = nodes if cautious is run else _nodes(cautious, options)
    assert own is not None
    copies, regions = (
        check_copies(cautious.pooled, own, shared, options.alpha),
        study_regions(nodes),
    )
    return nodes, regions, copies, top_rows(run.pooled, nodes, regions, everything=everything)


def _is_plain_cause(column: ColumnDifference) -> bool:
    """The rows of one label, or of one value of a flag, always lie together. That is no cluster."""
    has_shares = any(share.label is not None for share in column.proportions)
    return has_shares or column.change in ("category", "missing", "text")


def _nodes(run: Run, options: TestOptions) -> Nodes | None:
    graph = run.finding.graph
    if graph is None:
        return None
    return study_nodes(run.pooled, graph, sorted_lists=options.graph_kind.directed)


def _pattern(result: Finding, significant: list[ColumnDifference]) -> Pattern:
    """What the leading columns show, or else what the statistic that fired responds to."""
    if significant:
        evidence: dict[Pattern, float] = defaultdict(float)
        for column in significant[:5]:
            share = 0.5 if column.partner else 1.0  # a pair is listed twice
            evidence[column.change] -= share * math.log(max(column.p_value, 1e-300))
        return max(evidence, key=evidence.__getitem__)
    if result.adaptive is not None:
        sees = result.adaptive.fired.sees
        return "shape" if sees == "local" else sees
    if sees_only := STATISTICS[result.settings.statistic].sees:
        return sees_only
    weighted, difference = map(result.statistics.get, ("weighted", "difference"))
    if weighted and difference and abs(difference.z or 0) > (weighted.z or 0):
        return "spread"
    return "shift"
