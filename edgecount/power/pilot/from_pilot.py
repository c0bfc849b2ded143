"""Everything that a power request asks of pilot samples."""

from bisect import bisect_left
from collections.abc import Callable
from dataclasses import replace

from edgecount.base.notice import Notice
from edgecount.points.pool import Pooler
from edgecount.power.names import name_test
from edgecount.power.pilot.subsamples import FEWEST_UNITS, Evidence, Pilot
from edgecount.power.predict.curves import curve_of, settings_along
from edgecount.power.results import Curve, PowerResult, Solution
from edgecount.power.simulate.tally import Z_95, Estimate
from edgecount.power.spec import MAX_ROWS, CurveSpec, PowerSpec, check_sizes, split_rows
from edgecount.work import Work


def predict_from_pilot(spec: PowerSpec, pooler: Pooler, work: Work) -> PowerResult:
    """A pilot is read in the cautious way, on all its columns."""
    reading = pooler.design.readings[0]
    pooled = pooler.pooled(reading.trials[0])
    pilot, step = Pilot(pooled), 1 / (1 + (spec.unknown is not None) + len(spec.curves))
    n1, n2 = spec.ratio if spec.n1 else pilot.sizes
    check_sizes(spec.test, n1, n2, pilot.dimension)
    evidence, solution = pilot.evidence(spec.test, n1, n2, spec.seed, work.part(0, step)), None
    if spec.unknown is not None:
        # The solution may lie above the given sizes, so use as much of the pilot as there is.
        sizes = split_rows(MAX_ROWS, n1, n2)
        widest = pilot.evidence(spec.test, *sizes, spec.seed, work.part(step, 2 * step))
        solution = _solve(spec, widest, n1, n2)
        if spec.n1 is None and solution.n1 and solution.n2:
            evidence, n1, n2 = widest, solution.n1, solution.n2
    estimate, start = evidence.power(n1, n2), 1 - step * len(spec.curves)
    curves = [
        _curve(curve, spec, pilot, (n1, n2), work.part(start + step * i, start + step * (i + 1)))
        for i, curve in enumerate(spec.curves)
    ]
    return PowerResult(
        power=estimate.power,
        power_interval=estimate.interval,
        n1=n1,
        n2=n2,
        test=name_test(spec.test),
        alpha=spec.test.alpha,
        method="pilot",
        draws=evidence.subsamples,
        limit=None,
        solution=solution,
        curves=curves,
        warnings=[*pooler.notices(pooler.summary(reading)), *_warnings(evidence)],
    )


def _curve(
    curve: CurveSpec, spec: PowerSpec, pilot: Pilot, sizes: tuple[int, int], work: Work
) -> Curve:
    along, estimates = settings_along(curve, (spec.test, *sizes), pilot.dimension), {}
    if curve.over == "n":
        evidence = pilot.evidence(*along[max(along)], spec.seed, work)
        return curve_of(curve, {at: evidence.power(n1, n2) for at, (_, n1, n2) in along.items()})
    for place, (value, (test, n1, n2)) in enumerate(along.items()):
        if curve.values is not None or 2 * value < min(sum(pilot.sizes) / 2, n1 + n2):
            part = work.part(place / len(along), (place + 1) / len(along))
            estimates[value] = pilot.evidence(test, n1, n2, spec.seed, part).power(n1, n2)
    return curve_of(curve, estimates)


def _solve(spec: PowerSpec, evidence: Evidence, n1: int, n2: int) -> Solution:
    assert spec.target_power is not None
    target, sizes = (
        spec.target_power,
        range(FEWEST_UNITS, max(spec.max_rows or MAX_ROWS, FEWEST_UNITS) + 1),
    )

    def first_size(read: Callable[[Estimate], float]) -> int | None:
        place = bisect_left(
            sizes, target, key=lambda n: read(evidence.power(*split_rows(n, n1, n2)))
        )
        return sizes[place] if place < len(sizes) else None

    fewest, usual = first_size(lambda one: one.high), first_size(lambda one: one.power)
    most = first_size(lambda one: one.low)
    solution = Solution("sample_size", target, "unreachable", "")
    if not evidence.shows_a_difference:
        best_case = f" It rules out fewer than {fewest:,} rows in all." if fewest else ""
        message = (
            "The target is unreachable as far as this pilot can tell: it is compatible with no "
            f"difference, so no sample size can be promised.{best_case} Collect a larger pilot."
        )
        return replace(solution, message=message)
    if fewest is None or usual is None:
        return replace(
            solution, message=f"The target is unreachable with up to {sizes[-1]:,} rows."
        )
    n1, n2 = split_rows(usual, n1, n2)
    estimate, upper = evidence.power(n1, n2), f"{most:,}" if most else f"over {sizes[-1]:,}"
    message = (
        f"Power {target:g} is reached at about {n1:,} + {n2:,} rows. The pilot allows anything "
        f"from {fewest:,} to {upper} rows in all."
    )
    return replace(
        solution,
        status="solved",
        message=message,
        n1=n1,
        n2=n2,
        interval=[fewest, most or sizes[-1]],
        power=estimate.power,
        power_interval=estimate.interval,
    )


def _warnings(evidence: Evidence) -> list[Notice]:
    if evidence.shift < -Z_95 * evidence.error and evidence.test.statistic_kind.one_sided:
        message = (
            "The test is biased against the difference in this pilot: it rejects less often than "
            "with no difference at all. Statistic 'max' looks both ways and has no such bias."
        )
        return [Notice("biased_test", message)]
    if not evidence.shows_a_difference:
        message = (
            "The pilot is compatible with no difference, so the power may be as low as alpha at "
            "any size. Rely on the interval, not on the single figure."
        )
        return [Notice("pilot_inconclusive", message)]
    return []
