"""A simulation of power over a grid, in chunks. Its request checks its own cost."""

from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from edgecount.power.export import to_csv
from edgecount.power.results import SimulationResult
from edgecount.work import Work
from edgecount_schemas.jobs import SimulationJob
from edgecount_schemas.requests import SimulationRequest
from edgecount_worker.kinds.base import Chunked, Curves, JobKind, Route
from edgecount_worker.kinds.power import plot_power

if TYPE_CHECKING:
    from edgecount.power.chunks import PlannedSimulation


@lru_cache(maxsize=4)
def _spec(options: bytes) -> "PlannedSimulation":
    """Remembered, because checking a large grid takes longer than reading its chunks."""
    from edgecount.power.chunks import PlannedSimulation

    return PlannedSimulation.model_validate_json(options)


def _plan(request: SimulationRequest) -> list[int]:
    from edgecount.power.chunks import Plan

    return Plan(request).counts


def _recover_plan(
    options: bytes, chunks: int, finished: Mapping[int, Any]
) -> tuple[list[int], bool]:
    from edgecount.power.chunks import Plan, recover_plan

    recovered = recover_plan(_spec(options), chunks, finished)
    return (recovered.counts, True) if recovered else (Plan(_spec(options)).counts, False)


def _run_chunk(options: bytes, plan: list[int], index: int, work: Work) -> object:
    from edgecount.power.simulation import run_chunk

    return run_chunk(_spec(options).model_copy(update={"plan": plan}), index, work)


def _summarise(options: bytes, chunks: Iterable[Any]) -> SimulationResult:
    from edgecount.power.chunks import summarise

    return summarise(_spec(options), chunks)


KIND: JobKind[SimulationRequest, SimulationResult] = JobKind(
    name="simulation",
    route=Route(
        "/v1/simulations",
        "Simulate the power of several tests over a grid.",
        "The simulation, with a partial result while it runs and after it is cancelled.",
        wait_seconds=0,
    ),
    request=SimulationRequest,
    result=SimulationResult,
    reply=SimulationJob,
    code=Chunked(_plan, _recover_plan, _run_chunk, _summarise),
    report_template="simulation.html",
    curves=Curves(to_csv, plot_power),
)
