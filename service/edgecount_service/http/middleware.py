"""What every request passes through: the path prefix, access, limits, a log line and a timing."""

import logging
import re
import secrets
import time

from fastapi import HTTPException
from starlette.datastructures import Headers
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from edgecount_service.http.access import Access
from edgecount_service.http.bodies import BodyLimits
from edgecount_service.http.links import ReportLinks
from edgecount_service.http.metrics import Metrics
from edgecount_service.http.problems import problem
from edgecount_service.http.turns import CALLER, Caller
from edgecount_worker.settings import PATH_PREFIX, Settings

log = logging.getLogger(__name__)

REQUEST_ID = re.compile(r"[\w.-]{1,64}", re.ASCII)
CLIENT_LEFT = 499


class GuardMiddleware:
    """It refuses before any of the body is read."""

    def __init__(
        self, app: ASGIApp, settings: Settings, metrics: Metrics, links: ReportLinks
    ) -> None:
        self._app = app
        self._access = Access(settings, links)
        self._bodies = BodyLimits(settings)
        self._root_path = settings.root_path
        self._metrics = metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        begin, headers, status = time.perf_counter(), Headers(scope=scope), 0
        request_id = headers.get("x-request-id", "")
        if not REQUEST_ID.fullmatch(request_id):
            request_id = secrets.token_hex(8)
        scope.setdefault("state", {})["request_id"] = request_id

        async def answer(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message["headers"] = [
                    *message["headers"],
                    (b"x-request-id", request_id.encode()),
                    (b"x-content-type-options", b"nosniff"),
                ]
            await send(message)

        try:
            owner = self._admit(scope, headers)
            with self._bodies.applied(owner, headers, receive) as limited:
                await self._app(scope, limited, answer)
        except HTTPException as no:
            await problem(scope, no.status_code, no.detail, no.headers)(scope, receive, answer)
        except ClientDisconnect:
            status = CLIENT_LEFT
        except Exception:
            log.exception("request raised", extra={"request_id": request_id})
            if not status:
                detail = "the request hit a fault in edgecount; the log has it under request_id"
                await problem(scope, 500, detail)(scope, receive, answer)
        return self._record(scope, status, time.perf_counter() - begin)

    def _admit(self, scope: Scope, headers: Headers) -> str:
        """Returns the caller's owner, which is empty on a route that needs no key."""
        path, owner = self._place_under_prefix(scope, headers), ""
        self._access.check_hosts(headers, path)
        if path.startswith("/v1/"):
            owner = scope["state"]["owner"] = self._access.owner(scope, headers, path)
        CALLER.set(Caller(owner, scope["state"]["left"], scope["root_path"]))
        return owner

    def _place_under_prefix(self, scope: Scope, headers: Headers) -> str:
        """Returns the path that the routes will see. A proxy may leave a set prefix on it."""
        prefix, path = self._root_path, scope["path"]
        if not prefix:
            forwarded = headers.get("x-forwarded-prefix", "").removesuffix("/")
            prefix = forwarded if PATH_PREFIX.fullmatch(forwarded) else ""
        elif path.startswith(f"{prefix}/"):
            path = path.removeprefix(prefix)
        scope["root_path"], scope["path"] = prefix, prefix + path
        return str(path)

    def _record(self, scope: Scope, status: int, seconds: float) -> None:
        # The route's pattern, because the path is the caller's text and may hold anything.
        route = getattr(scope.get("route"), "path", "other")
        self._metrics.observe(route, scope["method"], status, seconds)
        details = {
            "request_id": scope["state"]["request_id"],
            "job_id": scope["state"].get("job_id"),
            "method": scope["method"],
            "route": route,
            "status": status,
            "seconds": round(seconds, 4),
        }
        routine = status < 400 and not route.startswith("/v1/")
        log.log(logging.DEBUG if routine else logging.INFO, "request", extra=details)
