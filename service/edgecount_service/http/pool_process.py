"""The inside of a process of the pool. It is a module apart, so that it never imports FastAPI."""

import os
import signal
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

import psutil

from edgecount.base.errors import EdgecountError
from edgecount_worker.backend import Backend
from edgecount_worker.brokers.base import Broker
from edgecount_worker.errors import StoreUnavailable
from edgecount_worker.jobs.results import encode_result, result_so_far
from edgecount_worker.jobs.state import Job
from edgecount_worker.runtime.forkserver import follow_parent
from edgecount_worker.runtime.logs import configure_logs
from edgecount_worker.settings import Settings

Outcome = TypeVar("Outcome")

NICENESS = 8

_backend: Backend
"""Set in each process."""


def prepare(settings: Settings, broker: Broker) -> None:
    global _backend
    os.nice(NICENESS)
    process = psutil.Process()
    follow_parent(lambda: process.memory_info().rss > settings.job_memory_bytes)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)  # The pool stops its processes with it.
    configure_logs(settings.log_level)
    _backend = Backend(settings, broker)


def summarise_chunks(backend: Backend, job: Job) -> bytes | None:
    """The task that gives a partial result."""
    if partial := result_so_far(backend.jobs, job):
        return encode_result(partial)
    return backend.jobs.find(job.owner, job.id).result  # It has just succeeded.


def with_backend(
    task: Callable[..., Outcome], *arguments: Any, **keywords: Any
) -> tuple[Outcome | None, EdgecountError | None, int]:
    """The task's outcome or its refusal, and the memory that the process is left with."""
    outcome, refusal = None, None
    with suppress(StoreUnavailable):  # The task still runs, to close the files that it is given.
        _backend.store.ping()  # For its clock and its replicas.
    try:
        outcome = task(_backend, *arguments, **keywords)
    except EdgecountError as error:
        refusal = error.with_traceback(None)
    return outcome, refusal, psutil.Process().memory_info().rss
