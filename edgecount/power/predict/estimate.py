"""Add data sets until the interval for the power is as narrow as asked."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from edgecount.power.cost import Method, draw_seconds, method_for
from edgecount.power.models.pair import Pair
from edgecount.power.simulate.dataset import DataSet
from edgecount.power.simulate.tally import Estimate, Tally
from edgecount.power.simulate.threads import work_through
from edgecount.power.spec import Scenario
from edgecount.statistics.options import TestOptions
from edgecount.work import Work

MAX_DRAWS = 200_000


@dataclass(frozen=True)
class Prediction:
    estimate: Estimate
    method: Method
    draws: int


def estimate_power(
    scenario: Scenario,
    tests: Sequence[TestOptions],
    precision: float,
    seed: int,
    work: Work,
    *,
    versus: float | None = None,
) -> list[Prediction]:
    """The tests share their data sets. With `versus`, stop once that value is ruled out."""
    methods = [method_for(test, *scenario.shape) for test in tests]
    seconds = draw_seconds(tests, *scenario.shape)
    fewest = _fewest_draws(scenario, seconds, precision if versus is None else 1)
    tallies, wanted, done = [Tally()] * len(tests), fewest, 0.0
    while (draws := tallies[0].draws) < wanted:
        share = done + (1 - done) / 2
        part, done = work.part(done, share), share
        for found in _draw(scenario, tests, methods, seed, range(draws, wanted), seconds, part):
            tallies = [tally + one for tally, one in zip(tallies, found, strict=True)]
        exact = [_exact_enough(*pair, precision) for pair in zip(methods, tallies, strict=True)]
        if exact != methods:
            methods, tallies = exact, [Tally()] * len(tests)
            continue
        wanted = max(draws_wanted(tally, precision, versus) for tally in tallies)
    work.report(1)
    return [Prediction(t.estimate(), m, t.draws) for t, m in zip(tallies, methods, strict=True)]


def _fewest_draws(scenario: Scenario, seconds: float, precision: float) -> int:
    """Few draws can miss the rare outcomes of small data sets. Large, slow ones vary little."""
    if seconds > 0.03:
        return 4 if seconds > 0.3 else 8
    small = scenario.n1 + scenario.n2 <= 1000
    return min(max(round(1.3 / precision), 12), 64) if small else 12


def _draw(
    scenario: Scenario,
    tests: Sequence[TestOptions],
    methods: Sequence[Method],
    seed: int,
    numbers: range,
    seconds: float,
    work: Work,
) -> list[list[Tally]]:
    pair, sizes = Pair.of(scenario.model), (scenario.n1, scenario.n2)

    def one(number: int, inner: Work) -> list[Tally]:
        data = DataSet(pair, *sizes, tests, [seed, number], inner)
        return [data.power(test, method) for test, method in zip(tests, methods, strict=True)]

    return work_through(one, numbers, seconds, work)


def _exact_enough(method: Method, tally: Tally, precision: float) -> Method:
    """Relabelling needs no normal approximation, so it takes over where that one is too coarse."""
    return "relabelling" if method == "conditional" and tally.allowance > precision / 2 else method


def draws_wanted(tally: Tally, precision: float, versus: float | None) -> int:
    estimate = tally.estimate()
    if versus is not None:
        # A margin beyond the interval, because the solver looks at many values.
        precision = max(precision, abs(estimate.power - versus) / 1.5)
    goal = max(precision, 1.5 * tally.allowance)
    if estimate.reach <= goal:
        return tally.draws
    growth = ((estimate.reach - tally.allowance) / (goal - tally.allowance)) ** 2
    # With few draws Student's quantile is large, and overstates how many more are needed.
    growth = min(1.05 * growth, 4 if tally.draws >= 12 else 1.5)
    return min(2 * math.ceil(tally.draws * growth / 2), MAX_DRAWS)
