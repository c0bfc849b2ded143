"""The page at `/`: choose files, and get their report. It uses the API as any client does."""

from functools import cache
from importlib.resources import files
from string import Template
from typing import Literal

from fastapi import APIRouter, Request, Response
from fastapi.responses import HTMLResponse

from edgecount_service.http.context import Service

router = APIRouter(include_in_schema=False)

UPLOAD_SECONDS = 3600
"""How long an upload outlives a browser that closed without erasing it."""
_HEADERS = {
    "Cache-Control": "no-cache",
    "Content-Security-Policy": "default-src 'self'; img-src data:; form-action 'none'; "
    "frame-ancestors 'none'; base-uri 'none'",
}
_TYPES = {"css": "text/css", "js": "text/javascript"}


@cache
def _read(name: str) -> str:
    return files("edgecount_service").joinpath("start_page", name).read_text("utf-8")


@router.get("/")
async def get_start_page(request: Request) -> Response:
    service: Service = request.app.state.service
    settings = service.backend.settings
    page = Template(_read("index.html")).substitute(
        without_keys="" if settings.api_keys else "hidden disabled",
        upload_seconds=max(min(UPLOAD_SECONDS, settings.dataset_ttl_seconds), 1),
    )
    return HTMLResponse(page, headers=_HEADERS)


@router.get("/start/{name}")
async def get_start_file(name: Literal["page.css", "page.js", "api.js"]) -> Response:
    return Response(_read(name), headers=_HEADERS, media_type=_TYPES[name.rpartition(".")[2]])
