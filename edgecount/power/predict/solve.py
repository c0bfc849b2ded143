"""The smallest sample size, or effect, at which a model's power reaches a target."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace

from edgecount.base.errors import InvalidInput
from edgecount.power.models.pair import Pair
from edgecount.power.models.spec import ModelSpec
from edgecount.power.predict.crossing import Crossing, CrossingSearch
from edgecount.power.predict.estimate import estimate_power
from edgecount.power.results import Curve, CurvePoint, Solution
from edgecount.power.simulate.tally import Estimate
from edgecount.power.spec import PowerSpec, Scenario, fits, split_rows
from edgecount.power.theory.overlap import Overlap
from edgecount.work import Work

# Past this squared Hellinger distance the samples hardly overlap, and power stops changing.
_DISJOINT = 0.9999
_MOST_RUNGS = 120


def solve(spec: PowerSpec, model: ModelSpec, work: Work) -> tuple[Solution, Scenario]:
    """The solution without its power, and the scenario that it stands for.

    With no solution and no given sizes, it has about 1,000 rows, which is quick to report.
    """
    assert spec.target_power is not None and spec.unknown is not None
    sizing = spec.unknown == "sample_size"
    unsolved = Solution(spec.unknown, spec.target_power, "unreachable", "")

    def scenario_at(value: float) -> Scenario:
        if sizing:
            return Scenario(model, *split_rows(int(value), *spec.ratio))
        return Scenario(model.with_effect(value), *spec.ratio)

    rungs = _size_ladder(spec, model) if sizing else _effect_ladder(spec, model)
    if not rungs:
        return replace(unsolved, message=_hopeless(spec, model)), _fallback(spec, model)
    search = CrossingSearch(_evaluator(spec, scenario_at, work), spec.target_power, whole=sizing)
    crossing = search.first_crossing(rungs)
    points = [CurvePoint(at, one.power, one.interval) for at, one in sorted(search.tried.items())]
    unsolved = replace(unsolved, searched=Curve("n" if sizing else "effect", points))
    dip = ""
    if any(one.high < spec.test.alpha for one in search.tried.values()):
        dip = " The power is not monotone: on the way it falls below alpha."
    if crossing is None:
        message = _exhausted(spec, points) + dip
        return replace(unsolved, message=message), _fallback(spec, model)
    scenario = scenario_at(crossing.value)
    solution = _solved(unsolved, scenario, crossing)
    return replace(solution, message=solution.message + dip), scenario


def _fallback(spec: PowerSpec, model: ModelSpec) -> Scenario:
    if spec.n1 is not None:
        return Scenario(model, *spec.ratio)
    rows = min(_sizes(spec, model), key=lambda rows: abs(rows - 1000))
    return Scenario(model, *split_rows(rows, *spec.ratio))


def _evaluator(
    spec: PowerSpec, scenario_at: Callable[[float], Scenario], work: Work
) -> Callable[[float], Estimate]:
    done = 0.0

    def power_at(value: float) -> Estimate:
        nonlocal done
        before, done = done, done + (1 - done) / 8
        part, scenario = work.part(before, done), scenario_at(value)
        return estimate_power(
            scenario, [spec.test], spec.wanted_precision, spec.seed, part, versus=spec.target_power
        )[0].estimate

    return power_at


def _distance(model: ModelSpec) -> float:
    return Overlap.of(Pair.of(model), 0.5, model.dimension).hellinger2


def _within_reach(spec: PowerSpec, distance: float, rows: int) -> bool:
    """Whether any valid test could reach the target with this many rows in the smaller sample.

    Power is at most alpha plus the total variation between n rows of f and n rows of g, whose
    square is at most 1 - (1 - H^2)^(2n).
    """
    assert spec.target_power is not None
    return bool(1 - (1 - distance) ** (2 * rows) >= (spec.target_power - spec.test.alpha) ** 2)


def _sizes(spec: PowerSpec, model: ModelSpec) -> list[int]:
    """The smallest N that the test takes, then doubling up to the largest that is tried."""
    largest = spec.largest_rows(model.dimension)
    for rows in range(4, largest + 1):
        if fits(spec.test, *split_rows(rows, *spec.ratio), model.dimension):
            return [
                *(rows << step for step in range(math.ceil(math.log2(largest / rows)))),
                largest,
            ]
    raise InvalidInput(f"this test needs more than {largest:,} rows; raise max_rows")


def _size_ladder(spec: PowerSpec, model: ModelSpec) -> list[int]:
    """From the last size that is surely too small."""
    sizes, distance = _sizes(spec, model), _distance(model)
    for place, rows in enumerate(sizes):
        if _within_reach(spec, distance, min(split_rows(rows, *spec.ratio))):
            return sizes[max(place - 1, 0) :]
    return []


def _effect_ladder(spec: PowerSpec, model: ModelSpec) -> list[float]:
    """From an effect that is surely too small to the edge of the family, or to disjoint samples."""
    if not Pair.of(model).difference.any():
        return []
    effect = 1.0
    while _within_reach(spec, _distance(model.with_effect(effect)), min(spec.ratio)):
        effect /= 2
        if effect < 2.0**-_MOST_RUNGS:
            break
    rungs: list[float] = []
    for value, grown in _growing(model, effect):
        distance = _distance(grown)
        reachable = _within_reach(spec, distance, min(spec.ratio))
        rungs = [*rungs, value] if reachable else [value]
        if distance > _DISJOINT:
            break
    return rungs if len(rungs) > 1 else []


def _growing(model: ModelSpec, effect: float) -> Iterator[tuple[float, ModelSpec]]:
    """Effects that double, or else halve the gap to the edge of the family (a scale of 0, say)."""
    yield effect, model.with_effect(effect)
    outside = math.inf
    for _ in range(_MOST_RUNGS):
        trial = min(2 * effect, (effect + outside) / 2)
        try:
            grown = model.with_effect(trial)
        except InvalidInput:
            outside = trial
        else:
            effect = trial
            yield effect, grown
        if outside < 1.001 * effect:
            return


def _solved(solution: Solution, scenario: Scenario, crossing: Crossing) -> Solution:
    target = f"Power {solution.target_power:g}"
    solution = replace(solution, status="solved", interval=[crossing.low, crossing.high])
    if solution.solve_for == "sample_size":
        message = f"{target} is first reached at about {scenario.n1:,} + {scenario.n2:,} rows."
        return replace(solution, n1=scenario.n1, n2=scenario.n2, message=message)
    message = f"{target} is first reached at {crossing.value:.3g} times the given difference."
    return replace(solution, effect=crossing.value, theta2=scenario.model.theta2, message=message)


def _hopeless(spec: PowerSpec, model: ModelSpec) -> str:
    if not Pair.of(model).difference.any():
        return (
            "The target is unreachable: the two distributions are the same, so the power is alpha "
            "at every size and there is no difference to enlarge. Make theta2 differ from theta1."
        )
    if spec.unknown == "effect":
        return "The target is unreachable for any test at these sizes, in this direction. Add rows."
    return (
        f"The target is unreachable for any test with up to {spec.largest_rows(model.dimension):,} "
        "rows: the difference is too small. Raise max_rows, or plan for a larger difference."
    )


def _exhausted(spec: PowerSpec, points: list[CurvePoint]) -> str:
    best = f"the highest power found is {max(point.power for point in points):.2f}"
    if spec.unknown == "effect":
        return f"The target is unreachable in this direction: {best}. Add rows, or change the test."
    return (
        f"The target is unreachable with up to {points[-1].value:,.0f} rows: {best}. Raise "
        "max_rows, or change the test."
    )
