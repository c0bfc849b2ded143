"""Time and peak memory as the rows grow: `python -m benchmarks graphs_scale`."""

import multiprocessing
import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor

import psutil

from benchmarks.graph_data import make
from benchmarks.harness import THREADS, duration, print_header, print_row
from edgecount.graphs.neighbours import find_neighbours
from edgecount.graphs.trees import spanning_trees
from edgecount.graphs.warm_up import warm_up
from edgecount.work import Work

CASES = [
    *((k, rows, 3) for k in (30, 0) for rows in (100_000, 1_000_000, 10_000_000)),
    (30, 20_000, 384),
    (0, 20_000, 384),
]
"""Neighbours (0 for the MST), rows and columns."""


def _measure(k: int, rows: int, width: int) -> tuple[float, int, int, int]:
    """Seconds, and the bytes of the data, the graph and the peak above the idle process."""
    warm_up()
    idle = psutil.Process().memory_info().rss
    points, work = make("gaussian", rows, width), Work(THREADS)
    begin = time.perf_counter()
    if k:
        graph = find_neighbours(points, k, "euclidean", "exact", work).graph(k)
    else:
        graph = spanning_trees(points, 1, "euclidean", "exact", work)
    seconds = time.perf_counter() - begin
    unit = 1 if sys.platform == "darwin" else 1024
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit - idle
    size = sum(getattr(value, "nbytes", 0) for value in vars(graph).values())
    return seconds, points.nbytes, size, peak


def main() -> None:
    print_header("work", "time", "data", "graph", "peak, with the data", "peak / (data + graph)")
    for k, rows, width in CASES:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
            seconds, data, graph, peak = fresh.submit(_measure, k, rows, width).result()
        name = f"{f'{k}-NN' if k else 'MST'}, {rows:,} x {width}"
        sizes = (f"{size / 1e6:,.0f} MB" for size in (data, graph, peak))
        print_row(name, duration(seconds), *sizes, f"{peak / (data + graph):.1f}")
