"""Approximate 10-NN at equal recall: `python -m benchmarks graphs_approximate [SHAPE [PEER ...]]`.

Each peer's effort rises until it reaches edgecount's recall or runs out of settings. Each line's
time is that of its own setting alone.
"""

import sys
import time
from collections.abc import Callable, Iterator
from functools import partial

import hnswlib
import numpy as np

from benchmarks.harness import THREADS, duration, print_header, print_row
from benchmarks.speed.graph_data import make
from edgecount import knn_graph
from edgecount.base.arrays import Floats, Indices
from edgecount.graphs.search.index import nearest_to_rows
from edgecount.graphs.warm_up import warm_up
from edgecount.work import Work

ROWS, WIDTH, K = 500_000, 128, 10
SAMPLE = np.arange(0, ROWS, 250, dtype=np.int32)

Attempt = tuple[str, float, Indices]
"""The setting, its seconds, and the sampled rows' neighbours, which may include the row itself."""


def _hnswlib(build_threads: int, points: Floats) -> Iterator[Attempt]:
    """Queries are timed on every 25th row and scaled up."""
    begin = time.perf_counter()
    index = hnswlib.Index("l2", WIDTH)
    index.init_index(ROWS, M=16, ef_construction=100, random_seed=0)
    index.add_items(points, num_threads=build_threads)
    built = time.perf_counter() - begin
    for effort in (16, 24, 32, 48, 64, 96, 128, 192):
        index.set_ef(effort)
        begin = time.perf_counter()
        found, _ = index.knn_query(points[::25], K + 1, num_threads=THREADS)
        yield f"M 16, ef {effort}", built + 25 * (time.perf_counter() - begin), found[SAMPLE // 25]


def _pynndescent(threads: int, points: Floats) -> Iterator[Attempt]:
    from pynndescent import NNDescent  # importing it compiles for many seconds

    NNDescent(points[:2000], random_state=0, n_jobs=threads)
    for listed in (14, 16, 20, 30):
        begin = time.perf_counter()
        found, _ = NNDescent(
            points, n_neighbors=listed, random_state=0, n_jobs=threads
        ).neighbor_graph
        yield f"{listed} neighbours", time.perf_counter() - begin, found[SAMPLE, : K + 1]


PEERS: dict[str, Callable[[Floats], Iterator[Attempt]]] = {
    "hnswlib-serial": partial(_hnswlib, 1),
    "hnswlib-threaded": partial(_hnswlib, THREADS),
    "pynndescent-serial": partial(_pynndescent, 1),
    "pynndescent-threaded": partial(_pynndescent, THREADS),
}


def _recall(found: Indices, truth: Indices) -> float:
    return float((truth[:, :, None] == found[:, None, :]).any(axis=2).mean())


def _compare(shape: str, peers: list[str]) -> None:
    points = make(shape, ROWS, WIDTH)
    truth = nearest_to_rows(points, SAMPLE, K, "euclidean", Work(THREADS))
    begin = time.perf_counter()
    graph = knn_graph(points, K, engine="hnsw", threads=THREADS)
    ours, recall = time.perf_counter() - begin, _recall(graph.indices[SAMPLE], truth)
    print_row(shape, "edgecount", "hnsw", f"{recall:.3f}", duration(ours), "")
    for peer in peers:
        for setting, seconds, found in PEERS[peer](points):
            reached, ratio = _recall(found, truth), f"{seconds / ours:.1f}x"
            print_row(shape, peer, setting, f"{reached:.3f}", duration(seconds), ratio)
            if reached >= recall:
                break


def main() -> None:
    warm_up()
    print_header(f"{ROWS:,} x {WIDTH}", "program", "setting", "recall", "time", "ratio")
    for shape in sys.argv[1:2] or ["topics"]:
        _compare(shape, sys.argv[2:] or list(PEERS))
