"""Are predictions right, and do their intervals cover? A long study.

python -m benchmarks power_checks [models | sampled | whole | solver | pilots] [FIRST STOP]
"""

import sys

import numpy as np
from scipy import optimize, stats

from benchmarks.harness import print_header, print_row
from edgecount import predict_power
from edgecount.graphs.source import GraphSource
from edgecount.power.cost import Method
from edgecount.power.models.pair import Pair
from edgecount.power.simulate.conditional import ScoreLaw
from edgecount.power.simulate.dataset import DataSet
from edgecount.power.simulate.labels import redraw_labels, x_chances
from edgecount.power.simulate.tally import Estimate, Tally
from edgecount.power.spec import PowerSpec
from edgecount.statistics.decide import p_values
from edgecount.work import Work
from tests.cases.known_powers import FIGURE_10B, normal, request

SEEDS = 40
PILOTS = 40
BOX = {"shape": "box", "radius": 1.0}
BALL = {"shape": "ball", "radius": 2.5}
CORRELATED = np.kron(np.eye(3), [[1, 0.25], [0.25, 1]]).tolist()
CLUMP = [{"mean": [0]}, {"mean": [0.5], "sd": 0.3}]
DEFAULTS = {"scale": "standard", "calibration": "auto"}
QUICK = {"graph": {"k": 5}, "calibration": "asymptotic"}


def family(name: str, dimension: int, theta1: list, theta2: list, **more: object) -> dict:
    return {"family": name, "dimension": dimension, "theta1": theta1, "theta2": theta2} | more


def default(model: dict, n1: int, n2: int) -> dict:
    return {"model": model, "n1": n1, "n2": n2}


MODELS = {
    "scale in a box, d = 5": request(
        normal("scale", 5, 0.7, 1, truncation=BOX), 800, 400, "directed", 2
    ),
    "shift in a ball, d = 10": request(
        normal("location", 10, 0.3, 0.55, truncation=BALL), 700, 500, "max", 3
    ),
    "scale in a ball, d = 3": request(
        normal("scale", 3, 1, 1.45, truncation=BALL), 400, 300, "weighted", 2, "mst"
    ),
    "scale, d = 100": request(normal("scale", 100, 1, 1.015), 900, 300, "difference", 2),
    "t scale, d = 8": request(
        family("student_t", 8, [1], [1.09], parameter="scale"), 800, 400, "generalized", 3
    ),
    "lognormal shift, d = 3": request(
        family("lognormal", 3, [0], [0.27]), 900, 500, "original", 1, **DEFAULTS
    ),
    "correlation, d = 6": request(
        family("normal", 6, [0], [0], covariance2=CORRELATED), 1200, 1200, "max", 2, **DEFAULTS
    ),
    "shift, d = 2": request(normal("location", 2, 0, 0.8), 60, 12, "max", 8, **DEFAULTS),
    "clump, d = 10": default(
        family("normal_mixture", 10, [1, 0], [0.9, 0.1], components=CLUMP), 200, 100
    ),
    "shift, d = 3": default(normal("location", 3, 0, 1.2), 8, 6),
}

HUGE = {
    "scale, d = 10": request(normal("scale", 10, 1, 1.007), 70_000, 30_000, "max", 2),
    "shift, d = 10": request(normal("location", 10, 0, 0.04), 70_000, 30_000, "directed", 10),
    "scale, d = 40": request(normal("scale", 40, 1, 1.002), 40_000, 30_000, "generalized", 5),
    "scale in a box, d = 12": request(
        normal("scale", 12, 1, 1.03, truncation=BOX), 60_000, 30_000, "directed", 3
    ),
}

# A model, the pilot's rows per sample, the planned rows per sample, and the test.
PILOT_CASES = [
    (normal("location", 5, 0, 0), 50, 500, {}),
    (normal("location", 5, 0, 0), 30, 30, {}),
    (normal("location", 20, 0, 0), 100, 2000, QUICK | {"statistic": "directed"}),
    (normal("location", 5, 0, 0.3), 100, 100, {}),
    (normal("location", 5, 0, 0.4), 400, 40, {}),
    (normal("scale", 10, 1, 1.15), 300, 60, {}),
    (normal("scale", 10, 1, 1.1), 100, 300, QUICK),
    (normal("location", 3, 0, 0.5), 600, 100, QUICK | {"statistic": "original"}),
]


def repeat(asked: dict, method: Method, draws: int) -> Estimate:
    spec = PowerSpec.parse(asked)
    pair = Pair.of(spec.model)
    sets = (DataSet(pair, *spec.ratio, [spec.test], [10**6, n], Work()) for n in range(draws))
    return sum((data.power(spec.test, method) for data in sets), Tally()).estimate()


def show(estimate: Estimate) -> str:
    return f"{estimate.power:.3f} ± {(estimate.high - estimate.low) / 2:.3f}"


def covering(intervals: list[list[float]], value: float) -> str:
    return f"{sum(low <= value <= high for low, high in intervals)} of {len(intervals)}"


def models(chosen: slice) -> None:
    """Relabelling is unbiased, so a long run of it stands for the truth."""
    print_header(
        "model", "sizes", "test", "method", "plain", "long run", "mean predicted", "covered"
    )
    for name, asked in list(MODELS.items())[chosen]:
        plain = repeat(asked, "plain", 2000)
        truth = repeat(asked, "relabelling", 500 if asked["n1"] > 300 else 2000)
        found = [predict_power(asked, seed=seed, threads=1) for seed in range(SEEDS)]
        print_row(
            *(name, f"{asked['n1']:,} + {asked['n2']:,}", found[0].test, found[0].method),
            *(show(plain), show(truth), f"{np.mean([one.power for one in found]):.3f}"),
            covering([one.power_interval for one in found], truth.power),
        )


def sampled(chosen: slice) -> None:
    print_header("model", "sizes", "test", "whole graphs", "sampled rows")
    for name, asked in list(HUGE.items())[chosen]:
        found = predict_power(asked, threads=1)
        assert found.method == "sampled_rows"
        own, whole = Estimate(found.power, *found.power_interval), repeat(asked, "conditional", 5)
        print_row(name, f"{asked['n1']:,} + {asked['n2']:,}", found.test, show(whole), show(own))


def whole(_: slice) -> None:
    """One whole graph of Figure 10(b), for the cell where the two-term formula is furthest off."""
    spec = PowerSpec.parse(FIGURE_10B[-1].request)
    pair, rng, (n1, n2) = Pair.of(spec.model), np.random.default_rng(0), spec.ratio
    points = pair.sample(n1, n2, rng)
    log_ratio, source = pair.log_ratio(points), GraphSource(points, "euclidean", Work.start())
    graph, pi = source.graph(spec.test.graph), x_chances(log_ratio, n1)
    labels = (redraw_labels(log_ratio, n1, 100, rng) for _ in range(20))
    rejections = [p_values(source, is_x, spec.test, Work()) <= 0.15 for is_x in labels]
    excess = (pi - pi.mean())[np.argsort(graph.node_of_row)]
    own, other = np.repeat(excess, 2), excess[graph.target]
    law = ScoreLaw.of(graph, pi, n1)
    # The limit of the second-order term takes pi to be the same at both ends of an edge.
    two_terms = np.sum((2 * pi.mean() - 1) * (own + other) + 2 * own * own)
    shift = two_terms / law.moments.variance(1, 1) ** 0.5
    print_header("2,000 redrawn labellings", "conditional", "measured gradient, limiting b")
    print_row(
        f"{np.mean(rejections):.3f}",
        f"{law.power(spec.test, rng, permuted=False):.3f}",
        f"{stats.norm.cdf(stats.norm.ppf(0.15) + shift):.3f}",
    )


def solver(_: slice) -> None:
    """Hotelling's test has a known power, so the exact solution is known."""

    def shortfall(half: float, shift: float) -> float:
        critical = stats.f.isf(0.05, 3, 2 * half - 4)
        return stats.ncf.sf(critical, 3, 2 * half - 4, 1.5 * half * shift**2) - 0.8

    asked = {"model": normal("location", 3, 0, 0.2), "target_power": 0.8}
    asked["test"] = {"statistic": "hotelling", "calibration": "asymptotic"}
    size = 2 * optimize.brentq(shortfall, 10, 1000, args=0.2)
    effect = optimize.brentq(lambda effect: shortfall(50, 0.2 * effect), 0.1, 5)
    print_header("unknown", "exact", "mean solution", "covered")
    for exact, more in ((size, {}), (effect, {"n1": 50, "n2": 50, "solve_for": "effect"})):
        found = [predict_power(asked | more, seed=s, threads=1).solution for s in range(SEEDS)]
        mean = np.mean([one.effect or one.n1 + one.n2 for one in found])
        covered = covering([one.interval for one in found], exact)
        print_row(found[0].solve_for, f"{exact:.4g}", f"{mean:.4g}", covered)


def pilots(chosen: slice) -> None:
    print_header(
        "model", "pilot", "planned", "test", "true", "median", "median interval", "covered"
    )
    for model, rows, planned, test in PILOT_CASES[chosen]:
        plan = {"n1": planned, "n2": planned, "test": test}
        pair = Pair.of(PowerSpec.parse(plan | {"model": model}).model)
        truth = predict_power(plan, model=model).power if pair.difference.any() else 0.05
        found = []
        for seed in range(PILOTS):
            x, y = np.split(pair.sample(rows, rows, np.random.default_rng(seed)), 2)
            found.append(predict_power(plan, x=x, y=y, threads=1))
        intervals = [one.power_interval for one in found]
        change = f"{model['family']} {model['theta1'][0]} to {model['theta2'][0]}"
        print_row(
            *(f"{change}, d = {model['dimension']}", rows, planned, found[0].test, f"{truth:.2f}"),
            f"{np.median([one.power for one in found]):.2f}",
            "{:.2f} to {:.2f}".format(*np.median(intervals, axis=0)),
            covering(intervals, truth),
        )


def main() -> None:
    parts = {part.__name__: part for part in (models, sampled, whole, solver, pilots)}
    chosen = slice(*map(int, sys.argv[2:] or [0, 100]))
    for name in sys.argv[1:2] or parts:
        parts[name](chosen)
