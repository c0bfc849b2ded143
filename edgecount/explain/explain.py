"""Turn a test's result into an account of how the samples differ."""

import math
from collections import defaultdict

import numpy as np

from edgecount.explain.columns.ranking import lone_categories, rank_columns
from edgecount.explain.copies import check_copies
from edgecount.explain.nodes import Nodes, study_nodes
from edgecount.explain.regions import local_cluster, spread_out, study_regions, top_rows
from edgecount.explain.results import ColumnDifference, Explanation, Pattern
from edgecount.explain.sets import SetEvidence
from edgecount.explain.view import draw_view
from edgecount.explain.wording import sentence
from edgecount.points.shared_rows import SharedRows
from edgecount.statistics.catalogue import STATISTICS
from edgecount.statistics.options import TestOptions
from edgecount.verdict.conclusion import Conclusion, Run
from edgecount.verdict.finding import Finding
from edgecount.work import Work

_LISTED_COLUMNS = 100
_RANKED_ROWS = 1 << 16
"""Columns are ranked on at most this many independent rows of each sample."""


def explain(
    conclusion: Conclusion,
    shared: SharedRows,
    options: TestOptions,
    work: Work,
    *,
    everything: bool,
) -> Explanation:
    pooled, finding = conclusion.run.pooled, conclusion.run.finding
    differ = conclusion.evidence.p_value <= options.alpha or conclusion.verdict == "different"
    groups = pooled.group_of_row[finding.order]
    samples = [finding.order[groups == g].astype(np.int64) for g in range(len(pooled.group_names))]
    ranked = samples if pooled.units else [spread_out(rows, _RANKED_ROWS) for rows in samples]
    ranking: list[ColumnDifference] = []
    significant, sets = 0, []
    if pooled.source is not None and finding.scanned is not None:
        evidence = SetEvidence.of(pooled, finding.scanned())
        most, sets = None if everything else _LISTED_COLUMNS, evidence.listed(options.alpha)
        part = work.part(0, 0.6)
        ranking, significant = rank_columns(pooled, ranked, evidence, options.alpha, most, part)
    nodes, copies, cluster, rows = _nodes(conclusion.run, options), None, None, []
    if nodes is not None:
        cautious = conclusion.cautious_run
        own = nodes if cautious is conclusion.run else _nodes(cautious, options)
        assert own is not None
        copies = check_copies(cautious.pooled, own, shared, options.alpha)
        regions = study_regions(nodes)
        rows = top_rows(pooled, nodes, regions, everything=everything)
        work.report(0.9)
        if differ and not (significant and _is_plain_cause(ranking[0])):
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
        lone_categories=lone_categories(pooled),
        rows=rows,
        copy_check=copies,
        view=draw_view(pooled, samples, nodes, ranking),
        sets=sets,
    )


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
