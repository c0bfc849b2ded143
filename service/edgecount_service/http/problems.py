"""Every refusal as an RFC 9457 problem, or as a page where a person follows a report's link."""

from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.types import Scope

from edgecount.base.errors import InvalidInput
from edgecount.base.options import describe_errors
from edgecount_schemas.status import Problem
from edgecount_service.http.pages import is_browsing_report, refusal_page
from edgecount_worker.errors import (
    Conflict,
    NotFound,
    QueueFull,
    StoreFull,
    StoreUnavailable,
    TooLarge,
)

MEDIA_TYPE = "application/problem+json"
RETRY_SOON = {"Retry-After": "1"}

STATUS_OF = {
    InvalidInput: 422,
    NotFound: 404,
    Conflict: 409,
    TooLarge: 413,
    QueueFull: 429,
    StoreFull: 507,
    StoreUnavailable: 503,
}

MEANINGS = {
    400: "The request is malformed.",
    401: "The server needs a bearer key, and this one is missing or wrong.",
    403: "The Host or Origin header names a host that is not allowed.",
    404: "There is no such job, data set or monitor for this key.",
    408: "The body stopped arriving.",
    409: "It cannot be done in the present state, as when a job has no result yet.",
    413: "The body is too large.",
    415: "The body's Content-Encoding cannot be read.",
    422: "The request cannot be used. `detail` names the cause and the remedy.",
    429: "Too many jobs or requests are unfinished. Retry after `Retry-After` seconds.",
    503: "The service is not available. Retry after `Retry-After` seconds.",
    507: "The store, or this key's share of it, is full.",
}


def documented(*statuses: int) -> dict[int | str, dict[str, Any]]:
    """These refusals, as OpenAPI responses."""
    content = {MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}}
    return {status: {"description": MEANINGS[status], "content": content} for status in statuses}


def problem(
    scope: Scope, status: int, detail: str, headers: Mapping[str, str] | None = None
) -> Response:
    if is_browsing_report(scope):
        return refusal_page(status, detail, headers or {})
    body = Problem(
        type="about:blank",
        title=HTTPStatus(status).phrase,
        status=status,
        detail=detail,
        request_id=scope["state"]["request_id"],
    )
    return Response(body.model_dump_json(), status, headers, MEDIA_TYPE)


async def _handle(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return problem(request.scope, error.status_code, error.detail, error.headers)
    if isinstance(error, RequestValidationError):
        return problem(request.scope, 422, describe_errors(error.errors()))
    status = next(status for kind, status in STATUS_OF.items() if isinstance(error, kind))
    if status == 503:
        return problem(request.scope, status, f"{error}; retry shortly", RETRY_SOON)
    return problem(request.scope, status, str(error), RETRY_SOON if status == 429 else None)


def answer_with_problems(app: FastAPI) -> None:
    for kind in (HTTPException, RequestValidationError, *STATUS_OF):
        app.add_exception_handler(kind, _handle)
