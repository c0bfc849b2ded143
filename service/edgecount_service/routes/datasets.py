"""Stored samples: upload once, test many times."""

from multiprocessing.reduction import DupFd
from typing import Annotated, Any

from fastapi import APIRouter, File, Request, Response, UploadFile
from pydantic import ConfigDict

from edgecount.base.errors import InvalidInput
from edgecount.tables.options import ReadOptions
from edgecount_schemas.datasets import Dataset
from edgecount_service.http.context import caller
from edgecount_service.http.problems import documented
from edgecount_service.intake.files import store_upload
from edgecount_service.routes.parameters import Id
from edgecount_service.routes.replies import RawJson

router = APIRouter(tags=["datasets"])


def _start_blank(schema: dict[str, Any]) -> None:
    """Else the form at /docs is filled with placeholders such as "string", and sends them."""
    for name, field in schema["properties"].items():
        if name != "file":
            field["examples"] = [[] if field["anyOf"][0].get("type") == "array" else ""]


class DatasetUpload(ReadOptions):
    """A file, and options for whatever cannot be worked out from it."""

    model_config = ConfigDict(json_schema_extra=_start_blank)

    file: UploadFile
    """CSV, TSV, Parquet, Arrow, .npy or xlsx."""


@router.post(
    "/v1/datasets", status_code=201, response_model=Dataset, responses=documented(400, 413, 507)
)
async def create_dataset(request: Request, upload: Annotated[DatasetUpload, File()]) -> Response:
    """Store a table, to be named by its id in tests and power requests."""
    if request.query_params:
        raise InvalidInput("options for reading the file go in the form, beside `file`")
    service, owner = caller(request)
    options = ReadOptions.parse(upload.model_dump(exclude={"file"}, exclude_unset=True))
    shared = DupFd(upload.file.file.fileno())
    upload.file.file.flush()
    return RawJson(await service.pool.run(store_upload, owner, shared, options), 201)


@router.get("/v1/datasets/{id}", response_model=Dataset)
def get_dataset(request: Request, id: Id) -> Response:
    """The columns and types as they were understood."""
    service, owner = caller(request)
    return RawJson(service.backend.datasets.describe(owner, id))


@router.delete("/v1/datasets/{id}", status_code=204)
def delete_dataset(request: Request, id: Id) -> None:
    """Erase the rows. A job that has not read them yet fails."""
    service, owner = caller(request)
    service.backend.datasets.erase(owner, id)
