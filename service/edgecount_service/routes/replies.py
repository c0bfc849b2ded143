"""Job replies. A stored result is spliced in as it is, without being parsed again."""

from contextlib import suppress

from fastapi import Request, Response

from edgecount_schemas.jobs import JobSummary
from edgecount_service.http.context import Service, caller
from edgecount_service.http.pool_process import summarise_chunks
from edgecount_worker.errors import NotFound, StoreUnavailable
from edgecount_worker.jobs.manager import StoredJob
from edgecount_worker.jobs.state import Job
from edgecount_worker.kinds import KINDS
from edgecount_worker.kinds.base import AnyKind


class RawJson(Response):
    media_type = "application/json"


async def latest_result(service: Service, found: StoredJob) -> bytes | None:
    """The result, or as much of a chunked job's as there is."""
    if found.result is not None and (upgrade := KINDS[found.job.kind].upgrade):
        return upgrade(found.result)
    if found.result is not None or not found.job.finished_chunks:
        return found.result
    with suppress(StoreUnavailable):
        return await service.pool.run_brief(summarise_chunks, found.job)
    return None


def summary_of(service: Service, job: Job) -> JobSummary:
    link = service.links.to(f"/v1/jobs/{job.id}") if KINDS[job.kind].report_template else None
    return job.summary(service.backend.store.now()).model_copy(update={"report_url": link})


async def job_json(service: Service, found: StoredJob) -> bytes:
    summary = summary_of(service, found.job).model_dump_json().encode()
    return b'%b,"result":%b}' % (summary[:-1], await latest_result(service, found) or b"null")


async def find_job(request: Request, job_id: str) -> tuple[Service, StoredJob]:
    service, owner = caller(request)
    found = await service.lookups.in_thread(service.backend.jobs.find, owner, job_id)
    service.watcher.want(job_id)
    request.state.job_id = job_id
    return service, found


async def read_job(
    request: Request,
    job_id: str,
    wait: float,
    kind: AnyKind | None = None,
    monitor: str | None = None,
) -> Response:
    service, found = await find_job(request, job_id)
    if kind and (kind.name, monitor) != (found.job.kind, found.job.series):
        raise NotFound(
            f"this is a {found.job.kind} job, not of this route; read it at /v1/jobs/{{id}}"
        )
    return RawJson(await job_json(service, await service.watcher.until_ended(found, wait)))
