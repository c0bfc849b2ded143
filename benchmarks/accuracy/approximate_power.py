"""Power on the graph that `auto` builds, beside that on the exact one.

The arguments are the rows, the seeds of the data sets (such as 1,2,3), and shapes.

The pooled rows are fixed, and each row's chance of being a y depends on where it lies. So both
graphs are built once, and judged on the same draws of the labels. Each difference is first tuned
to a power near 0.7 on the exact graph, where a loss shows most, on other draws.

The test fits its features and sets to a few rows, chosen by the graph's order, so one data set can
favour either graph by luck. The standard error is taken across data sets.
"""

import sys
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from benchmarks.harness import THREADS, print_header, print_row
from benchmarks.speed.graph_data import make
from benchmarks.speed.real_data import dealt, table
from edgecount.base.arrays import Flags, Floats
from edgecount.calibration.p_value import calibrate
from edgecount.calibration.relabelling import measure_labellings
from edgecount.design.design import choose_design
from edgecount.design.gather import gather
from edgecount.graphs.source import GraphSource
from edgecount.kernels.blas import one_blas_thread
from edgecount.options import parse_keywords
from edgecount.points.pool import Pooler
from edgecount.statistics.ground import Ground
from edgecount.work import Work

DRAWS = 256
WORK = Work(THREADS)
Odds = Callable[[float], Floats]
"""From a strength between 0 and 1 to each row's log odds of being a y."""


def differences(points: Floats, random: np.random.Generator) -> Iterator[tuple[str, Odds]]:
    def ranks_around(count: int) -> Floats:
        """Each row's place in order of distance from the nearest of some random rows."""
        gaps = np.einsum("ij,ij->i", points, points)[:, None]
        gaps = gaps - 2 * points @ points[random.choice(len(points), count)].T
        return gaps.argsort(axis=0).argsort(axis=0).min(axis=1)

    one, many = ranks_around(1), ranks_around(20)
    yield "one region holds only y", lambda s: 9.0 * (one < 4000 * s**3)
    yield "20 regions hold only y", lambda s: 9.0 * (many < 400 * s**3)
    along = points @ random.normal(size=(points.shape[1], 3))
    checks = np.sign(along - np.median(along, axis=0)).prod(axis=1)
    yield "a checkerboard in three directions", lambda s: 2 * s**2 * checks


def labellings(odds: Floats, random: np.random.Generator, draws: int) -> Flags:
    uniform = random.random((draws, len(odds)), np.float32)
    keys = np.exp(odds, dtype=np.float32) * uniform / (1 - uniform)
    is_x = np.zeros(keys.shape, np.bool_)
    np.put_along_axis(is_x, keys.argpartition(len(odds) // 2)[:, : len(odds) // 2], True, 1)
    return is_x


class Judge:
    """The default test on fixed rows. Its many relabellings keep the critical value steady."""

    def __init__(self, x: object, y: object, engine: str) -> None:
        options = parse_keywords({"engine": engine, "block_size": 1, "permutations": 2047})
        rows = gather(x=x, y=y, data=None, distances=None, n1=None, options=options)
        design = choose_design(rows, options, relabels=True)
        pooled = Pooler(design, "euclidean", "standard", WORK).pooled(design.readings[0].trials[0])
        self.points, source = pooled.points, GraphSource(pooled.points, "euclidean", WORK)
        ground = Ground.of(source, pooled.group_of_row, None, pooled.source)
        self.test = options.statistic_kind.procedure(ground, options, WORK)
        self.null = calibrate(self.test, pooled.group_of_row, options, WORK).labellings
        self.recall = source.graph(options.graph).search.recall

    def power(self, is_x: Flags) -> float:
        drawn = measure_labellings(self.test.measure, is_x, self.test.order)
        both = replace(self.null, sums=np.concatenate([self.null.sums, drawn], axis=-1))
        null, observed = np.split(self.test.evidence(both), [self.null.null_size])
        return float(np.mean(observed > np.quantile(null, 0.95)))


def compare(x: object, y: object, planted: list[tuple[str, Odds]], seed: int) -> dict[str, Floats]:
    """For each difference: the recall, and the power on each graph."""
    random, exact, rough = np.random.default_rng(seed), Judge(x, y, "exact"), Judge(x, y, "auto")
    found = {}
    for difference, odds in [*differences(exact.points, random), *planted]:
        strength = 0.5
        for step in range(2, 7):
            drawn = labellings(odds(strength), random, DRAWS // 4)
            strength += np.sign(0.7 - exact.power(drawn)) / 2**step
        is_x = labellings(odds(strength), random, DRAWS)
        found[difference] = np.array([rough.recall or 1, exact.power(is_x), rough.power(is_x)])
    return found


def on_one_data_set(name: str, rows: int, seed: int) -> dict[str, Floats]:
    shape, _, width = name.partition(":")
    if not width:
        return compare(*dealt(table(name), rows // 2, rows // 2, seed), [], seed)
    points = make(shape, rows, int(width), seed)
    points[:200] = points[200] + 0.25 * (points[:200] - points.mean(axis=0))
    clump = [("a clump of 200 rows", lambda s: 4 * s * (np.arange(rows) < 200))]
    return compare(*np.split(points, 2), clump, seed)


@one_blas_thread()
def main() -> None:
    rows = int(sys.argv[1]) if sys.argv[1:] else 100_000
    seeds = list(map(int, sys.argv[2].split(","))) if sys.argv[2:] else [21, 22, 23]
    shapes = sys.argv[3:] or ["flights", "gaussian:10", "gaussian:20", "gaussian:50", "topics:128"]
    print_header(f"{rows:,} rows", "difference", "recall", "exact", "`auto`", "loss", "its s.e.")
    for name in shapes:
        runs = [on_one_data_set(name, rows, seed) for seed in seeds]
        for difference in runs[0]:
            recall, full, part = np.array([run[difference] for run in runs]).T
            error = np.std(full - part) / np.sqrt(max(len(runs) - 1, 1))
            cells = (*map(np.mean, (recall, full, part, full - part)), error)
            print_row(name.replace(":", " x "), difference, *(f"{value:.2f}" for value in cells))
