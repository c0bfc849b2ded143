"""Power over a range of sizes, effects or neighbours."""

from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from edgecount.base.errors import InvalidInput
from edgecount.power.models.spec import ModelSpec
from edgecount.power.predict.estimate import estimate_power
from edgecount.power.results import Curve, CurvePoint
from edgecount.power.simulate.tally import Estimate
from edgecount.power.spec import CurveSpec, PowerSpec, Scenario, check_sizes, split_rows, with_k
from edgecount.statistics.options import TestOptions
from edgecount.work import Work

Built = TypeVar("Built")
Setting = tuple[TestOptions, int, int]
"""A test and its two sample sizes."""


def settings_along(curve: CurveSpec, base: Setting, dimension: int) -> dict[float, Setting]:
    """For a curve over n or k. Default values that the test cannot take are left out."""
    test, n1, n2 = base

    def setting(value: float) -> Setting:
        sizes = split_rows(int(value), n1, n2) if curve.over == "n" else (n1, n2)
        changed = with_k(test, int(value)) if curve.over == "k" else test
        check_sizes(changed, *sizes, dimension)
        return changed, *sizes

    return _along(curve, n1 + n2, test, setting)


def model_curve(curve: CurveSpec, spec: PowerSpec, scenario: Scenario, work: Work) -> Curve:
    def estimates(at: Scenario, tests: list[TestOptions], part: Work) -> list[Estimate]:
        return [
            one.estimate
            for one in estimate_power(at, tests, spec.wanted_precision, spec.seed, part)
        ]

    if curve.over == "effect":
        assert spec.model is not None
        models: dict[float, ModelSpec] = _along(curve, 0, spec.test, spec.model.with_effect)
        scenarios = {
            value: Scenario(model, scenario.n1, scenario.n2) for value, model in models.items()
        }
    else:
        along = settings_along(
            curve, (spec.test, scenario.n1, scenario.n2), scenario.model.dimension
        )
        if curve.over == "k":
            found = estimates(scenario, [test for test, _, _ in along.values()], work)
            return curve_of(curve, dict(zip(along, found, strict=True)))
        scenarios = {
            value: Scenario(scenario.model, n1, n2) for value, (_, n1, n2) in along.items()
        }
    parts = [work.part(i / len(scenarios), (i + 1) / len(scenarios)) for i in range(len(scenarios))]
    found = [
        estimates(at, [spec.test], p)[0] for at, p in zip(scenarios.values(), parts, strict=True)
    ]
    return curve_of(curve, dict(zip(scenarios, found, strict=True)))


def curve_of(curve: CurveSpec, estimates: dict[float, Estimate]) -> Curve:
    return Curve(curve.over, [CurvePoint(at, e.power, e.interval) for at, e in estimates.items()])


def _along(
    curve: CurveSpec, rows: int, test: TestOptions, build: Callable[[float], Built]
) -> dict[float, Built]:
    if curve.values is not None:
        return {value: build(value) for value in curve.values}
    built = {}
    for value in curve.default_values(rows, test):
        with suppress(InvalidInput):
            built[value] = build(value)
    return built
