"""Jobs of any kind: list, follow, cancel and erase."""

import math
import time
from collections.abc import AsyncIterator
from contextlib import aclosing, suppress
from typing import Annotated

from fastapi import APIRouter, Header, Query, Request, Response
from fastapi.responses import StreamingResponse

from edgecount.base.errors import InvalidInput
from edgecount_schemas.jobs import JobPage, JobStatus
from edgecount_service.http.context import Service, caller
from edgecount_service.routes.openapi import AnyJob
from edgecount_service.routes.parameters import Cursor, Id, Limit, Wait
from edgecount_service.routes.replies import RawJson, find_job, job_json, read_job, summary_of
from edgecount_worker.errors import NotFound
from edgecount_worker.jobs.listing import JobFilter, page_of_jobs
from edgecount_worker.jobs.manager import StoredJob
from edgecount_worker.kinds import KINDS

router = APIRouter(tags=["jobs"])

KEEP_ALIVE_SECONDS = 15
LAST_EVENT = "ended"


class EventStream(StreamingResponse):
    media_type = "text/event-stream"


@router.get("/v1/jobs")
async def list_jobs(
    request: Request,
    limit: Limit = 50,
    cursor: Cursor = None,
    status: Annotated[list[JobStatus] | None, Query(description="Any of these.")] = None,
    kind: Annotated[
        list[str] | None, Query(description=f"Any of these: {', '.join(KINDS)}.")
    ] = None,
    label: Annotated[
        list[str] | None, Query(description="All of these, each as `name` or `name=value`.")
    ] = None,
) -> JobPage:
    """This key's jobs, newest first and without their results."""
    service, owner = caller(request)
    if not KINDS.keys() >= {*(kind or ())}:
        raise InvalidInput(f"query.kind: must be one of {', '.join(KINDS)}")
    store, wanted = service.backend.store, JobFilter(status or (), kind or (), label or ())
    jobs, next_cursor = await service.lookups.in_thread(
        page_of_jobs, store, owner, cursor, limit, wanted
    )
    return JobPage(jobs=[summary_of(service, job) for job in jobs], next_cursor=next_cursor)


@router.get("/v1/jobs/{id}", response_model=AnyJob)
async def get_job(request: Request, id: Id, wait: Wait = 0) -> Response:
    """A job of any kind. The route of its kind gives the same reply with a narrower type."""
    return await read_job(request, id, wait)


@router.post("/v1/jobs/{id}/cancel", response_model=AnyJob)
async def cancel_job(request: Request, id: Id) -> Response:
    """Stop a job. A simulation keeps its finished chunks, and a job that has ended is unchanged."""
    service, owner = caller(request)
    found = await service.lookups.in_thread(service.backend.jobs.cancel, owner, id)
    request.state.job_id = id
    return RawJson(await job_json(service, found))


@router.delete("/v1/jobs/{id}", status_code=204)
async def delete_job(request: Request, id: Id) -> None:
    """Stop a job, and erase its samples and its result."""
    service, owner = caller(request)
    await service.lookups.in_thread(service.backend.jobs.erase, owner, id)
    request.state.job_id = id


@router.get(
    "/v1/jobs/{id}/events",
    response_class=EventStream,
    status_code=200,
    responses={204: {"description": "The caller has had the last event."}},
)
async def stream_job_events(
    request: Request,
    id: Id,
    last_event_id: Annotated[str | None, Header(include_in_schema=False)] = None,
) -> Response:
    """Server-sent events: the whole job each time that it changes, until it has ended."""
    service, found = await find_job(request, id)
    if last_event_id == LAST_EVENT:  # A browser connects again after any other answer.
        return Response(status_code=204)
    headers = {"Cache-Control": "no-cache", "X-Accel-Buffering": "no"}
    return EventStream(_events(service, found), headers=headers)


async def _event(service: Service, found: StoredJob) -> bytes:
    mark = f"id: {LAST_EVENT}\n" if found.job.ended else ""
    return b"data: %b\n%b\n" % (await job_json(service, found), mark.encode())


async def _events(service: Service, found: StoredJob) -> AsyncIterator[bytes]:
    yield await _event(service, found)
    sent, sent_at = found.job, time.monotonic()
    with suppress(NotFound):
        async with aclosing(service.watcher.states(found, math.inf)) as states:
            async for latest in states:
                if (latest.job.status, latest.job.progress) != (sent.status, sent.progress):
                    yield await _event(service, latest)
                elif time.monotonic() > sent_at + KEEP_ALIVE_SECONDS:
                    yield b": waiting\n\n"
                else:
                    continue
                sent, sent_at = latest.job, time.monotonic()
