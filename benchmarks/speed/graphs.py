"""Exact graphs against the fastest peers: `python -m benchmarks graphs [WORD ...]`.

With words, only the rows whose name holds all of them run. `gaussian` is the headline table.
"""

import sys
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import faiss
import numpy as np
import quitefastmst
from scipy.spatial import cKDTree
from threadpoolctl import threadpool_limits

from benchmarks.harness import THREADS, best_time, duration, print_header, print_row
from benchmarks.speed.graph_data import make
from edgecount import knn_graph, mst_graph
from edgecount.base.arrays import Floats
from edgecount.graphs.warm_up import warm_up


class Case(NamedTuple):
    graph: str
    shape: str
    rows: int
    width: int
    k: int = 1
    metric: str = "euclidean"

    def __str__(self) -> str:
        graph = f"{self.k}-NN" if self.graph == "knn" else "MST"
        metric = "" if self.metric == "euclidean" else f", {self.metric}"
        return f"{graph}, {self.shape}, {self.rows:,} x {self.width}{metric}"


OURS = "edgecount"
SIZES = [(1_000_000, 2), (500_000, 4), (100_000, 10), (50_000, 50), (20_000, 384)]
OTHER_SIZES = [(200_000, 3), (30_000, 12), (10_000, 100)]
OTHER_SHAPES = ["clustered", "far-clusters", "cauchy", "surface", "copies", "lattice", "sorted"]
CASES = [
    *(Case("knn", "gaussian", *size, 10) for size in SIZES),
    *(Case("mst", "gaussian", *size) for size in SIZES),
    *(Case("knn", shape, *size, 30) for shape in OTHER_SHAPES for size in OTHER_SIZES),
    *(Case("mst", shape, *size) for shape in OTHER_SHAPES for size in OTHER_SIZES),
    *(Case("knn", "lognormal", *size, k) for k in (1, 100) for size in OTHER_SIZES),
    *(Case("knn", "topics", *s, 30, m) for m in ("manhattan", "cosine") for s in OTHER_SIZES),
    *(Case("knn", "topics", rows, 5, 10) for rows in (100, 1000)),
    *(Case("mst", "topics", rows, 5) for rows in (100, 1000)),
]


def _faiss_flat(points: Floats, case: Case) -> object:
    singles = points.astype(np.float32)
    metric = faiss.METRIC_L1 if case.metric == "manhattan" else faiss.METRIC_L2
    index = faiss.IndexFlat(case.width, metric)
    index.add(singles)
    return index.search(singles, case.k + 1)


def _peers(points: Floats, case: Case) -> dict[str, Callable[[], object]]:
    """The peers that can win at this dimension: trees up to 12 columns, brute force from 10."""
    if case.graph == "mst":
        return {"quitefastmst": partial(quitefastmst.mst_euclid, points)}
    if case.metric == "cosine":
        points = points / np.linalg.norm(points, axis=1, keepdims=True)
    peers: dict[str, Callable[[], object]] = {}
    if case.width <= 12 or case.shape in ("surface", "sorted", "clustered", "far-clusters"):
        power = 1 if case.metric == "manhattan" else 2
        peers["cKDTree"] = lambda: cKDTree(points).query(
            points, case.k + 1, p=power, workers=THREADS
        )
    if case.width <= 12 and case.metric != "manhattan":
        peers["quitefastmst"] = partial(quitefastmst.knn_euclid, points, case.k)
    if case.width >= 10:
        peers["faiss flat"] = partial(_faiss_flat, points, case)
    return peers


def _by_turns(runs: dict[str, Callable[[], object]], budget: float) -> dict[str, float]:
    """Each one's best time. Turns share out the machine's slow spells. Slow peers drop out."""
    best = {name: best_time(run, 1) for name, run in runs.items()}
    fastest = min(seconds for name, seconds in best.items() if name != OURS)
    close = [name for name in runs if name == OURS or best[name] < 1.5 * fastest]
    for _ in range(min(int(budget / sum(best[name] for name in close)), 8)):
        for name in close:
            best[name] = min(best[name], best_time(runs[name], 1))
    return best


def _compare(case: Case) -> None:
    points = make(case.shape, case.rows, case.width)
    build = knn_graph if case.graph == "knn" else mst_graph
    runs = _peers(points, case)
    runs[OURS] = partial(build, points, case.k, metric=case.metric, threads=THREADS)
    best = _by_turns(runs, budget=8.0 if case.shape == "gaussian" else 2.0)
    ours = best.pop(OURS)
    peers = sorted((seconds, name) for name, seconds in best.items())
    times = ", ".join(f"{name} {duration(seconds)}" for seconds, name in peers)
    print_row(case, duration(ours), times, f"{peers[0][0] / ours:.1f}x")


def main() -> None:
    warm_up()
    print_header("work", "edgecount", "peers", "ratio to the fastest")
    with threadpool_limits(THREADS):
        for case in CASES:
            if all(word in str(case) for word in sys.argv[1:]):
                _compare(case)
