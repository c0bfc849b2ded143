"""Liveness, readiness and metrics. These need no key."""

from fastapi import APIRouter, HTTPException, Request
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4

from edgecount_schemas.status import Health, Readiness
from edgecount_service.http.context import Service
from edgecount_service.http.problems import RETRY_SOON, documented
from edgecount_worker.runtime.workers import WORKERS, version_risks

router = APIRouter(tags=["status"], responses=documented(403))


@router.get("/healthz")
async def get_health() -> Health:
    """The server is alive. This looks at nothing else."""
    return Health(status="ok")


@router.get("/readyz", responses=documented(503))
def get_readiness(request: Request) -> Readiness:
    """The store can be written to and, when the server runs its own workers, they are ready."""
    service: Service = request.app.state.service
    store, embedded = service.backend.store, service.supervisor is not None
    if service.supervisor and not service.supervisor.ready:
        detail = "the workers are not ready; a first start compiles for a minute or two"
        raise HTTPException(503, detail, RETRY_SOON)
    store.ping()
    store.check_objects()
    return Readiness(
        status="ready",
        mode="embedded" if embedded else "distributed",
        workers=max(store.total(WORKERS), int(embedded)),
        risks=store.risks() + version_risks(store),
    )


@router.get("/metrics", response_class=PlainTextResponse)
def get_metrics(request: Request) -> PlainTextResponse:
    """Prometheus metrics."""
    service: Service = request.app.state.service
    return PlainTextResponse(service.metrics.render(), media_type=CONTENT_TYPE_PLAIN_0_0_4)
