"""Distinct points laid out for searching, and the threaded search over them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from threading import get_ident
from typing import NamedTuple

import numpy as np

from edgecount.base.arrays import Floats, Indices, read_only
from edgecount.graphs.distinct import Distinct, Merged
from edgecount.graphs.metrics import unit_vectors
from edgecount.graphs.search.cost import LONG_ROW
from edgecount.graphs.search.kd_tree import KdTree, enclose, split_kd_tree
from edgecount.graphs.search.screen import errors_of, screens_by_products
from edgecount.graphs.search.space import MetricSpace, space_of
from edgecount.graphs.search.traversal import answer_queries
from edgecount.graphs.search.workspace import Answers, Barred, working_space
from edgecount.kernels.simd import VECTOR_LANES
from edgecount.points.options import Distance
from edgecount.team import shared_map
from edgecount.work import Work, spans

WIDE_GROUP = 32 * VECTOR_LANES

_NO_CEILINGS = np.empty(0)


class QueryRun(NamedTuple):
    """A run of the queries, and the boxes in which to look."""

    begin: int
    end: int
    roots: Indices


@dataclass(frozen=True)
class Index:
    space: MetricSpace
    boxes: KdTree
    roots: Indices
    """KdTree that together hold every node once."""
    lanes: int
    """Queries that walk together."""

    def unbarred(self) -> Barred:
        """Each node passes over only itself."""
        none = np.empty(0, np.int32)
        label = np.arange(self.space.nodes, dtype=np.int32)
        return Barred(label, none, np.empty(0, np.int64), none)

    def search(
        self,
        nodes: Indices,
        k: int,
        barred: Barred,
        work: Work,
        ceilings: Floats = _NO_CEILINGS,
        tasks: Sequence[QueryRun] | None = None,
        tolerance: float = 0.0,
    ) -> Answers:
        """The k nearest of each of `nodes` among all nodes, or among those that `tasks` name.

        With a `tolerance` (see `Errors`), ties and near ties may come in any order.
        """
        space, errors = self.space, errors_of(self.space, tolerance)
        nearest, links = np.empty((len(nodes), k), np.int32), np.zeros((len(nodes), k), np.uint8)
        extra_counts = np.zeros(len(nodes), np.int32)
        runs = (tasks or self._tasks(len(nodes), k, work)) if k else []
        longest = max((task.end - task.begin for task in runs), default=0)
        lanes = min(self.lanes, -(-longest // VECTOR_LANES) * VECTOR_LANES)
        rooms = cache(lambda thread: working_space(space, k, lanes, screens_by_products(space)))

        def run(task: QueryRun) -> Answers:
            rows, count = slice(task.begin, task.end), task.end - task.begin
            extras = np.empty(count * min(space.cap, space.nodes), np.int32)
            written = answer_queries(
                space, errors, self.boxes, task.roots, barred, nodes[rows], ceilings[rows],
                *rooms(get_ident()),
                Answers(nearest[rows], links[rows], extra_counts[rows], extras),
            )  # fmt: skip
            return Answers(nearest[rows], links[rows], extra_counts[rows], extras[:written].copy())

        parts = shared_map(
            work, run, runs, lambda: (space, errors, nodes, k, barred, ceilings, runs)
        )
        for task, part in zip(runs, parts, strict=True):
            if part[0].base is not nearest:  # Another machine found them.
                rows = slice(task.begin, task.end)
                nearest[rows], links[rows], extra_counts[rows] = part[:3]
        extras = [part[3] for part in parts]
        return Answers(nearest, links, extra_counts, np.concatenate([*extras, extra_counts[:0]]))

    def _tasks(self, queries: int, k: int, work: Work) -> list[QueryRun]:
        """Short enough to share out and to cancel. The answer does not depend on them."""
        nodes, width = self.space.nodes, self.space.points.shape[1]
        effort = min(nodes, 64 << min(width, 30)) * (width + 8) + 200 * k
        shared = (
            max(queries // (4 * work.threads), 10**7 // effort) if work.threads > 1 else queries
        )
        size = min(shared, 10**9 // effort, 1 << 13)
        size = max(1, size // self.lanes) * self.lanes
        return [QueryRun(*span, self.roots) for span in spans(queries, size)]


def build_tree(
    merged: Merged, distance: Distance, work: Work, ties: bool, *, in_place: bool
) -> tuple[Distinct, Index]:
    """The nodes, numbered so that near ones are close together, and their index."""
    leaf, lanes = _shape_for(merged.points.shape[1])
    rows, boxes = split_kd_tree(merged.points, merged.first, leaf, work)
    distinct, space = lay_out(merged, rows, distance, work.part(1, 1), ties, in_place=in_place)
    enclose(space.points, space.rows, boxes)
    return distinct, Index(space, boxes, np.zeros(1, np.int32), lanes)


def lay_out(
    merged: Merged, rows: Indices, distance: Distance, work: Work, ties: bool, *, in_place: bool
) -> tuple[Distinct, MetricSpace]:
    """With `in_place`, long rows are searched where they lie, and the nodes get no points."""
    if in_place and merged.points.shape[1] >= LONG_ROW:
        return merged.numbered(rows), space_of(merged.points, distance, ties, rows)
    distinct = merged.arranged(rows, work)
    return distinct, space_of(distinct.points, distance, ties)


def nearest_to_rows(
    points: Floats, rows: Indices, k: int, distance: Distance, work: Work
) -> Indices:
    """The k nearest other rows to each of a few `rows`, exactly and with nothing to build first."""
    points = read_only(unit_vectors(points) if distance == "cosine" else points)
    index = flat_index(points, distance, ties=False)
    return index.search(np.array(rows, dtype=np.int32), k, index.unbarred(), work).nearest


def flat_index(points: Floats, distance: Distance, ties: bool) -> Index:
    """An index in which every query looks at every point."""
    lanes = VECTOR_LANES if distance == "given" else WIDE_GROUP
    space = space_of(points, distance, ties)
    return Index(space, KdTree.single(len(points)), np.zeros(1, np.int32), lanes)


def _shape_for(width: int) -> tuple[int, int]:
    """Rows in a leaf and queries in a group. Wide boxes rule out little, so they hold more."""
    if width <= 3:
        return 64, 64
    if width <= 5:
        return 32, 64
    return (64 if width <= 16 else 256), WIDE_GROUP
