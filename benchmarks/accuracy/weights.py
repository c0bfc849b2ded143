"""Fit the weights of the adaptive test's parts, for each kind of data.

Each draw is tested once, and every part's surprise under every relabelling is kept. Any weights can
then be judged with no further test. The search keeps close to equal weights unless power gains.
"""

import argparse
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.random import Generator
from scipy.special import expit

from benchmarks.accuracy.faults import FITTED, FITTED_TABLES, Case
from benchmarks.harness import print_header, print_row
from edgecount.design.design import choose_design
from edgecount.design.gather import gather
from edgecount.graphs.source import GraphSource
from edgecount.options import TwoSampleOptions
from edgecount.points.pool import Pooler
from edgecount.statistics.adaptive.adaptive_test import AdaptiveTest
from edgecount.statistics.adaptive.parts import PARTS, Weights
from edgecount.statistics.decide import decide
from edgecount.statistics.ground import Ground
from edgecount.work import Work
from tests.cases.alternatives import OTHERS, PANEL

Draw = tuple[str, float, Any, Any]
"""The case's name, how much this draw counts, x and y."""

_FLOOR = 0.004
"""Of the total, so that no part is switched off for lack of a case that needs it."""
_WORST_MATTERS = 0.15


def continuous(random: Generator, runs: int) -> Iterator[Draw]:
    for name, make in PANEL.items():
        yield from ((name, 1.5, *make(random, 200, 100)) for _ in range(3 * runs))
    for name, (size, share) in {"far out": (5, 0.04), "a little out": (2, 0.12)}.items():
        for _ in range(3 * runs):
            x, y = random.normal(size=(2, 250, 8))
            y[:, 0] += size * (random.random(250) < share)
            yield f"some cells of one column {name}", 1, x, y
    for name, (make, n1, n2) in OTHERS.items():
        yield from ((name, 1, *make(random, n1, n2)) for _ in range(runs // 2))


def table(random: Generator, runs: int) -> Iterator[Draw]:
    for name, kind in FITTED.items():
        for source in FITTED_TABLES * (runs // 3):
            if case := Case.at_random(source, kind, random):
                share = np.exp(random.uniform(*np.log(kind.shares)))
                yield name, 1, *case.draw(share, 500, random)
    for name, make in PANEL.items():  # a table can differ in these ways too
        for _ in range(runs):
            yield name, 0.7, *(rows.round(1) for rows in make(random, 200, 100))


def paired(random: Generator, runs: int) -> Iterator[Draw]:
    changes = {
        "all shifted": (2, lambda y, noise, size: y + 3.2 * size / y.shape[1] ** 0.35),
        "one shifted": (2, lambda y, noise, size: y + 3.5 * size * (np.arange(y.shape[1]) == 0)),
        "noisier": (0.4, lambda y, noise, size: y + 16 * size * noise),
        "wider": (0.4, lambda y, noise, size: y * (1 + 0.8 * size)),
    }
    for name, (worth, change) in changes.items():
        for _ in range(8 * runs):
            count, width, link = (
                random.choice([20, 40, 100]),
                random.choice([1, 3, 5]),
                random.choice([0, 1.5]),
            )
            subjects = 5 * random.normal(size=(count, width))
            x, y, noise = random.normal(size=(3, count, width)) + link * random.normal(
                size=(3, count, 1)
            )
            both = subjects + x, change(subjects + y, noise, count**-0.5)
            yield name, worth, *({"patient": np.arange(count)} | dict(enumerate(s.T)) for s in both)


def surprises(x: Any, y: Any, kind: str) -> np.ndarray:
    """exp(surprise) by part and labelling, the observed one first."""
    design = {"cluster_column": "patient"} if kind == "paired" else {"block_size": 1}
    options = TwoSampleOptions.parse({"permutations": 511} | design)
    rows = gather(x=x, y=y, data=None, distances=None, n1=None, options=options)
    pooler = Pooler(choose_design(rows, options, relabels=True), "euclidean", "standard", Work())
    pooled = pooler.pooled(pooler.design.readings[0].trials[0])
    source = GraphSource(pooled.points, pooled.distance, Work())
    ground = Ground.of(source, pooled.group_of_row, pooled.units, pooled.source)
    decision = decide(ground, pooled.group_of_row, options, Work())
    assert isinstance(decision.procedure, AdaptiveTest)
    return np.exp(
        np.minimum(decision.procedure.surprise(decision.labellings), 60), dtype=np.float32
    )


def margins(totals: np.ndarray) -> np.ndarray:
    """How far the observed statistic is above its critical value."""
    critical = np.partition(totals, -26, axis=1)[:, -26]
    return np.log(totals[:, 0] / critical)


def fit(terms: np.ndarray, names: np.ndarray, worth: np.ndarray) -> np.ndarray:
    cases = np.unique(names, return_inverse=True)[1]
    main = np.bincount(cases, worth) / np.bincount(cases) > 1

    def merit(totals: np.ndarray, weights: np.ndarray) -> float:
        power = expit(margins(totals) / 0.15)
        by_case = np.bincount(cases, power) / np.bincount(cases)
        worst = by_case[main].min() if main.any() else 0
        evenness = np.mean(np.log(weights / weights.sum()))
        return float(np.average(power, weights=worth) + _WORST_MATTERS * worst + 0.01 * evenness)

    weights = np.ones(len(PARTS))
    totals = terms.sum(axis=0)
    for factor in (3, 2, 2, 1.5, 1.5, 1.25, 1.25):
        for part in range(len(PARTS)):
            tried = [weights.copy() for _ in range(3)]
            for one, step in zip(tried, (1, factor, 1 / factor), strict=True):
                one[part] = max(one[part] * step, _FLOOR * weights.sum())
            weights = max(tried, key=lambda w: merit(totals + (w - weights)[part] * terms[part], w))
            totals = np.tensordot(weights.astype(np.float32), terms, 1)
    return 100 * weights / weights.sum()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kinds", nargs="*", default=Weights._fields)
    parser.add_argument("--runs", type=int, default=60)
    given = parser.parse_args()
    makers = {"continuous": continuous, "table": table, "paired": paired}
    for kind in given.kinds:
        draws = makers[kind](np.random.default_rng(0), given.runs)
        names, worth, terms = zip(
            *((n, w, surprises(x, y, kind)) for n, w, x, y in draws), strict=True
        )
        stacked = np.stack(terms, axis=1)
        weights = fit(stacked, np.array(names), np.array(worth, float))
        print_header(f"part, {kind}", "weight")
        for part, weight in zip(PARTS, weights, strict=True):
            print_row(part.name, f"{weight:.2g}")
        rejected = margins(np.tensordot(weights, stacked, 1)) > 0
        print_header("fitted case", "power")
        for name in dict.fromkeys(names):
            print_row(name, f"{rejected[np.array(names) == name].mean():.2f}")
