"""A job's result as a page, a table or a picture."""

from collections.abc import Callable
from typing import Annotated

from fastapi import APIRouter, HTTPException, Query, Request, Response
from fastapi.responses import HTMLResponse

from edgecount_schemas.jobs import ImageFormat
from edgecount_service.http.pages import INERT, ReportPage
from edgecount_service.http.problems import RETRY_SOON, documented
from edgecount_service.http.process_pool import ProcessPool
from edgecount_service.report.exports import draw_plot, draw_report, write_csv
from edgecount_service.routes.parameters import Id, LinkToken
from edgecount_service.routes.replies import find_job, latest_result
from edgecount_worker.jobs.state import Job
from edgecount_worker.kinds import KINDS
from edgecount_worker.kinds.base import AnyKind

router = APIRouter(tags=["exports"], responses=documented(409))

IMAGE_TYPES = {"svg": "image/svg+xml", "png": "image/png"}
DOWNLOAD_TYPE = "application/octet-stream"
IMAGE_CONTENT = {
    media_type: {"schema": {"type": "string", "format": "binary"}}
    for media_type in (*IMAGE_TYPES.values(), DOWNLOAD_TYPE)
}


class CsvResponse(Response):
    media_type = "text/csv"


def _check_report(kind: AnyKind) -> None:
    if kind.report_template is None:
        raise HTTPException(409, f"a {kind.name} job has no report; read the job itself")


def _check_curves(kind: AnyKind) -> None:
    if kind.curves is None:
        names = " and ".join(other.name for other in KINDS.values() if other.curves)
        raise HTTPException(409, f"only {names} jobs have curves; ask for the report")


def _no_result(job: Job) -> HTTPException:
    detail = f"the job has no result: it is {job.status}"
    if not job.ended:
        return HTTPException(409, f"{detail}, {job.progress:.0%} done; wait for it", RETRY_SOON)
    remedy = job.failure.message if job.failure else "submit it again"
    return HTTPException(409, f"{detail}; {remedy}")


async def _result(
    request: Request, job_id: str, check_kind: Callable[[AnyKind], None]
) -> tuple[ProcessPool, Job, bytes]:
    """The pool that will export it, the job, and its result."""
    service, found = await find_job(request, job_id)
    check_kind(KINDS[found.job.kind])
    result = await latest_result(service, found)
    if result is None:
        raise _no_result(found.job)
    return service.pool, found.job, result


@router.get("/v1/jobs/{id}/report", response_class=HTMLResponse)
async def get_job_report(request: Request, id: Id, token: LinkToken = None) -> Response:
    """The result as one self-contained page."""
    pool, job, result = await _result(request, id, _check_report)
    return ReportPage(await pool.run_brief(draw_report, job, result))


@router.get("/v1/jobs/{id}/csv", response_class=CsvResponse)
async def get_job_csv(request: Request, id: Id) -> Response:
    """A line for each cell of a simulation, or for each point of a power prediction."""
    pool, job, result = await _result(request, id, _check_curves)
    return CsvResponse(await pool.run_brief(write_csv, job.kind, result))


@router.get(
    "/v1/jobs/{id}/plot", response_class=Response, responses={200: {"content": IMAGE_CONTENT}}
)
async def get_job_plot(
    request: Request,
    id: Id,
    format: Annotated[ImageFormat, Query(description="The kind of image.")] = "svg",
    download: Annotated[bool, Query(description="Send it as a file to save.")] = False,
) -> Response:
    """The power curves of a simulation or a prediction, with their intervals."""
    pool, job, result = await _result(request, id, _check_curves)
    image = await pool.run_brief(draw_plot, job.kind, result, format)
    if download:
        headers = {"Content-Disposition": f'attachment; filename="power.{format}"'}
        return Response(image, headers=headers, media_type=DOWNLOAD_TYPE)
    return Response(image, headers=INERT, media_type=IMAGE_TYPES[format])
