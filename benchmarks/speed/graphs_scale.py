"""Time and peak memory as the rows grow: `python -m benchmarks graphs_scale`."""

import multiprocessing
import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor

import psutil

from benchmarks.harness import THREADS, duration, print_header, print_row
from benchmarks.speed.graph_data import embeddings, make
from edgecount import two_sample_test
from edgecount.graphs.algorithms.neighbours import find_neighbours
from edgecount.graphs.algorithms.spanning_trees import spanning_trees
from edgecount.warm_up import warm_up
from edgecount.work import Work

CASES = [
    *((k, rows, 3) for k in (30, 0) for rows in (100_000, 1_000_000, 10_000_000)),
    (30, 20_000, 384),
    (0, 20_000, 384),
]
"""Neighbours (0 for the MST), rows and columns."""
WHOLE_TESTS = [(1_000_000, 3), (10_000_000, 3), (1_000_000, 384)]


def _peak_bytes() -> int:
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit


def _measure_test(rows: int, width: int) -> tuple[float, int, int, int]:
    """Seconds of a default test, and the bytes of the data, the idle process and its peak."""
    warm_up()
    idle = psutil.Process().memory_info().rss
    points = embeddings(rows, width) if width > 100 else make("gaussian", rows, width)
    begin = time.perf_counter()
    two_sample_test(points[: rows // 2], points[rows // 2 :], threads=THREADS)
    return time.perf_counter() - begin, points.nbytes, idle, _peak_bytes()


def _in_fresh_process(measure, *arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
        return fresh.submit(measure, *arguments).result()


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
    peak = _peak_bytes() - idle
    size = sum(getattr(value, "nbytes", 0) for value in vars(graph).values())
    return seconds, points.nbytes, size, peak


def main() -> None:
    print_header("work", "time", "data", "graph", "peak, with the data", "peak / (data + graph)")
    for k, rows, width in CASES:
        seconds, data, graph, peak = _in_fresh_process(_measure, k, rows, width)
        name = f"{f'{k}-NN' if k else 'MST'}, {rows:,} x {width}"
        sizes = (f"{size / 1e6:,.0f} MB" for size in (data, graph, peak))
        print_row(name, duration(seconds), *sizes, f"{peak / (data + graph):.1f}")
    print_header("a default test", "time", "data", "idle process", "peak of the whole process")
    for rows, width in WHOLE_TESTS:
        seconds, *sizes = _in_fresh_process(_measure_test, rows, width)
        print_row(f"{rows:,} x {width}", duration(seconds), *(f"{n / 1e6:,.0f} MB" for n in sizes))
