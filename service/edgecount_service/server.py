"""`edgecount serve`: the application on uvicorn, with a sweeper and, if embedded, workers."""

import asyncio
import gc
import logging
import resource
import socket
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from types import FrameType

import uvicorn

from edgecount.base.errors import InvalidInput
from edgecount_service.app import create_app
from edgecount_service.http.access import check_bind
from edgecount_service.http.connections import Connection
from edgecount_service.http.context import Service
from edgecount_service.http.job_watcher import CLOSING_SECONDS
from edgecount_service.http.middleware import GuardMiddleware
from edgecount_worker.backend import Backend
from edgecount_worker.runtime.logs import configure_logs
from edgecount_worker.runtime.sweeper import Sweeper
from edgecount_worker.settings import Settings

log = logging.getLogger(__name__)

STORE_THREADS = 64
SWITCH_SECONDS = 0.001
"""How long a busy thread keeps the interpreter from the loop that answers everyone."""


class _Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, service: Service) -> None:
        super().__init__(config)
        self._service = service

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(STORE_THREADS))
        self._service.watcher.start()
        await super().startup(sockets)
        gc.freeze()

    async def on_tick(self, counter: int) -> bool:
        return self._service.failure is not None or await super().on_tick(counter)

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        """The first signal drains, and a second stops at once."""
        self.force_exit, self.should_exit = self.should_exit, True
        self._service.drain()


def serve(settings: Settings, host: str, port: int) -> None:
    check_bind(host, settings)
    configure_logs(settings.log_level)
    listener = _listen(host, port)
    _allow_many_connections()
    sys.setswitchinterval(SWITCH_SECONDS)
    service = Service.on(Backend(settings))
    service.backend.check()
    if service.supervisor:
        service.supervisor.start()
    Sweeper(service.backend).start()
    app = create_app()
    app.state.service = service
    app.add_middleware(
        GuardMiddleware, settings=settings, metrics=service.metrics, links=service.links
    )
    config = uvicorn.Config(
        app,
        http=Connection.allowing(settings.client_seconds),
        log_config=None,
        access_log=False,
        lifespan="off",
        ws="none",
        server_header=False,
        timeout_keep_alive=75,
        timeout_graceful_shutdown=int(settings.drain_seconds + CLOSING_SECONDS + 2),
    )
    address = f"[{host}]" if ":" in host else host
    log.info("listening", extra={"url": f"http://{address}:{listener.getsockname()[1]}"})
    try:
        _Server(config, service).run([listener])
    finally:
        service.stop()
    if service.failure:
        raise service.failure
    log.info("server stopped")


def _allow_many_connections() -> None:
    """The usual soft limit of 1,024 descriptors is one that a single careless client reaches."""
    _, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (hard, hard))


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        raise InvalidInput(f"cannot listen on {host}, port {port}: {error.strerror}") from None
