"""What the routes work with."""

from dataclasses import dataclass, field

from fastapi import Request

from edgecount_service.http.job_watcher import JobWatcher
from edgecount_service.http.links import ReportLinks
from edgecount_service.http.metrics import Metrics
from edgecount_service.http.process_pool import ProcessPool
from edgecount_service.http.turns import Budget, Turns
from edgecount_worker.backend import Backend
from edgecount_worker.errors import CannotWork
from edgecount_worker.jobs.manager import Submission
from edgecount_worker.runtime.supervisor import Supervisor


@dataclass
class Service:
    backend: Backend
    pool: ProcessPool
    watcher: JobWatcher
    metrics: Metrics
    links: ReportLinks
    supervisor: Supervisor | None
    """The server's own workers, when it runs embedded."""
    intake: Turns
    """At making jobs in the server's own threads."""
    lookups: Turns
    """At all other uses of the store."""
    budget: Budget = field(default_factory=Budget)
    known_bodies: dict[tuple[str, str], Submission] = field(default_factory=dict)
    """The content hash of recent bodies, so that a repeated one need not be decoded."""

    @classmethod
    def on(cls, backend: Backend) -> "Service":
        supervisor = None if backend.settings.redis_url else Supervisor(backend)
        pool, watcher = ProcessPool(backend), JobWatcher(backend)
        intake, lookups = (Turns(1), Turns(2)) if backend.settings.shared else (Turns(4), Turns(16))
        metrics, links = Metrics(backend.store, backend.monitors), ReportLinks(backend.settings)
        return cls(backend, pool, watcher, metrics, links, supervisor, intake, lookups)

    @property
    def failure(self) -> CannotWork | None:
        return self.supervisor.failure if self.supervisor else None

    def drain(self) -> None:
        self.watcher.close()
        if self.supervisor:
            self.supervisor.drain()

    def stop(self) -> None:
        self.pool.stop()
        if self.supervisor:
            self.supervisor.stop()


def caller(request: Request) -> tuple[Service, str]:
    """The service, and the owner of what this request may see."""
    return request.app.state.service, request.state.owner
