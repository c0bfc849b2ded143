"""A simulation of power over a grid, in chunks. Its request checks its own cost."""

from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from edgecount.power.export import to_csv
from edgecount.power.results import SimulationResult
from edgecount.power.spec import SimulationSpec
from edgecount.work import Work
from edgecount_schemas.jobs import SimulationJob
from edgecount_schemas.requests import SimulationRequest
from edgecount_worker.kinds.base import Chunked, Curves, JobKind, Route
from edgecount_worker.kinds.power import plot_power


@lru_cache(maxsize=16)
def _spec(options: bytes) -> SimulationSpec:
    """Remembered, because checking a large grid takes longer than reading its chunks."""
    return SimulationSpec.model_validate_json(options)


def _count_chunks(request: SimulationRequest) -> int:
    from edgecount.power.chunks import Plan

    return len(Plan(request))


def _run_chunk(options: bytes, index: int, work: Work) -> object:
    from edgecount.power.simulation import run_chunk

    return run_chunk(_spec(options), index, work)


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
    code=Chunked(_count_chunks, _run_chunk, _summarise),
    report_template="simulation.html",
    curves=Curves(to_csv, plot_power),
)
