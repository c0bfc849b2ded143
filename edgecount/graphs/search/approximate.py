"""Approximate search: an HNSW index sends each row to a cell, and only nearby cells are searched.

Building HNSW is repeatable on one thread only, and costs more per row than scanning 100,000 rows
with the exact kernel. So the index holds just the cells' centres, and the threads do the rest.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from edgecount.base.arrays import Floats, Indices, Longs, read_only
from edgecount.graphs.distinct import Distinct, Merged, row_spans
from edgecount.graphs.graph import Search
from edgecount.graphs.metrics import distances_from
from edgecount.graphs.search.index import WIDE_GROUP, Index, QueryRun, flat_index, space_of
from edgecount.graphs.search.kd_tree import KdTree, enclose
from edgecount.graphs.search.neighbour_lists import offsets
from edgecount.graphs.search.workspace import Answers
from edgecount.points.options import Distance
from edgecount.work import Work, spans

TARGET_RECALL = 0.98

_LEAST_CANDIDATES = 2048
_WORTH_REACHING = 0.99
_SAMPLED_ROWS = 256
_LEAST_CELL_ROWS = 256
_ROUTING_EFFORT = 12
_TRAINING_ROWS_PER_CELL = 64
_TRAINING_ROUNDS = 5


@dataclass(frozen=True)
class InvertedFile:
    index: Index
    centres: Floats

    def search(self, k: int, work: Work, exact_if_close: bool) -> tuple[Answers, Search]:
        """Every node's k nearest. Recall is measured on rows that had no say in the effort.

        With `exact_if_close`, a search that would look at half of the rows looks at them all.
        """
        barred = self.index.unbarred()
        sample = np.linspace(0, len(barred.label) - 1, 2 * _SAMPLED_ROWS).astype(np.int32)
        truth = self.index.search(sample, k, barred, work.part(0, 0.05)).nearest
        budget = max(self._candidates_needed(sample[::2], truth[::2]), _LEAST_CANDIDATES, 4 * k)
        if exact_if_close and 2 * budget >= len(barred.label):
            return self.index.search(barred.label, k, barred, work.part(0.05, 1)), Search()
        cells = range(len(self.centres))
        by_cell = work.part(0.05, 0.1).map(lambda cell: self._tasks(cell, budget), cells)
        tasks = [task for tasks in by_cell for task in tasks]
        found = self.index.search(barred.label, k, barred, work.part(0.1, 1), tasks=tasks)
        pairs = zip(truth[1::2].tolist(), found.nearest[sample[1::2]].tolist(), strict=True)
        shared = np.mean([len(set(true) & set(listed)) for true, listed in pairs])
        return found, Search("hnsw", float(shared / k))

    def _itinerary(self, cell: int) -> tuple[Indices, Longs]:
        """All cells by their centre's distance from this one's, and the rows that precede each."""
        distances = distances_from(self.centres, self.index.roots[[cell]], "euclidean")[0]
        order = np.argsort(distances, kind="stable").astype(np.int32)
        return order, offsets((self.index.boxes.end - self.index.boxes.begin)[order])[:-1]

    def _tasks(self, cell: int, budget: int) -> list[QueryRun]:
        order, before = self._itinerary(cell)
        roots, begin = order[before <= budget], int(self.index.boxes.begin[cell])
        pieces = spans(int(self.index.boxes.end[cell]) - begin, WIDE_GROUP)
        return [QueryRun(begin + first, begin + last, roots) for first, last in pieces]

    def _candidates_needed(self, nodes: Indices, truth: Indices) -> int:
        """How many rows each must look at to meet the target, within a limit on the work."""
        needed = []
        for node, neighbours in zip(nodes, truth, strict=True):
            home, *cells = np.searchsorted(self.index.boxes.end, [node, *neighbours], side="right")
            order, before = self._itinerary(home)
            needed.append(before[np.argsort(order)[cells]])
        most = max(20_000_000 // (self.centres.shape[1] + 32), 30_000)
        # The last few neighbours within reach can cost more than all the rest, so they are let go.
        share = min(TARGET_RECALL, _WORTH_REACHING * float(np.mean(np.less(needed, most))))
        return min(int(np.quantile(needed, share, method="lower")), most)


def build_inverted_file(
    merged: Merged, distance: Distance, work: Work, ties: bool
) -> tuple[Distinct, InvertedFile]:
    """The nodes, numbered cell by cell, and their index."""
    points, rows = merged.points, merged.first
    count = -(-len(rows) // max(_LEAST_CELL_ROWS, math.isqrt(len(rows)) // 2))
    # Nodes are in hash order, so the first few are a random sample that depends on content alone.
    frame = _Frame.around(points[rows[:1024]])
    training = np.append(rows[:count], rows[: count * _TRAINING_ROWS_PER_CELL])
    centres = _k_means(frame.convert(points, training), count, work.part(0, 0.3))
    cell = _route(centres, merged, frame, work.part(0.3, 1))
    distinct = merged.arranged(rows[np.argsort(cell, kind="stable")], work.part(1, 1))
    sizes = np.bincount(cell, minlength=count)
    start = offsets(sizes[sizes > 0])
    boxes = KdTree.blank(len(start) - 1, points.shape[1])
    boxes.begin[:], boxes.end[:] = start[:-1], start[1:]
    enclose(distinct.points, boxes)
    roots = np.arange(len(boxes.end), dtype=np.int32)
    index = Index(space_of(distinct.points, distance, ties), boxes, roots, WIDE_GROUP)
    return distinct, InvertedFile(index, centres[sizes > 0])


@dataclass(frozen=True)
class _Frame:
    """hnswlib computes in float32, so it gets rows that are centred and of moderate size."""

    origin: Floats
    unit: float

    @classmethod
    def around(cls, rows: Floats) -> "_Frame":
        origin = np.quantile(rows, 0.5, axis=0, method="lower")
        spread = np.quantile(np.abs(rows / 2 - origin / 2).max(axis=1), 0.5, method="higher")
        return cls(origin, float(spread) or 1.0)

    def convert(self, points: Floats, rows: Indices) -> Floats:
        moved = points[rows]
        with np.errstate(over="ignore"):
            moved -= self.origin
            moved /= self.unit
        return np.clip(moved, -1e12, 1e12, out=moved)


def _k_means(points: Floats, count: int, work: Work) -> Floats:
    """Move the first `count` rows to the means of the other rows that are nearest to them."""
    index = replace(flat_index(read_only(points), "euclidean", False), boxes=KdTree.single(count))
    barred = index.unbarred()
    members = barred.label[count:]
    for done in range(_TRAINING_ROUNDS):
        part = work.part(done / _TRAINING_ROUNDS, (done + 1) / _TRAINING_ROUNDS)
        cell = index.search(members, 1, barred, part).nearest[:, 0]
        sizes = np.bincount(cell, minlength=count)
        for centre, own in enumerate(np.split(np.argsort(cell, kind="stable"), np.cumsum(sizes))):
            if len(own):
                points[centre] = points[members[own]].mean(axis=0)
    return points[:count].copy()


def _route(centres: Floats, merged: Merged, frame: _Frame, work: Work) -> Indices:
    """The cell of each node. The index is built on one thread; its queries repeat on any."""
    import hnswlib

    router = hnswlib.Index("l2", centres.shape[1])
    router.init_index(len(centres), M=48, ef_construction=128, random_seed=0)
    router.add_items(centres, num_threads=1)
    router.set_ef(_ROUTING_EFFORT)

    def route(span: tuple[int, int]) -> Indices:
        rows = frame.convert(merged.points, merged.first[slice(*span)])
        return np.asarray(router.knn_query(rows, num_threads=1)[0][:, 0], dtype=np.int32)

    return np.concatenate(work.map(route, row_spans(centres, len(merged.first))))
