"""`edgecount worker`: a machine's worth of worker processes, fed from Redis."""

import logging
import signal
import socket

from edgecount.base.errors import InvalidInput
from edgecount_worker.backend import Backend
from edgecount_worker.runtime.logs import configure_logs
from edgecount_worker.runtime.supervisor import Supervisor
from edgecount_worker.runtime.sweeper import Sweeper
from edgecount_worker.runtime.workers import ready_workers
from edgecount_worker.settings import Settings

log = logging.getLogger(__name__)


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
    return any(name.startswith(f"{socket.gethostname()}/") for name in ready_workers(store))


def run_worker(settings: Settings) -> None:
    """Work until SIGTERM or SIGINT, then drain."""
    configure_logs(settings.log_level)
    backend = _backend(settings)
    backend.check()
    supervisor = Supervisor(backend)
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: supervisor.drain())
    supervisor.start()
    Sweeper(backend).start()
    log.info("worker started", extra={"threads": settings.threads})
    supervisor.join()
    if supervisor.failure:
        raise supervisor.failure
    log.info("worker stopped")
