"""`edgecount worker`: a machine's worth of worker processes, fed from Redis."""

import logging
import math
import signal
import socket

from edgecount.base.errors import InvalidInput
from edgecount_worker.backend import Backend
from edgecount_worker.runtime.logs import configure_logs
from edgecount_worker.runtime.supervisor import Supervisor
from edgecount_worker.runtime.sweeper import WORKERS, Sweeper
from edgecount_worker.settings import Settings

log = logging.getLogger(__name__)

MAX_WORKERS = 100_000


def _backend(settings: Settings) -> Backend:
    if settings.redis_url is None:
        raise InvalidInput(
            "a worker needs EDGECOUNT_REDIS_URL; without Redis, `edgecount serve` runs its own"
        )
    return Backend(settings)


def has_ready_worker(settings: Settings) -> bool:
    """Whether a worker on this host has lately told Redis that it is ready."""
    store = _backend(settings).store
    store.ping()
    listed = store.members(WORKERS, below=math.inf, limit=MAX_WORKERS)
    lapsed = store.members(WORKERS, below=store.now(), limit=MAX_WORKERS)
    return any(name.startswith(f"{socket.gethostname()}/") for name in {*listed} - {*lapsed})


def run_worker(settings: Settings) -> None:
    """Work until SIGTERM or SIGINT, then drain."""
    configure_logs(settings.log_level)
    backend = _backend(settings)
    supervisor = Supervisor(backend)
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: supervisor.drain())
    supervisor.start()
    Sweeper(backend).start()
    log.info("worker started", extra={"threads": settings.threads})
    supervisor.join()
    log.info("worker stopped")
