"""Monitors: make one from a stored history, then send it each new batch."""

from datetime import UTC, datetime
from typing import Annotated

from fastapi import APIRouter, Path, Query, Request, Response
from fastapi.responses import HTMLResponse

from edgecount_schemas.examples import EXAMPLE_DATASETS
from edgecount_schemas.monitors import BatchJob, BatchPage, Monitor, MonitorPage, MonitorRequest
from edgecount_service.http.context import Service, caller
from edgecount_service.http.pages import ReportPage
from edgecount_service.http.problems import documented
from edgecount_service.intake.example_data import store_example
from edgecount_service.report.exports import draw_monitor
from edgecount_service.routes.kinds import creating, json_body
from edgecount_service.routes.parameters import Cursor, Id, IdempotencyKey, Limit, LinkToken, Wait
from edgecount_service.routes.replies import read_job
from edgecount_service.routes.submitting import post_job, small_body
from edgecount_worker.kinds.monitor import BATCH
from edgecount_worker.stores.monitors import StoredMonitor

router = APIRouter(tags=["monitors"])


def _reply(service: Service, monitor: StoredMonitor) -> Monitor:
    status, error = service.backend.monitor_manager.status(monitor)
    return Monitor(
        id=monitor.id,
        settings=monitor.request,
        status=status,
        error=error,
        baseline=monitor.baseline,
        alarm=monitor.alarm,
        last_batch=monitor.last,
        created_at=datetime.fromtimestamp(monitor.created_at, UTC),
        report_url=service.links.to(f"/v1/monitors/{monitor.id}"),
    )


async def _find(request: Request, monitor_id: str) -> tuple[Service, StoredMonitor]:
    service, owner = caller(request)
    found = await service.lookups.in_thread(service.backend.monitors.find, owner, monitor_id)
    return service, found.monitor


@router.post(
    "/v1/monitors",
    status_code=201,
    responses=documented(408, 409, 413, 415, 507),
    openapi_extra=json_body("monitor", MonitorRequest),
)
async def create_monitor(
    request: Request, response: Response, key: IdempotencyKey = None
) -> Monitor:
    """Learn from a stored history how much batches vary. It answers at once, and prepares after."""
    service, owner = caller(request)
    settings = MonitorRequest.parse(await small_body(request))
    if settings.dataset in EXAMPLE_DATASETS:
        stored = await service.intake.in_thread(
            store_example, service.backend.datasets, owner, settings.dataset
        )
        settings = settings.model_copy(update={"dataset": stored})
    monitor = await service.intake.in_thread(
        service.backend.monitor_manager.create, owner, settings, key
    )
    response.headers["Location"] = f"{request.scope['path']}/{monitor.id}"
    return await service.lookups.in_thread(_reply, service, monitor)


@router.get("/v1/monitors")
async def list_monitors(request: Request, limit: Limit = 50, cursor: Cursor = None) -> MonitorPage:
    """This key's monitors, newest first."""
    service, owner = caller(request)

    def page() -> MonitorPage:
        found = service.backend.monitors.newest(owner, cursor, limit + 1)
        return MonitorPage(
            monitors=[_reply(service, monitor) for monitor in found[:limit]],
            next_cursor=found[limit - 1].created_at if len(found) > limit else None,
        )

    return await service.lookups.in_thread(page)


@router.get("/v1/monitors/{id}")
async def get_monitor(request: Request, id: Id) -> Monitor:
    """Whether it is ready, what it watches, and its last batch."""
    service, monitor = await _find(request, id)
    return await service.lookups.in_thread(_reply, service, monitor)


@router.delete("/v1/monitors/{id}", status_code=204)
async def delete_monitor(request: Request, id: Id) -> None:
    """Erase the monitor, its history and its jobs. Its data set can then expire or be deleted."""
    service, owner = caller(request)
    await service.lookups.in_thread(service.backend.monitor_manager.erase, owner, id)


@router.post("/v1/monitors/{id}/batches", **creating(BATCH))
async def check_batch(
    request: Request, id: Id, wait: Wait = 30, key: IdempotencyKey = None
) -> Response:
    """Does this batch differ by more than batches usually do? Batches are judged as they arrive."""
    await _find(request, id)
    return await post_job(request, BATCH, wait, key, id)


@router.get("/v1/monitors/{id}/batches")
async def list_batches(
    request: Request,
    id: Id,
    limit: Limit = 50,
    cursor: Annotated[int | None, Query(ge=1, description="A page's `next_cursor`.")] = None,
) -> BatchPage:
    """The batches that were checked, newest first."""
    service, monitor = await _find(request, id)
    found = await service.lookups.in_thread(
        service.backend.monitors.log, monitor, cursor, limit + 1
    )
    return BatchPage(
        batches=found[:limit], next_cursor=found[limit - 1].number if len(found) > limit else None
    )


@router.get("/v1/monitors/{id}/batches/{job}", response_model=BatchJob)
async def get_batch(
    request: Request,
    id: Id,
    job: Annotated[str, Path(description="The id of the batch's job.")],
    wait: Wait = 0,
) -> Response:
    """A batch's job, with its whole result."""
    return await read_job(request, job, wait, BATCH, id)


@router.post("/v1/monitors/{id}/accept", responses=documented(409))
async def accept_new_normal(request: Request, id: Id) -> Monitor:
    """Take the present run of alarms as the new normal. Later batches are compared with it."""
    service, owner = caller(request)
    monitor = await service.lookups.in_thread(service.backend.monitors.accept, owner, id)
    return _reply(service, monitor)


@router.get("/v1/monitors/{id}/report", response_class=HTMLResponse)
async def get_monitor_report(request: Request, id: Id, token: LinkToken = None) -> Response:
    """The batches over time, which columns alarmed when, and when each run of alarms began."""
    service, monitor = await _find(request, id)
    reply = await service.lookups.in_thread(_reply, service, monitor)
    log = await service.lookups.in_thread(service.backend.monitors.log, monitor)
    return ReportPage(await service.pool.run_brief(draw_monitor, reply, log[::-1]))
