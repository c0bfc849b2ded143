"""The copy check: are the samples mixed too well?

Rows that are each other's nearest form disjoint pairs, chosen without the labels. If the samples
are independent, a pair joins two samples with chance at most 1 - sum p^2. Copies make that
happen more often, above all in the closest pairs, so the closest 12, 48, 192, ... are each given
a binomial test. Bonferroni joins these, and the test of exactly equal rows.
"""

import numpy as np
from scipy.special import bdtrc

from edgecount.base.arrays import Floats, Indices, Longs, ratio
from edgecount.design.columns.profile import tally
from edgecount.explain.nodes import Nodes
from edgecount.explain.results import ClosePair, CopyCheck
from edgecount.points.pooled import Pooled
from edgecount.points.shared_rows import COPY_LEVEL, SharedRows

_FEWEST_PAIRS = 12
_LISTED = 10


def check_copies(pooled: Pooled, nodes: Nodes, shared: SharedRows, alpha: float) -> CopyCheck:
    counts, partner = nodes.graph.counts, nodes.nearest[:, 0]
    own = np.arange(len(counts))
    mutual = np.flatnonzero(
        (partner > own) & (partner[partner] == own) & (counts == 1) & (counts[partner] == 1)
    )
    mutual = mutual[np.argsort(nodes.gap[mutual])]
    ends = nodes.first_row[np.stack([mutual, partner[mutual]])]
    found, clusters = pooled.grouping.dependence, pooled.grouping.cluster_of_row
    if found is not None and found.kind == "clusters" and clusters is not None:
        # A subject is like itself, and two subjects that overlap count once.
        low, high = np.sort(clusters[ends], axis=0)
        firsts = np.sort(np.unique(low * len(clusters) + high, return_index=True)[1])
        firsts = firsts[low[firsts] != high[firsts]]
        mutual, ends = mutual[firsts], ends[:, firsts]
    crosses = np.not_equal(*pooled.group_of_row[ends])
    steps = _FEWEST_PAIRS * 4 ** np.arange(14)
    tried = np.append(steps[steps < len(crosses) / 2], len(crosses))
    across, expected = (
        np.append(0, np.cumsum(v))[tried] for v in (crosses, _chances(pooled, ends))
    )
    tails = bdtrc(across - 1, tried, ratio(expected, tried).clip(0, 1))
    best = len(tails) - 1 - int(tails[::-1].argmin())
    p_value, evidence = (
        float(tails[best]) * len(tried),
        (int(tried[best]), int(across[best]), float(expected[best])),
    )
    if shared.p_value < p_value:
        p_value, evidence = (
            shared.p_value,
            (shared.repeated, shared.like_copies, shared.repeated / 2),
        )
    p_value = min(2 * p_value, 1.0)
    suspected = shared.suspicious or p_value <= min(alpha, COPY_LEVEL)
    closest = _closest(pooled, nodes, mutual[crosses]) if suspected else []
    return CopyCheck(suspected, p_value, *evidence, shared.shared, closest)


def _chances(pooled: Pooled, ends: Indices) -> Floats:
    """That the two rows of each pair are in different samples, under relabelling."""
    strata = pooled.grouping.stratum_of_row
    strata = np.zeros(len(pooled.points), np.int64) if strata is None else strata
    rows = tally(strata, pooled.group_of_row, len(pooled.group_names))
    first, second = rows[:, strata[ends[0]]], rows[:, strata[ends[1]]]
    together = strata[ends[0]] == strata[ends[1]]
    same = np.sum(first * (second - together), axis=0)
    return 1 - ratio(same, first.sum(axis=0) * (second.sum(axis=0) - together))


def _closest(pooled: Pooled, nodes: Nodes, near: Longs) -> list[ClosePair]:
    groups, names = pooled.group_of_row, pooled.group_names
    pairs = []
    mixed = np.flatnonzero(nodes.members.max(axis=0) < nodes.graph.counts)[:_LISTED]
    candidates = np.flatnonzero(np.isin(nodes.graph.node_of_row, mixed))
    for node in mixed:
        rows = candidates[nodes.graph.node_of_row[candidates] == node]
        pairs.append((rows[0], rows[np.argmax(groups[rows] != groups[rows[0]])], 0.0))
    for node in near[: _LISTED - len(pairs)]:
        rows = nodes.first_row[[node, nodes.nearest[node, 0]]]
        pairs.append((rows[0], rows[1], float(nodes.gap[node])))
    listed = []
    for *both, gap in pairs:
        a, b = sorted(both, key=lambda row: groups[row])
        ends = (
            names[groups[a]],
            int(pooled.row_numbers[a]),
            names[groups[b]],
            int(pooled.row_numbers[b]),
        )
        listed.append(ClosePair(*ends, gap))
    return listed
