"""A job's result as a page, a table or a picture."""

from typing import Annotated

from fastapi import APIRouter, HTTPException, Query, Request, Response
from fastapi.responses import HTMLResponse

from edgecount_schemas.jobs import ImageFormat, JobKind
from edgecount_service import chores
from edgecount_service.helpers import Helpers
from edgecount_service.problems import documented
from edgecount_service.replies import find_job, latest_result
from edgecount_service.routes.parameters import Id

router = APIRouter(tags=["exports"], responses=documented(409))

# Column names are the caller's text. They are escaped, and could not run even if they were not.
INERT = {"Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; img-src data:"}
IMAGE_TYPES = {"svg": "image/svg+xml", "png": "image/png"}
DOWNLOAD_TYPE = "application/octet-stream"
IMAGE_CONTENT = {
    media_type: {"schema": {"type": "string", "format": "binary"}}
    for media_type in (*IMAGE_TYPES.values(), DOWNLOAD_TYPE)
}


class CsvResponse(Response):
    media_type = "text/csv"


async def _result(request: Request, job_id: str, *, curves: bool) -> tuple[Helpers, JobKind, bytes]:
    service, found = await find_job(request, job_id)
    if curves and found.job.kind == "test":
        raise HTTPException(409, "only power and simulation jobs have curves; ask for the report")
    result = await latest_result(service.backend, found)
    if result is None:
        remedy = "submit it again" if found.job.ended else "wait for it"
        raise HTTPException(409, f"the job has no result: it is {found.job.status}; {remedy}")
    return service.helpers, found.job.kind, result


@router.get("/v1/jobs/{id}/report", response_class=HTMLResponse)
async def get_job_report(request: Request, id: Id) -> Response:
    """The result as one self-contained page."""
    helpers, kind, result = await _result(request, id, curves=False)
    return HTMLResponse(await helpers.run(chores.draw_report, kind, result), headers=INERT)


@router.get("/v1/jobs/{id}/csv", response_class=CsvResponse)
async def get_job_csv(request: Request, id: Id) -> Response:
    """A line for each cell of a simulation, or for each point of a power prediction."""
    helpers, kind, result = await _result(request, id, curves=True)
    return CsvResponse(await helpers.run(chores.write_csv, kind, result))


@router.get(
    "/v1/jobs/{id}/plot", response_class=Response, responses={200: {"content": IMAGE_CONTENT}}
)
async def get_job_plot(
    request: Request,
    id: Id,
    format: ImageFormat = "svg",
    download: Annotated[bool, Query(description="Send it as a file to save.")] = False,
) -> Response:
    """The power curves of a simulation or a prediction, with their intervals."""
    helpers, kind, result = await _result(request, id, curves=True)
    image = await helpers.run(chores.draw_plot, kind, result, format)
    if download:
        headers = {"Content-Disposition": f'attachment; filename="power.{format}"'}
        return Response(image, headers=headers, media_type=DOWNLOAD_TYPE)
    return Response(image, headers=INERT, media_type=IMAGE_TYPES[format])
