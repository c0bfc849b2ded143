"""Approximate search: the exact kernel, shown only the rows that are likeliest to be neighbours.

In few dimensions those are the rows of the nearest cells. In many, they are the hubs: the rows that
lie near the middle of their own cell, even of a far one. Sampled rows show which holds.
"""

from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from edgecount.base.arrays import Floats, Indices, Longs
from edgecount.graphs.distinct import Distinct, Merged
from edgecount.graphs.graph import Search
from edgecount.graphs.metrics import distances_from
from edgecount.graphs.search.cells import Cells, Router, find_cells
from edgecount.graphs.search.cost import most_compared
from edgecount.graphs.search.index import WIDE_GROUP, Index, QueryRun, lay_out
from edgecount.graphs.search.kd_tree import KdTree
from edgecount.graphs.search.space import MetricSpace
from edgecount.graphs.search.workspace import Answers
from edgecount.kernels.simd import VECTOR_LANES
from edgecount.points.options import Distance
from edgecount.work import Work, spans

_WORTH_REACHING = 0.99
_EASY_ROWS = 2048
_NARROW = 16
"""Up to this width, quick cells are as good as careful ones."""
_SHELLS = (1 / 16, 1 / 4)
"""The shares of a cell's rows, from its centre outwards, at which a shell ends."""


class Effort(NamedTuple):
    """Each row is compared with enough others to reach the recall, within these limits."""

    recall: float
    least: int
    most: int
    sampled: int
    """Rows whose true neighbours set the plan, and as many again to measure the recall."""
    careful_width: int
    """From this width on, quick cells are not even tried."""
    router: Router = Router()
    tolerance: float = 0.0
    """Of the screen, whose usual error is some fifty times below its bound."""

    @classmethod
    def thorough(cls, width: int) -> "Effort":
        return cls(0.98, 2048, most_compared("hnsw", width), 256, 0)

    @classmethod
    def for_a_test(cls, width: int) -> "Effort":
        # Routing wide rows with care would cost more than searching them.
        router = (Router(16, 6) if width > 256 else Router())._replace(exact_size=500_000)
        return cls(0.9, 512, most_compared("auto", width), 96, 128, router, 0.5)


@dataclass(frozen=True)
class _Route:
    """Boxes, and the order in which the rows of each cell visit them."""

    index: Index
    cells: Cells
    cell_of_box: Longs
    radii: Floats | None = None
    """What a box adds to the distance of its cell's centre, as the side of a right triangle."""

    def itineraries(self, cells: Longs) -> tuple[Indices, Longs]:
        """For each cell, all boxes in order, and the rows that precede each."""
        keys = distances_from(self.cells.centres, cells.astype(np.int32), "euclidean")
        if self.radii is not None:
            with np.errstate(over="ignore"):
                keys = keys[:, self.cell_of_box] ** 2 + self.radii**2
        keys[self.cell_of_box == cells[:, None]] = -1
        order = np.argsort(keys).astype(np.int32)
        sizes = (self.index.boxes.end - self.index.boxes.begin)[order]
        return order, np.cumsum(sizes, axis=1) - sizes

    def tasks(self, cells: Longs, budget: int) -> list[QueryRun]:
        tasks = []
        for cell, order, before in zip(cells, *self.itineraries(cells), strict=True):
            roots = order[: np.searchsorted(before, budget, side="right")].copy()
            begin, end = self.cells.start[cell : cell + 2].tolist()
            count = -(-(end - begin) // WIDE_GROUP)
            cuts = [begin + (end - begin) * piece // count for piece in range(count + 1)]
            tasks += [QueryRun(*span, roots) for span in pairwise(cuts)]
        return tasks

    def needed(self, nodes: Indices, truth: Indices) -> Longs:
        """How many rows each node would look at before each of its true neighbours."""
        homes = np.searchsorted(self.cells.start, nodes, side="right") - 1
        order, before = self.itineraries(homes)
        waits = np.empty_like(before)
        np.put_along_axis(waits, order, before, axis=1)
        boxes = np.searchsorted(self.index.boxes.end, truth, side="right")
        return np.take_along_axis(waits, boxes, axis=1)


class _Plan(NamedTuple):
    recall: float
    """What it should reach."""
    budget: int
    route: _Route


class InvertedFile:
    """The nodes, numbered cell by cell, and a plan for searching them."""

    def __init__(
        self,
        distinct: Distinct,
        space: MetricSpace,
        cells: Cells,
        k: int,
        effort: Effort,
        work: Work,
    ) -> None:
        self.distinct, self._cells, self._k, self._effort = distinct, cells, k, effort
        boxes, count = KdTree.blank(*cells.centres.shape), len(cells.centres)
        boxes.begin[:], boxes.end[:] = cells.start[:-1], cells.start[1:]
        boxes.low[:], boxes.high[:] = cells.low, cells.high
        self.index = Index(space, boxes, np.arange(count, dtype=np.int32), WIDE_GROUP)
        self._sample = np.linspace(0, len(cells.rows) - 1, 2 * effort.sampled).astype(np.int32)
        halves = [
            QueryRun(*span, self.index.roots) for span in spans(2 * effort.sampled, effort.sampled)
        ]
        barred = self.index.unbarred()
        self._truth = self.index.search(self._sample, k, barred, work, tasks=halves).nearest
        self.plan = self._along(_Route(self.index, cells, np.arange(count)))
        self.follows_hubs = False
        if not self.is_easy:
            other = self._along(self._by_shells())
            self.follows_hubs = (other.recall, self.plan.budget) > (self.plan.recall, other.budget)
            self.plan = other if self.follows_hubs else self.plan

    @property
    def is_easy(self) -> bool:
        return self.plan.recall == self._effort.recall and self.plan.budget <= _EASY_ROWS

    def search(self, work: Work) -> tuple[Answers, Search]:
        """Every node's k nearest. Recall is measured on rows that had no say in the plan."""
        barred, (_, budget, route) = self.index.unbarred(), self.plan
        by_cell = work.part(0, 0).map(
            lambda span: route.tasks(np.arange(*span), budget),
            spans(len(self._cells.centres), 64),
        )
        tasks = [task for tasks in by_cell for task in tasks]
        found = route.index.search(
            barred.label, self._k, barred, work, tasks=tasks, tolerance=self._effort.tolerance
        )
        listed = found.nearest[self._sample[1::2]].tolist()
        pairs = zip(self._truth[1::2].tolist(), listed, strict=True)
        shared = np.mean([len(set(true) & set(own)) for true, own in pairs])
        return found, Search("hnsw", float(shared / self._k))

    def _along(self, route: _Route) -> _Plan:
        needed, effort = route.needed(self._sample[::2], self._truth[::2]), self._effort
        # The last few neighbours within reach can cost more than all the rest, so they are let go.
        recall = min(effort.recall, _WORTH_REACHING * float(np.mean(needed <= effort.most)))
        budget = min(int(np.quantile(needed, recall, method="lower")), effort.most)
        return _Plan(recall, max(budget, effort.least, 4 * self._k), route)

    def _by_shells(self) -> _Route:
        """Where hubs matter, walls rule out nothing, so these boxes have none."""
        start = self._cells.start
        inner = np.ceil(np.outer(np.diff(start), _SHELLS) / VECTOR_LANES).astype(np.int64)
        cuts = np.minimum(start[:-1, None] + inner * VECTOR_LANES, start[1:, None])
        bounds = np.union1d(start, cuts)
        boxes = KdTree.blank(len(bounds) - 1, 0)
        boxes.begin[:], boxes.end[:] = bounds[:-1], bounds[1:]
        radii = self._cells.radii[(3 * bounds[:-1] + bounds[1:]) // 4]
        owners = np.searchsorted(start, bounds[:-1], side="right") - 1
        return _Route(replace(self.index, boxes=boxes), self._cells, owners, radii)


def build_inverted_file(
    merged: Merged,
    k: int,
    distance: Distance,
    effort: Effort,
    work: Work,
    ties: bool,
    *,
    in_place: bool = False,
) -> InvertedFile:
    def build(part: Work, router: Router | None) -> InvertedFile:
        cells = find_cells(merged.points, merged.first, part.part(0, 0.8), router)
        laying_out = part.part(0.8, 0.9)
        distinct, space = lay_out(merged, cells.rows, distance, laying_out, ties, in_place=in_place)
        # Beside careful cells more rows cost little, and what a low budget misses lies together.
        own = effort._replace(least=max(effort.least, _EASY_ROWS)) if router else effort
        return InvertedFile(distinct, space, cells, k, own, part.part(0.9, 1))

    if (width := merged.points.shape[1]) < effort.careful_width:
        quick = build(work.part(0, 0.3), None)
        if quick.is_easy or quick.follows_hubs or width <= _NARROW:
            return quick
        del quick
    return build(work.part(0.3, 1), effort.router)
