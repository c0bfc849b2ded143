"""Everything that a power request asks of a table and a planted change."""

import math
from dataclasses import dataclass, replace
from itertools import count, takewhile
from typing import Any

from edgecount.base.errors import InvalidInput
from edgecount.base.notice import Notice
from edgecount.design.design import choose_design
from edgecount.design.gather import gather
from edgecount.design.options import SampleOptions
from edgecount.power.cost import refuse_cost
from edgecount.power.names import name_test
from edgecount.power.planted.batches import Batches
from edgecount.power.planted.spec import PlantSpec
from edgecount.power.predict.crossing import CrossingSearch
from edgecount.power.predict.curves import curve_of, settings_along
from edgecount.power.predict.estimate import draws_wanted
from edgecount.power.results import Curve, CurvePoint, PowerResult, Solution
from edgecount.power.simulate.dataset import stream
from edgecount.power.simulate.tally import Estimate, Tally
from edgecount.power.simulate.threads import work_through
from edgecount.power.spec import CurveSpec, PowerSpec, check_sizes, fits, split_rows
from edgecount.statistics.options import TestOptions
from edgecount.tables.table import Table, quoted
from edgecount.two_sample import two_sample_test
from edgecount.work import Work

_FIRST_DRAWS = 12
_FEWEST_ROWS = 16
_ESTIMATES_PER_SEARCH = 4
"""A search costs about as much as this many estimates at its answer."""
_CHECKED_ROWS = 20_000


@dataclass
class _Study:
    spec: PowerSpec
    batches: Batches
    samples: SampleOptions
    columns: int
    work: Work
    done: float = 0.0

    def seconds(self, test: TestOptions, n1: int, n2: int) -> float:
        """Of one estimate, at worst."""
        return test.seconds(n1, n2, self.columns) / self.spec.wanted_precision**2

    def tally(
        self, test: TestOptions, n1: int, n2: int, share: float, versus: float | None = None
    ) -> Tally:
        """With `versus`, it stops once that power is ruled out."""
        if n1 + n2 > self.batches.most_rows:
            raise InvalidInput(
                f"the table can give {self.batches.most_rows:,} rows without repeating one, not "
                f"{n1:,} + {n2:,}; lower the sizes, or give a larger table"
            )
        check_sizes(test, n1, n2, self.columns)
        options = dict(self.samples) | dict(test)

        def is_found(number: int, work: Work) -> Tally:
            random = stream([self.spec.seed, number], 0)
            seeded: dict[str, Any] = options | {"seed": int(random.integers(2**53))}
            x, y = self.batches.draw(n1, n2, share, random)
            result = two_sample_test(x, y, threads=work.threads, progress=work.progress, **seeded)
            return Tally.of(float(result.verdict == "different"), 1)

        tally, wanted = Tally(), _FIRST_DRAWS
        while tally.draws < wanted:
            before, self.done = self.done, self.done + (1 - self.done) / 12
            part, seconds = self.work.part(before, self.done), test.seconds(n1, n2, self.columns)
            tally = sum(work_through(is_found, range(tally.draws, wanted), seconds, part), tally)
            wanted = draws_wanted(tally, self.spec.wanted_precision, versus)
        return tally


def predict_from_table(
    spec: PowerSpec,
    plant: PlantSpec,
    table: Table,
    samples: SampleOptions,
    max_seconds: float,
    work: Work,
) -> PowerResult:
    """The power is the share of draws on which the whole test says `different`."""
    if samples.group_column or (samples.block_size or 1) > 1:
        raise InvalidInput("plant draws both samples at random; drop group_column and block_size")
    batches = Batches(table, plant, samples.cluster_column)
    drawn = samples.model_copy(
        update={"explain": False, "block_size": None if samples.cluster_column else 1}
    )
    study, share = _Study(spec, batches, drawn, len(table.columns), work), plant.share
    n1, n2 = spec.ratio if spec.n1 else split_rows(min(batches.most_rows, 1000), 1, 1)
    estimates = 1 + _ESTIMATES_PER_SEARCH * (bool(spec.unknown) + len(spec.curves))
    remedy = "lower the sizes, or ask for less precision"
    refuse_cost(estimates * study.seconds(spec.test, n1, n2), max_seconds, remedy)
    warnings, solution = _check_rows(table, batches, samples), None
    if spec.unknown is not None:
        solution = _solve(study, n1, n2, share, max_seconds / estimates)
        if spec.n1 is None:
            n1, n2 = solution.n1 or n1, solution.n2 or n2
    tally = study.tally(spec.test, n1, n2, share)
    if solution and solution.status == "solved":
        at = solution.n1 or n1, solution.n2 or n2, solution.share or share
        there = (tally if at == (n1, n2, share) else study.tally(spec.test, *at)).estimate()
        solution = replace(solution, power=there.power, power_interval=there.interval)
    return PowerResult(
        power=tally.power,
        power_interval=tally.estimate().interval,
        n1=n1,
        n2=n2,
        test=name_test(spec.test),
        alpha=spec.test.alpha,
        method="planted",
        draws=tally.draws,
        limit=None,
        solution=solution,
        curves=[_curve(curve, study, n1, n2, share, max_seconds) for curve in spec.curves],
        warnings=warnings,
    )


def _check_rows(table: Table, batches: Batches, samples: SampleOptions) -> list[Notice]:
    """What a test would make of the table's first rows, cut in two as they are stored."""
    half = min(len(table), _CHECKED_ROWS) // 2
    first, second = (Table(table.values[k * half :][:half], table.columns) for k in (0, 1))
    rows = gather(x=first, y=second, data=None, distances=None, n1=None, options=samples)
    design = choose_design(rows, samples, relabels=True)
    notices = []
    if any(entry.column == batches.column.name for entry in design.left_out):
        message = f"The test does not compare the values of {quoted(batches.column.name)}."
        notices.append(Notice("column_left_out", message))
    declared = samples.cluster_column or samples.block_size
    if not declared and design.readings[0].trials[0].grouping.cluster_of_row is not None:
        message = (
            "The table's rows may depend on each other, and this power is for rows drawn "
            "independently, so real batches may need more. If a column names subjects, give it "
            "as cluster_column."
        )
        notices.append(Notice("dependent_rows", message))
    return notices


def _solve(study: _Study, n1: int, n2: int, share: float, seconds: float) -> Solution:
    spec = study.spec
    assert spec.target_power is not None and spec.unknown is not None
    sizing, target = spec.unknown == "sample_size", spec.target_power

    def power_at(value: float) -> Estimate:
        at = (*split_rows(int(value), n1, n2), share) if sizing else (n1, n2, value)
        return study.tally(spec.test, *at, versus=target).estimate()

    shares = [2.0**-step for step in range(int(math.log2(n2)), -1, -1)]
    search = CrossingSearch(power_at, target, whole=sizing)
    crossing = search.first_crossing(_sizes(study, n1, n2, seconds) if sizing else shares)
    points = [CurvePoint(at, one.power, one.interval) for at, one in sorted(search.tried.items())]
    searched = Curve("n" if sizing else "share", points)
    solution = Solution(spec.unknown, target, "unreachable", "", searched=searched)
    if crossing is None:
        end = f"{points[-1].value:,.0f} rows in all" if sizing else "every row changed"
        message = f"The target is not reached: with {end}, the power is {points[-1].power:.2f}."
        return replace(solution, message=message)
    solution = replace(solution, status="solved", interval=[crossing.low, crossing.high])
    if sizing:
        n1, n2 = split_rows(int(crossing.value), n1, n2)
        message = f"Power {target:g} is reached at about {n1:,} + {n2:,} rows."
        return replace(solution, n1=n1, n2=n2, message=message)
    message = f"Power {target:g} is reached with a share of about {100 * crossing.value:.2g}%."
    interval = [crossing.low, min(crossing.high, 1)]
    return replace(solution, share=crossing.value, interval=interval, message=message)


def _sizes(study: _Study, n1: int, n2: int, seconds: float) -> list[int]:
    """Doubling, up to what the table, `max_rows` and the cost allow."""
    test, most = study.spec.test, min(study.spec.max_rows or math.inf, study.batches.most_rows)
    rungs = [*takewhile(lambda n: n < most, (_FEWEST_ROWS << step for step in count())), int(most)]
    sizes = {rows: split_rows(rows, n1, n2) for rows in rungs}
    usable = [
        rows
        for rows, both in sizes.items()
        if fits(test, *both, study.columns) and study.seconds(test, *both) <= seconds
    ]
    if not usable:
        raise InvalidInput(f"this test needs more than {most:,} rows")
    return usable


def _curve(
    curve: CurveSpec, study: _Study, n1: int, n2: int, share: float, seconds: float
) -> Curve:
    if curve.over == "share":
        shares = curve.values or sorted({min(share * 2.0**step, 1) for step in range(-3, 3)})
        points = {value: (study.spec.test, n1, n2, value) for value in shares}
    else:
        along = settings_along(curve, (study.spec.test, n1, n2), study.columns)
        points = {
            value: (*setting, share)
            for value, setting in along.items()
            if curve.values or sum(setting[1:]) <= study.batches.most_rows
        }
    cost = sum(study.seconds(*point[:3]) for point in points.values())
    refuse_cost(cost, seconds, "thin the curve, or ask for less precision")
    return curve_of(curve, {at: study.tally(*point).estimate() for at, point in points.items()})
