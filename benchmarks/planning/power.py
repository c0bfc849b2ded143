"""Power prediction against plain replication, and at N = 700,000 against one k-d tree graph.

python -m benchmarks power [reference | huge]
"""

import resource
import sys
from functools import partial

import numpy as np
from scipy.spatial import cKDTree

from benchmarks.harness import THREADS, best_time, duration, print_header, print_row
from edgecount import predict_power
from edgecount.power.models.pair import Pair
from edgecount.power.results import PowerResult
from edgecount.power.simulate.dataset import DataSet
from edgecount.power.simulate.tally import Z_95
from edgecount.power.spec import PowerSpec
from edgecount.warm_up import warm_up
from edgecount.work import Work
from tests.cases.known_powers import FIGURE_10B, REFERENCE

TIMED_REPLICATIONS = 40


def timed(request: dict, threads: int, repeats: int) -> tuple[PowerResult, float]:
    results = []
    seconds = best_time(lambda: results.append(predict_power(request, threads=threads)), repeats)
    return results[0], seconds


def replicate(spec: PowerSpec) -> None:
    """What a plain simulation does, with the library's own graphs and nothing else."""
    pair = Pair.of(spec.model)
    for number in range(TIMED_REPLICATIONS):
        DataSet(pair, *spec.ratio, [spec.test], [0, number], Work()).power(spec.test, "plain")


def equivalent_replications(result: PowerResult) -> float:
    """How many plain replications give an interval as narrow."""
    low, high = result.power_interval
    return result.power * (1 - result.power) * (2 * Z_95 / (high - low)) ** 2


def reference() -> None:
    print(f"\nOne thread each. Plain time is scaled from {TIMED_REPLICATIONS} replications.")
    print_header("case", "known", "predicted", "time", "plain replications", "plain time", "ratio")
    for case in REFERENCE:
        result, seconds = timed(case.request, 1, 3)
        each = best_time(partial(replicate, PowerSpec.parse(case.request)), 2) / TIMED_REPLICATIONS
        count, (low, high) = equivalent_replications(result), result.power_interval
        print_row(
            case.name,
            f"{case.power:.3f}",
            f"{result.power:.3f} ± {(high - low) / 2:.3f}",
            duration(seconds),
            f"{count:,.0f}",
            duration(count * each),
            f"{count * each / seconds:.0f}",
        )


def huge() -> None:
    points = np.random.default_rng(0).standard_normal((100_000, 10))
    peer = best_time(lambda: cKDTree(points).query(points, 3, workers=THREADS), 1)
    print(f"\ncKDTree, one 2-NN graph of 100,000 rows, {THREADS} threads: {duration(peer)}")
    print_header("Figure 10(b)", "two-term", "predicted", "time", "cKDTree / time")
    for case in FIGURE_10B:
        result, seconds = timed(case.request, THREADS, 1)
        low, high = result.power_interval
        predicted = f"{result.power:.3f} ± {(high - low) / 2:.3f}"
        print_row(case.name, case.power, predicted, duration(seconds), f"{peer / seconds:.1f}")
    unit = 1 if sys.platform == "darwin" else 1024
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit
    print(f"\nPeak memory of the process: {peak / 1e9:.2f} GB")


def main() -> None:
    warm_up()
    parts = {"reference": reference, "huge": huge}
    for name in sys.argv[1:] or parts:
        parts[name]()
