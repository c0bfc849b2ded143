"""Stored samples: upload once, test many times."""

from multiprocessing.reduction import DupFd
from typing import Annotated, Any

from fastapi import APIRouter, File, HTTPException, Request, Response, UploadFile
from pydantic import ConfigDict

from edgecount.base.errors import InvalidInput
from edgecount.tables.limits import UnpacksTooLarge
from edgecount.tables.options import ReadOptions
from edgecount_schemas.datasets import Dataset, DatasetOptions, DatasetPage
from edgecount_service.http.context import caller
from edgecount_service.http.problems import documented
from edgecount_service.http.turns import CALLER
from edgecount_service.intake.files import SharedFile, store_upload
from edgecount_service.routes.parameters import Cursor, Id, Limit
from edgecount_service.routes.replies import RawJson
from edgecount_worker.errors import StoreFull
from edgecount_worker.stores.ids import new_id

router = APIRouter(tags=["datasets"])


def _start_blank(schema: dict[str, Any]) -> None:
    """Else the form at /docs is filled with placeholders such as "string", and sends them."""
    for name, field in schema["properties"].items():
        if name != "file":
            field["examples"] = [[] if field["anyOf"][0].get("type") == "array" else ""]


class DatasetUpload(ReadOptions, DatasetOptions):
    """A file, and options for whatever cannot be worked out from it."""

    model_config = ConfigDict(json_schema_extra=_start_blank)

    file: UploadFile
    """CSV, aligned text, JSON, JSON Lines, Parquet, Arrow, .npy or xlsx, compressed or not.
    Repeat this part to join several files."""


@router.post(
    "/v1/datasets",
    status_code=201,
    response_model=Dataset,
    responses=documented(400, 408, 413, 415, 507),
)
async def create_dataset(request: Request, upload: Annotated[DatasetUpload, File()]) -> Response:
    """Store a table, to be named by its id in tests and power requests."""
    if request.query_params:
        raise InvalidInput("options for reading the file go in the form, beside `file`")
    service, owner = caller(request)
    reading = ReadOptions.parse(upload.model_dump(include=set(ReadOptions.model_fields)))
    keeping = DatasetOptions.parse(upload.model_dump(include=set(DatasetOptions.model_fields)))
    service.backend.datasets.check_lifetime(keeping)
    dataset_id, parts = new_id(), await _shared_parts(request)
    keeping = keeping.model_copy(update={"name": keeping.name or _name_of(parts)})
    try:
        reply = await service.pool.run(store_upload, owner, dataset_id, parts, reading, keeping)
        await service.lookups.in_thread(service.backend.datasets.confirm, dataset_id)
        CALLER.get().check_present()
    except UnpacksTooLarge as error:
        raise HTTPException(413, str(error)) from None
    except (InvalidInput, StoreFull):
        raise
    except BaseException:  # The rows may be stored, and nobody will learn their id.
        service.backend.datasets.abandon(owner, dataset_id)
        raise
    return RawJson(reply, 201)


def _name_of(parts: list[tuple[str, SharedFile]]) -> str | None:
    more = f" and {len(parts) - 1:,} more" * (len(parts) > 1)
    return parts[0][0][-150:] + more if parts[0][0] else None


async def _shared_parts(request: Request) -> list[tuple[str, SharedFile]]:
    """Every `file` part. The model holds only the last, so that clients may pass just one."""
    parts = (await request.form()).getlist("file")
    files = [part for part in parts if not isinstance(part, str)]
    if len(files) < len(parts):
        raise InvalidInput("each `file` part must be a file, with a filename")
    for part in files:
        part.file.fileno()  # moves a small part from memory to the disk
        part.file.flush()
    return [(part.filename or "", DupFd(part.file.fileno())) for part in files]


@router.get("/v1/datasets")
def list_datasets(
    request: Request,
    limit: Limit = 50,
    cursor: Cursor = None,
) -> DatasetPage:
    """This key's data sets, newest first and without their columns."""
    service, owner = caller(request)
    return service.backend.datasets.page(owner, cursor, limit)


@router.get("/v1/datasets/{id}", response_model=Dataset)
def get_dataset(request: Request, id: Id) -> Response:
    """The columns and types as they were understood."""
    service, owner = caller(request)
    return RawJson(service.backend.datasets.describe(owner, id))


@router.delete("/v1/datasets/{id}", status_code=204, responses=documented(409))
def delete_dataset(request: Request, id: Id) -> None:
    """Erase the rows, unless a monitor needs them. A job that has not read them yet fails."""
    service, owner = caller(request)
    service.backend.datasets.erase(owner, id)
