"""The library's two entry points for power."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal, TypedDict, TypeVar, Unpack

from edgecount.base.options import Options
from edgecount.design.design import choose_design
from edgecount.design.gather import gather
from edgecount.design.options import SampleOptions
from edgecount.kernels.blas import one_blas_thread
from edgecount.points.pool import Pooler
from edgecount.power.assumptions import power_assumes
from edgecount.power.chunks import Plan, summarise
from edgecount.power.models.spec import ModelSpec
from edgecount.power.pilot.from_pilot import predict_from_pilot
from edgecount.power.planted.from_table import predict_from_table
from edgecount.power.planted.spec import PlantSpec
from edgecount.power.predict.from_model import predict_from_model
from edgecount.power.results import PowerResult, SimulationResult, Unknown
from edgecount.power.simulation import run_chunk
from edgecount.power.spec import (
    MAX_POWER_SECONDS,
    MAX_SIMULATION_SECONDS,
    CurveSpec,
    Grid,
    PowerSpec,
    SimulationSpec,
)
from edgecount.statistics.options import TestOptions
from edgecount.tables.convert import as_table
from edgecount.work import Progress, Work

Spec = TypeVar("Spec", bound=Options)


class PowerKeywords(TypedDict, total=False):
    """The fields of `PowerSpec`."""

    model: ModelSpec | Mapping[str, Any] | None
    plant: PlantSpec | Mapping[str, Any] | None
    n1: int | None
    n2: int | None
    test: TestOptions | Mapping[str, Any]
    precision: float | None
    target_power: float | None
    solve_for: Unknown | None
    max_rows: int | None
    curves: Sequence[CurveSpec | Mapping[str, Any]]
    seed: int


class SimulationKeywords(TypedDict, total=False):
    """The fields of `SimulationSpec`."""

    model: ModelSpec | Mapping[str, Any]
    n1: int
    n2: int
    tests: Sequence[TestOptions | Mapping[str, Any]]
    replications: int
    grid: Grid | Mapping[str, Any]
    method: Literal["plain", "conditional"]
    sizes: Literal["fixed", "poissonized"]
    seed: int


@one_blas_thread()
def predict_power(
    spec: PowerSpec | Mapping[str, Any] | None = None,
    *,
    x: Any = None,
    y: Any = None,
    data: Any = None,
    samples: SampleOptions | Mapping[str, Any] | None = None,
    threads: int | None = None,
    progress: Progress | None = None,
    max_seconds: float = MAX_POWER_SECONDS,
    **fields: Unpack[PowerKeywords],
) -> PowerResult:
    """The chance that a test rejects, under a model, as pilot samples suggest, or on a table.

    Give a `PowerSpec`, or its fields as a mapping or as keywords. Pilot samples are `x` and `y`,
    or one table `data`, read with the options in `samples`. With `plant`, both samples are drawn
    from `data`. A request whose estimated cost on one core is over `max_seconds` is refused.

    >>> model = {"family": "normal_scale", "dimension": 10, "theta1": [1], "theta2": [0.97]}
    >>> test = {"graph": {"k": 2}, "statistic": "directed"}
    >>> result = predict_power(model=model, n1=2000, n2=1000, test=test)
    >>> round(result.power, 2), result.limit.direction, result.warnings[0].code
    (0.0, 'bad', 'biased_test')
    """
    chosen, work = _read(PowerSpec, spec, fields), Work.start(threads, progress)
    given = {"x": x, "y": y, "data": data}
    chosen.check_source({name for name, part in given.items() if part is not None})
    chosen.check_cost(max_seconds)
    options = _read(SampleOptions, samples, {})
    if chosen.model is not None:
        result = predict_from_model(chosen, chosen.model, work)
    elif chosen.plant is not None:
        table = as_table(data, "data")
        result = predict_from_table(chosen, chosen.plant, table, options, max_seconds, work)
    else:
        rows = gather(x=x, y=y, data=data, distances=None, n1=None, options=options)
        design = choose_design(rows, options, relabels=chosen.test.relabels)
        pooler = Pooler(design, chosen.test.metric, chosen.test.scale, work.part(0, 0.05))
        result = predict_from_pilot(chosen, pooler, work.part(0.05, 1))
    work.report(1)
    return replace(result, assumes=power_assumes(chosen))


def simulate(
    spec: SimulationSpec | Mapping[str, Any] | None = None,
    *,
    threads: int | None = None,
    progress: Progress | None = None,
    max_seconds: float = MAX_SIMULATION_SECONDS,
    **fields: Unpack[SimulationKeywords],
) -> SimulationResult:
    """The power of several tests over a grid, by simulation.

    Give a `SimulationSpec`, or its fields as a mapping or as keywords. The numbers are those of
    the service, whatever the number of threads.

    >>> model = {"family": "normal_location", "dimension": 2, "theta1": [0], "theta2": [3]}
    >>> [cell.power for cell in simulate(model=model, n1=20, n2=20, replications=10).cells]
    [1.0]
    """
    chosen, work = _read(SimulationSpec, spec, fields), Work.start(threads, progress)
    chosen.check_cost(max_seconds)
    plan, total, done, finished = Plan(chosen), chosen.estimated_seconds, 0.0, []
    for index in range(len(plan)):
        before, done = done, min(done + plan[index].seconds / total, 1.0)
        finished.append(run_chunk(chosen, index, work.part(before, done)))
    work.report(1)
    return summarise(chosen, finished)


def _read(
    kind: type[Spec], spec: Spec | Mapping[str, Any] | None, fields: Mapping[str, Any]
) -> Spec:
    if isinstance(spec, kind) and not fields:
        return spec
    return kind.parse({**dict(spec or {}), **fields})
