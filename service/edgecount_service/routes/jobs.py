"""Jobs of any kind: list, follow, cancel and erase."""

import asyncio
import math
import time
from collections.abc import AsyncIterator
from contextlib import aclosing, suppress
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import StreamingResponse

from edgecount_schemas.jobs import JobPage
from edgecount_service.http.context import Service, caller
from edgecount_service.routes.openapi import AnyJob
from edgecount_service.routes.parameters import Id, Wait
from edgecount_service.routes.replies import RawJson, find_job, job_json, read_job
from edgecount_worker.errors import NotFound
from edgecount_worker.jobs.manager import StoredJob

router = APIRouter(tags=["jobs"])

KEEP_ALIVE_SECONDS = 15


class EventStream(StreamingResponse):
    media_type = "text/event-stream"


@router.get("/v1/jobs")
def list_jobs(
    request: Request,
    limit: Annotated[int, Query(ge=1, le=1000)] = 50,
    cursor: Annotated[
        float | None, Query(ge=0, allow_inf_nan=False, description="A page's `next_cursor`.")
    ] = None,
) -> JobPage:
    """This key's jobs, newest first and without their results."""
    service, owner = caller(request)
    jobs, next_cursor = service.backend.jobs.page(owner, cursor, limit)
    now = service.backend.store.now()
    return JobPage(jobs=[job.summary(now) for job in jobs], next_cursor=next_cursor)


@router.get("/v1/jobs/{id}", response_model=AnyJob)
async def get_job(request: Request, id: Id, wait: Wait = 0) -> Response:
    """A job of any kind. The route of its kind gives the same reply with a narrower type."""
    return await read_job(request, id, wait)


@router.post("/v1/jobs/{id}/cancel", response_model=AnyJob)
async def cancel_job(request: Request, id: Id) -> Response:
    """Stop a job. A simulation keeps its finished chunks, and a job that has ended is unchanged."""
    service, owner = caller(request)
    found = await asyncio.to_thread(service.backend.jobs.cancel, owner, id)
    request.state.job_id = id
    return RawJson(await job_json(service.backend, found))


@router.delete("/v1/jobs/{id}", status_code=204)
def delete_job(request: Request, id: Id) -> None:
    """Stop a job, and erase its samples and its result."""
    service, owner = caller(request)
    service.backend.jobs.erase(owner, id)
    request.state.job_id = id


@router.get("/v1/jobs/{id}/events", response_class=EventStream, status_code=200)
async def stream_job_events(request: Request, id: Id) -> EventStream:
    """Server-sent events: the whole job each time that it changes, until it has ended."""
    service, found = await find_job(request, id)
    headers = {"Cache-Control": "no-cache", "X-Accel-Buffering": "no"}
    return EventStream(_events(service, found), headers=headers)


async def _events(service: Service, found: StoredJob) -> AsyncIterator[bytes]:
    yield b"data: %b\n\n" % await job_json(service.backend, found)
    sent, sent_at = found.job, time.monotonic()
    with suppress(NotFound):
        async with aclosing(service.watcher.states(found, math.inf)) as states:
            async for latest in states:
                if (latest.job.status, latest.job.progress) != (sent.status, sent.progress):
                    yield b"data: %b\n\n" % await job_json(service.backend, latest)
                elif time.monotonic() > sent_at + KEEP_ALIVE_SECONDS:
                    yield b": waiting\n\n"
                else:
                    continue
                sent, sent_at = latest.job, time.monotonic()
