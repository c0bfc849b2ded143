"""Turn a test's result into an account of how the samples differ."""

import math
from collections import defaultdict

import numpy as np

from edgecount.base.arrays import Longs
from edgecount.explain.columns import lone_categories, rank_columns
from edgecount.explain.copies import check_copies
from edgecount.explain.nodes import Nodes, study_nodes
from edgecount.explain.regions import local_cluster, spread_out, study_regions, top_rows
from edgecount.explain.results import ColumnDifference, Explanation, Pattern
from edgecount.explain.view import draw_view
from edgecount.explain.wording import sentence
from edgecount.graphs.graph import Graph
from edgecount.kernels.hashing import row_hashes
from edgecount.points.pooled import Pooled
from edgecount.points.shared_rows import SharedRows
from edgecount.statistics.catalogue import STATISTICS
from edgecount.statistics.options import TestOptions
from edgecount.statistics.row_layout import RowLayout
from edgecount.verdict.conclusion import Conclusion, Run
from edgecount.verdict.finding import Finding
from edgecount.work import Work

_RANKED_ROWS = 1 << 16
"""Columns are ranked on at most this many independent rows of each sample."""


def explain(
    conclusion: Conclusion, shared: SharedRows, options: TestOptions, work: Work
) -> Explanation:
    pooled, finding = conclusion.run.pooled, conclusion.run.finding
    differ = conclusion.p_value <= options.alpha
    samples = _rows_by_content(pooled, finding.graph)
    ranked = samples if pooled.units else [spread_out(rows, _RANKED_ROWS) for rows in samples]
    ranking, significant = rank_columns(pooled, ranked, options.alpha, work.part(0, 0.6))
    nodes, copies, cluster, rows = _nodes(conclusion.run, options), None, None, []
    if nodes is not None:
        cautious = conclusion.cautious_run
        own = nodes if cautious is conclusion.run else _nodes(cautious, options)
        assert own is not None
        copies = check_copies(cautious.pooled, own, shared, options.alpha)
        regions = study_regions(nodes)
        rows = top_rows(pooled, nodes, regions)
        work.report(0.9)
        plain_cause = significant and ranking[0].change in ("category", "missing", "text")
        if differ and not plain_cause:
            cluster = local_cluster(pooled, nodes, regions)
    pattern: Pattern = "none"
    if differ:
        pattern = "local" if cluster is not None else _pattern(finding, ranking[:significant])
    cluster_in = None if cluster is None else pooled.group_names[cluster]
    return Explanation(
        summary=sentence(conclusion, pattern, cluster_in, ranking, significant, copies),
        pattern=pattern,
        columns=ranking,
        significant_columns=significant,
        lone_categories=lone_categories(pooled),
        rows=rows,
        copy_check=copies,
        view=draw_view(pooled, samples, nodes, ranking),
    )


def _nodes(run: Run, options: TestOptions) -> Nodes | None:
    graph = run.finding.graph
    if graph is None:
        return None
    return study_nodes(run.pooled, graph, sorted_lists=options.graph_kind.directed)


def _rows_by_content(pooled: Pooled, graph: Graph | None) -> list[Longs]:
    """Each sample's rows, in an order that does not depend on the caller's."""
    order = np.argsort(row_hashes(pooled.points)) if graph is None else RowLayout(graph).order
    groups = pooled.group_of_row[order]
    return [order[groups == group].astype(np.int64) for group in range(len(pooled.group_names))]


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
