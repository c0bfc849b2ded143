"""Making a job of each kind, and reading it back."""

from typing import Any

from fastapi import APIRouter, Request, Response

from edgecount_schemas.jobs import JobKind, JobSummary, PowerJob, SimulationJob, TestJob
from edgecount_service.intake import REQUEST_TYPES
from edgecount_service.problems import documented
from edgecount_service.replies import read_job
from edgecount_service.routes.parameters import Id, IdempotencyKey, Wait
from edgecount_service.submitting import post_job

router = APIRouter()


def _creating(kind: JobKind, reply: type[JobSummary]) -> dict[str, Any]:
    """The route reads its body itself, because FastAPI would make an object of every number."""
    schema = {"$ref": f"#/components/schemas/{REQUEST_TYPES[kind].__name__}"}
    body = {"required": True, "content": {"application/json": {"schema": schema}}}
    unfinished = {
        "model": reply,
        "description": "The job is accepted and has not ended yet.",
        "headers": {
            "Location": {"description": "Where to read the job.", "schema": {"type": "string"}},
            "Retry-After": {"description": "Seconds until then.", "schema": {"type": "integer"}},
        },
    }
    return {
        "response_model": reply,
        "response_description": "The job has ended.",
        "responses": {202: unfinished, **documented(413, 429, 507)},
        "openapi_extra": {"requestBody": body},
    }


@router.post("/v1/tests", tags=["tests"], **_creating("test", TestJob))
async def create_test(request: Request, wait: Wait = 10, key: IdempotencyKey = None) -> Response:
    """Test whether two samples come from the same distribution."""
    return await post_job(request, "test", wait, key)


@router.get("/v1/tests/{id}", tags=["tests"], response_model=TestJob)
async def get_test(request: Request, id: Id, wait: Wait = 0) -> Response:
    return await read_job(request, id, wait, "test")


@router.post("/v1/power", tags=["power"], **_creating("power", PowerJob))
async def create_power(request: Request, wait: Wait = 10, key: IdempotencyKey = None) -> Response:
    """Predict a test's power, or solve for a sample size or a detectable effect."""
    return await post_job(request, "power", wait, key)


@router.get("/v1/power/{id}", tags=["power"], response_model=PowerJob)
async def get_power(request: Request, id: Id, wait: Wait = 0) -> Response:
    return await read_job(request, id, wait, "power")


@router.post("/v1/simulations", tags=["simulations"], **_creating("simulation", SimulationJob))
async def create_simulation(
    request: Request, wait: Wait = 0, key: IdempotencyKey = None
) -> Response:
    """Simulate the power of several tests over a grid."""
    return await post_job(request, "simulation", wait, key)


@router.get("/v1/simulations/{id}", tags=["simulations"], response_model=SimulationJob)
async def get_simulation(request: Request, id: Id, wait: Wait = 0) -> Response:
    """The simulation, with a partial result while it runs and after it is cancelled."""
    return await read_job(request, id, wait, "simulation")
