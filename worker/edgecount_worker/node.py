"""`edgecount worker`: a machine's worth of worker processes, fed from Redis."""

import logging
import signal

from edgecount.errors import InvalidInput
from edgecount_worker.backend import Backend
from edgecount_worker.logs import configure_logs
from edgecount_worker.settings import Settings
from edgecount_worker.supervisor import Supervisor
from edgecount_worker.sweeper import Sweeper

log = logging.getLogger(__name__)


def run_worker(settings: Settings) -> None:
    """Work until SIGTERM or SIGINT, then drain."""
    if settings.redis_url is None:
        raise InvalidInput(
            "a worker needs EDGECOUNT_REDIS_URL; without Redis, `edgecount serve` runs its own"
        )
    configure_logs(settings.log_level)
    backend = Backend(settings)
    supervisor = Supervisor(backend)
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: supervisor.drain())
    supervisor.start()
    Sweeper(backend).start()
    log.info("worker started", extra={"threads": settings.threads})
    supervisor.join()
    log.info("worker stopped")
