"""Power over a range of sizes, effects or neighbours."""

from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from edgecount.errors import InvalidInput
from edgecount.options import TestOptions
from edgecount.power.estimate import estimate_power
from edgecount.power.model import ModelSpec
from edgecount.power.results import Curve, CurvePoint
from edgecount.power.spec import CurveSpec, Design, PowerSpec, check_sizes, split_rows, with_k
from edgecount.power.tally import Estimate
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


def model_curve(curve: CurveSpec, spec: PowerSpec, design: Design, work: Work) -> Curve:
    def estimates(at: Design, tests: list[TestOptions], part: Work) -> list[Estimate]:
        return [one.estimate for one in estimate_power(at, tests, spec.precision, spec.seed, part)]

    if curve.over == "effect":
        assert spec.model is not None
        models: dict[float, ModelSpec] = _along(curve, 0, spec.test, spec.model.with_effect)
        designs = {value: Design(model, design.n1, design.n2) for value, model in models.items()}
    else:
        along = settings_along(curve, (spec.test, design.n1, design.n2), design.model.dimension)
        if curve.over == "k":
            found = estimates(design, [test for test, _, _ in along.values()], work)
            return curve_of(curve, dict(zip(along, found, strict=True)))
        designs = {value: Design(design.model, n1, n2) for value, (_, n1, n2) in along.items()}
    parts = [work.part(i / len(designs), (i + 1) / len(designs)) for i in range(len(designs))]
    found = [
        estimates(at, [spec.test], p)[0] for at, p in zip(designs.values(), parts, strict=True)
    ]
    return curve_of(curve, dict(zip(designs, found, strict=True)))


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
