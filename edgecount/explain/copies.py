"""The copy check: are the samples mixed too well?

Rows that are each other's nearest form disjoint pairs, chosen without the labels. If the samples
are independent, a pair joins two samples with chance at most 1 - sum p^2. Copies make that
happen more often, above all in the closest pairs, so the closest 12, 48, 192, ... are each given
a binomial test, and Bonferroni joins these.
"""

import numpy as np
from scipy.special import bdtrc

from edgecount.base.arrays import Longs
from edgecount.explain.nodes import Nodes
from edgecount.explain.results import ClosePair, CopyCheck
from edgecount.points.pooled import Pooled

_LEVEL = 0.01
_FEWEST_PAIRS = 12
_LISTED = 10


def check_copies(pooled: Pooled, nodes: Nodes, sizes: list[int], alpha: float) -> CopyCheck:
    counts, members, partner = nodes.graph.counts, nodes.members, nodes.nearest[:, 0]
    own = np.arange(len(counts))
    mutual = np.flatnonzero(
        (partner > own) & (partner[partner] == own) & (counts == 1) & (counts[partner] == 1)
    )
    mutual = mutual[np.argsort(nodes.gap[mutual])]
    twins = np.flatnonzero(counts == 2)
    sides = pooled.group_of_row[nodes.first_row[np.stack([mutual, partner[mutual]])]]
    crosses = np.concatenate([members[:, twins].max(axis=0) == 1, sides[0] != sides[1]])
    rows = sum(sizes)
    chance = 1 - sum(size * (size - 1) for size in sizes) / (rows * (rows - 1))
    steps = _FEWEST_PAIRS * 4 ** np.arange(14)
    tried = np.append(steps[steps < len(crosses) / 2], len(crosses))
    across = np.append(0, np.cumsum(crosses))[tried]
    tails = bdtrc(across - 1, tried, chance)
    best = len(tails) - 1 - int(tails[::-1].argmin())
    p_value = min(float(tails[best]) * len(tried), 1.0)
    shared = any(notice.code == "shared_rows" for notice in pooled.warnings)
    suspected = shared or p_value <= min(alpha, _LEVEL)
    near = mutual[crosses[len(twins) :]]
    return CopyCheck(
        suspected,
        p_value,
        int(tried[best]),
        int(across[best]),
        float(tried[best] * chance),
        pooled.summary.shared_rows,
        _closest(pooled, nodes, near) if suspected else [],
    )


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
