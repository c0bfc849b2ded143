"""Everything that a power request asks of a model."""

from dataclasses import replace

from edgecount.base.notice import Notice
from edgecount.power.models.spec import ModelSpec
from edgecount.power.names import name_test
from edgecount.power.predict.bias import bias_warnings
from edgecount.power.predict.curves import model_curve
from edgecount.power.predict.estimate import Prediction, estimate_power
from edgecount.power.predict.solve import solve
from edgecount.power.results import PowerResult, Solution
from edgecount.power.spec import PowerSpec, Scenario
from edgecount.power.theory.limit import limit_of
from edgecount.work import Work


def predict_from_model(spec: PowerSpec, model: ModelSpec, work: Work) -> PowerResult:
    # Solving and each curve take about five times the work of the power itself.
    step = 1 / (1.2 + 5 * (spec.unknown is not None) + 5 * len(spec.curves))
    done = 5 * step * (spec.unknown is not None)
    scenario, solution, prediction = Scenario(model, *spec.ratio), None, None
    if spec.unknown is not None:
        solution, end, at_end = _solve(spec, model, work.part(0, done))
        if spec.n1 is None:
            scenario, prediction = end, at_end
    prediction = prediction or _predict(spec, scenario, work.part(done, done + step))
    estimate, limit = prediction.estimate, limit_of(scenario, spec.test)
    done += 1.2 * step
    warnings = bias_warnings(spec, scenario, estimate, limit, work.part(done - 0.2 * step, done))
    if estimate.reach > spec.wanted_precision:
        message = (
            f"The interval reaches {estimate.reach:.3f}, not {spec.wanted_precision:g}: more data "
            "sets would not narrow it. A plain simulation needs no approximation."
        )
        warnings.append(Notice("precision_not_reached", message))
    curves = [
        model_curve(
            curve, spec, scenario, work.part(done + 5 * step * i, done + 5 * step * (i + 1))
        )
        for i, curve in enumerate(spec.curves)
    ]
    return PowerResult(
        power=estimate.power,
        power_interval=estimate.interval,
        n1=scenario.n1,
        n2=scenario.n2,
        test=name_test(spec.test),
        alpha=spec.test.alpha,
        method=prediction.method,
        draws=prediction.draws,
        limit=limit,
        solution=solution,
        curves=curves,
        warnings=warnings,
    )


def _predict(spec: PowerSpec, scenario: Scenario, work: Work) -> Prediction:
    return estimate_power(scenario, [spec.test], spec.wanted_precision, spec.seed, work)[0]


def _solve(
    spec: PowerSpec, model: ModelSpec, work: Work
) -> tuple[Solution, Scenario, Prediction | None]:
    solution, scenario = solve(spec, model, work.part(0, 0.8))
    if solution.status != "solved":
        return solution, scenario, None
    found = _predict(spec, scenario, work.part(0.8, 1))
    estimate = found.estimate
    return (
        replace(solution, power=estimate.power, power_interval=estimate.interval),
        scenario,
        found,
    )
