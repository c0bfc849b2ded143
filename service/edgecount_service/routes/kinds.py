"""Making a job of each kind, and reading it back."""

from typing import Any

from fastapi import APIRouter, Request, Response

from edgecount.base.options import Options
from edgecount_schemas import examples
from edgecount_service.http.problems import documented
from edgecount_service.routes.parameters import Id, IdempotencyKey, Wait
from edgecount_service.routes.replies import read_job
from edgecount_service.routes.submitting import post_job
from edgecount_worker.kinds import KINDS
from edgecount_worker.kinds.base import AnyKind, Route


def json_body(name: str, model: type[Options]) -> dict[str, Any]:
    """The route reads its body itself, because FastAPI would make an object of every number."""
    named = enumerate(examples.NAMED.get(name, {}).items(), 1)
    shown = {f"{name}_{k}": {"summary": title, "value": value} for k, (title, value) in named}
    schema = {"$ref": f"#/components/schemas/{model.__name__}"}
    content = {"schema": schema} | ({"examples": shown} if shown else {})
    return {"requestBody": {"required": True, "content": {"application/json": content}}}


def creating(kind: AnyKind) -> dict[str, Any]:
    unfinished = {
        "model": kind.reply,
        "description": "The job is accepted and has not ended yet.",
        "headers": {
            "Location": {"description": "Where to read the job.", "schema": {"type": "string"}},
            "Retry-After": {"description": "Seconds until then.", "schema": {"type": "integer"}},
        },
    }
    return {
        "response_model": kind.reply,
        "response_description": "The job has ended.",
        "responses": {202: unfinished, **documented(408, 413, 415, 507)},
        "openapi_extra": json_body(kind.name, kind.request),
    }


def _add_routes(kind: AnyKind, route: Route) -> None:
    tag = route.path.rpartition("/")[2]

    @router.post(
        route.path,
        name=f"create_{kind.name}",
        description=route.post_description,
        tags=[tag],
        **creating(kind),
    )
    async def create(
        request: Request, wait: Wait = route.wait_seconds, key: IdempotencyKey = None
    ) -> Response:
        return await post_job(request, kind, wait, key)

    @router.get(
        route.path + "/{id}",
        name=f"get_{kind.name}",
        description=route.get_description or f"A {kind.name} job, with its result once it has one.",
        tags=[tag],
        response_model=kind.reply,
    )
    async def read(request: Request, id: Id, wait: Wait = 0) -> Response:
        return await read_job(request, id, wait, kind)


router = APIRouter()
for _kind in KINDS.values():
    if _kind.route:
        _add_routes(_kind, _kind.route)
