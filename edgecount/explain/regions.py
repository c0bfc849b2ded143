"""Where the samples differ: their shares of the rows around a node, smoothed on the graph."""

from dataclasses import dataclass

import numpy as np

from edgecount.base.arrays import Floats, Longs
from edgecount.explain.nodes import Nodes
from edgecount.explain.results import RowDifference
from edgecount.graphs.sums import adjacent_sums
from edgecount.points.pooled import Pooled

_LISTED = 25
_PROBE = 128


@dataclass(frozen=True)
class Regions:
    shares: Floats
    """Sample and node."""
    overall: Floats
    excess: Floats
    """Sample and node: the local share above the overall one, in standard deviations of a label."""


def study_regions(nodes: Nodes) -> Regions:
    graph, members = nodes.graph, nodes.members
    counts = graph.counts.astype(np.float64)
    overall = members.sum(axis=1) / len(graph.node_of_row)
    own_weight = graph.inner * (counts - 1) + 1
    weight = adjacent_sums(graph, counts) + own_weight
    # A tree has few edges, so it takes more steps to gather as many rows.
    steps = 2 if weight.mean() > 8 else 5
    shares = members / counts
    for share in shares[1:]:
        for _ in range(steps):
            share[:] = (adjacent_sums(graph, share * counts) + own_weight * share) / weight
    shares[0] = 1 - shares[1:].sum(axis=0)
    excess = (shares - overall[:, None]) / np.sqrt(overall * (1 - overall))[:, None]
    return Regions(shares, overall, excess)


def top_rows(
    pooled: Pooled, nodes: Nodes, regions: Regions, *, everything: bool
) -> list[RowDifference]:
    groups, node_of_row = pooled.group_of_row, nodes.graph.node_of_row
    excess = regions.excess[groups, node_of_row]
    cut = max(np.partition(excess, -min(_LISTED, len(excess)))[-min(_LISTED, len(excess))], 1e-9)
    rows = np.flatnonzero((excess >= cut) | everything)
    rows = rows[
        np.lexsort((groups[rows], node_of_row[rows], -excess[rows]))[
            : None if everything else _LISTED
        ]
    ]
    shares = np.clip(regions.shares[groups[rows], node_of_row[rows]], 0, 1).round(4).tolist()
    overall = regions.overall.tolist()
    return [
        RowDifference(pooled.group_names[group], row, share, overall[group])
        for row, group, share in zip(
            pooled.row_numbers[rows].tolist(), groups[rows].tolist(), shares, strict=True
        )
    ]


def local_cluster(pooled: Pooled, nodes: Nodes, regions: Regions) -> int | None:
    """The sample that has a cluster of its own, if that is what the difference looks like.

    Its strongest region must be compact, hold a minority of the sample, and outweigh whatever
    the other samples have to themselves. A shift has two sides, and a wider spread is not compact.
    """
    counts = nodes.graph.counts
    group = int(regions.excess.max(axis=1).argmax())
    if len(regions.overall) == 2:
        group = int(regions.excess[1] ** 3 @ counts > 0)
    excess, members = regions.excess[group], nodes.members[group]
    if len(regions.overall) == 2 and _is_two_sided(regions.shares[group], regions.overall[group]):
        return None
    hot = excess > 0.6 * excess.max()
    inside, others = members[hot].sum(), (counts - members)[hot].sum()
    rest = members.sum() - inside, (counts - members).sum() - others
    if inside < 4 or inside > 0.4 * members.sum() or not rest[1]:
        return None
    remainder = ~hot
    share = rest[0] / (rest[0] + rest[1])
    residual = (members - share * counts)[remainder] @ (regions.shares[group, remainder] - share)
    evidence = (members - share * counts)[hot] @ (regions.shares[group, hot] - share)
    noise = share * (1 - share) * np.sum(counts / np.maximum(np.diff(nodes.graph.start), 1)) * 0.5
    if evidence < 2 * (residual - noise):
        return None
    everywhere = _dispersion(pooled, nodes.first_row)
    return group if _dispersion(pooled, nodes.first_row[hot]) < 0.5 * everywhere else None


def _is_two_sided(shares: Floats, overall: float) -> bool:
    """Whether the sample is about as scarce somewhere as it is dense elsewhere.

    The arcsine makes a share's chance variation the same at every size.
    """
    low, middle, high = np.arcsin(np.sqrt(np.clip([shares.min(), overall, shares.max()], 0, 1)))
    return bool(middle - low > 0.75 * (high - middle))


def spread_out(rows: Longs, count: int) -> Longs:
    """At most `count` of the rows, evenly spaced."""
    return (
        rows if len(rows) <= count else rows[(2 * np.arange(count) + 1) * len(rows) // (2 * count)]
    )


def _dispersion(pooled: Pooled, rows: np.ndarray) -> float:
    """A typical squared distance from the middle, which a few strays do not move."""
    rows = spread_out(rows, _PROBE)
    if pooled.distance == "given":
        return float(np.median(pooled.points[np.ix_(rows, rows)]) ** 2)
    points = pooled.points[rows].astype(float)
    points /= max(float(np.abs(pooled.points[:_PROBE]).max()), 1e-300)
    if pooled.distance == "cosine":
        points /= np.linalg.norm(points, axis=1, keepdims=True)
    return float(np.median(np.sum((points - points.mean(axis=0)) ** 2, axis=1)))
