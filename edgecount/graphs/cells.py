"""Approximate search: an HNSW index sends each row to a cell, and only nearby cells are searched.

Building HNSW is repeatable on one thread only, and costs more per row than scanning 100,000 rows
with the exact kernel. So the index holds just the cells' centres, and the threads do the rest.
"""

from collections.abc import Callable
from dataclasses import dataclass

import hnswlib
import numpy as np

from edgecount.arrays import Floats, Indices, Longs, Singles
from edgecount.graphs.boxes import Boxes, enclose
from edgecount.graphs.distinct import Distinct, Merged, row_spans
from edgecount.graphs.graph import Distance
from edgecount.graphs.index import WIDE_GROUP, Index, Task, nearest_to_rows, space_of
from edgecount.graphs.lists import offsets
from edgecount.graphs.state import Found
from edgecount.work import Work, spans

TARGET_RECALL = 0.98
LEAST_CANDIDATES, MOST_CANDIDATES = 2048, 100_000
"""Per row. Between them, the search takes as many as reach the target on sampled rows."""

_WORTH_REACHING = 0.99
_ROWS_PER_CELL = 256
_TRAINING_ROWS_PER_CELL = 24
_TRAINING_ROUNDS = 2
_SAMPLED_ROWS = 256


@dataclass(frozen=True)
class Cells:
    index: Index
    centres: Floats

    def search(self, k: int, work: Work) -> tuple[Found, float]:
        """Every node's k nearest, and the recall on rows that had no say in the effort."""
        barred = self.index.unbarred()
        sample = np.unique(
            np.linspace(0, len(barred.label) - 1, 2 * _SAMPLED_ROWS).astype(np.int32)
        )
        truth = self.index.search(sample, k, barred, work.part(0, 0.05)).nearest
        probes = self._nearby_cells(work.part(0.05, 0.1))
        sizes = (self.index.boxes.end - self.index.boxes.begin)[probes]
        before = np.cumsum(sizes, axis=1) - sizes
        needed = self._candidates_needed(probes, before, sample[::2], truth[::2])
        budget = max(needed, LEAST_CANDIDATES, 4 * k)
        tasks = []
        for cell, (begin, end) in enumerate(zip(*self.index.boxes[:2], strict=True)):
            enough = sizes[cell].sum() > k
            roots = probes[cell, before[cell] <= budget] if enough else self.index.roots
            tasks += [Task(begin + a, begin + b, roots) for a, b in spans(end - begin, WIDE_GROUP)]
        found = self.index.search(barred.label, k, barred, work.part(0.1, 1), tasks=tasks)
        pairs = zip(truth[1::2], found.nearest[sample[1::2]], strict=True)
        return found, float(np.mean([len(set(a.tolist()) & set(b.tolist())) for a, b in pairs]) / k)

    def _nearby_cells(self, work: Work) -> Indices:
        """For each cell, itself and then the others by the distance between centres."""
        cells = self.index.roots
        others = min(len(cells) - 1, 2 * MOST_CANDIDATES // _ROWS_PER_CELL)
        return np.column_stack(
            [cells, nearest_to_rows(self.centres, cells, others, "euclidean", work)]
        )

    def _candidates_needed(
        self, probes: Indices, before: Longs, nodes: Indices, truth: Indices
    ) -> int:
        needed = []
        for node, neighbours in zip(nodes, truth, strict=True):
            home, *cells = np.searchsorted(self.index.boxes.end, [node, *neighbours], side="right")
            cost = np.full(len(probes), MOST_CANDIDATES)
            cost[probes[home]] = before[home]
            needed.append(cost[cells])
        # The last few reachable neighbours can cost more than all the rest, so they are let go.
        reachable = np.mean(np.less(needed, MOST_CANDIDATES))
        share = min(TARGET_RECALL, _WORTH_REACHING * float(reachable))
        return int(np.quantile(needed, share, method="lower"))


def build_cells(
    merged: Merged, distance: Distance, work: Work, ties: bool
) -> tuple[Distinct, Cells]:
    """The nodes renumbered cell by cell, and their index."""
    points, rows = merged.points, merged.first
    count = -(-len(rows) // _ROWS_PER_CELL)
    # Nodes are in hash order, so the first few are a random sample that depends on content alone.
    frame = _Frame.around(points[rows[:1024]])
    sample = frame.convert(points[rows[: count * _TRAINING_ROWS_PER_CELL]])
    centres = _train(sample, count, work.part(0, 0.2))
    cell = _route(
        centres, len(rows), lambda part: frame.convert(points[rows[part]]), work.part(0.2, 1)
    )
    sizes = np.bincount(cell, minlength=len(centres))
    start = offsets(sizes[sizes > 0])
    distinct = merged.arranged(rows[np.argsort(cell, kind="stable")], work.part(1, 1))
    boxes = Boxes.blank(len(start) - 1, points.shape[1])
    boxes.begin[:], boxes.end[:] = start[:-1], start[1:]
    enclose(distinct.points, boxes)
    roots = np.arange(len(boxes.end), dtype=np.int32)
    index = Index(space_of(distinct.points, distance, ties), boxes, roots, WIDE_GROUP)
    return distinct, Cells(index, centres[sizes > 0].astype(np.float64))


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

    def convert(self, rows: Floats) -> Singles:
        with np.errstate(over="ignore"):
            moved = rows - self.origin
            moved /= self.unit
        return np.asarray(np.clip(moved, -1e12, 1e12, out=moved), dtype=np.float32)


def _train(sample: Singles, count: int, work: Work) -> Singles:
    """A few rounds of k-means."""
    centres = sample[:count]
    for _ in range(_TRAINING_ROUNDS):
        cell = _route(centres, len(sample), lambda part: sample[part], work.part(0, 0))
        order = np.argsort(cell, kind="stable")
        _, first, sizes = np.unique(cell[order], return_index=True, return_counts=True)
        centres = (np.add.reduceat(sample[order], first) / sizes[:, None]).astype(np.float32)
    return centres


def _route(centres: Singles, rows: int, fetch: Callable[[slice], Singles], work: Work) -> Indices:
    """The cell of each row. The index is built on one thread; its queries are repeatable on any."""
    router = hnswlib.Index("l2", centres.shape[1])
    router.init_index(len(centres), M=48, ef_construction=128, random_seed=0)
    router.add_items(centres, num_threads=1)
    router.set_ef(24)

    def route(span: tuple[int, int]) -> Indices:
        cells, _ = router.knn_query(fetch(slice(*span)), num_threads=1)
        return np.asarray(cells[:, 0], dtype=np.int32)

    return np.concatenate(work.map(route, row_spans(centres, rows)))
