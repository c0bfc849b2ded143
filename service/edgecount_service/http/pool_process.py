"""The inside of a process of the pool. It is a module apart, so that it never imports FastAPI."""

import os
import signal
import time
from collections.abc import Callable
from contextlib import suppress
from ctypes import c_bool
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

NICENESS = 6
UNWANTED_SECONDS = 1.0
"""A task whose caller has left may run this long, since a new process would cost as much."""

_backend: Backend
"""Set in each process."""
_task: tuple[float, int] | None = None
"""When the task in hand began, and how many blobs this process had begun by then."""


def prepare(settings: Settings, broker: Broker, unwanted: c_bool) -> None:
    global _backend
    os.nice(NICENESS)
    process = psutil.Process()

    def must_stop() -> bool:
        too_large = process.memory_info().rss > settings.job_memory_bytes
        return too_large or (unwanted.value and _can_be_dropped())

    follow_parent(must_stop)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)  # The pool stops its processes with it.
    configure_logs(settings.log_level)
    _backend = Backend(settings, broker)


def _can_be_dropped() -> bool:
    """Not once it has begun to store rows, which would be left behind."""
    if (task := _task) is None:
        return False
    began_at, blobs = task
    return time.monotonic() > began_at + UNWANTED_SECONDS and _backend.quota.blobs_begun == blobs


def summarise_chunks(backend: Backend, job: Job) -> bytes | None:
    """The task that gives a partial result."""
    if partial := result_so_far(backend.jobs, job):
        return encode_result(partial)
    return backend.jobs.find(job.owner, job.id).result  # It has just succeeded.


def with_backend(
    task: Callable[..., Outcome], *arguments: Any, **keywords: Any
) -> tuple[Outcome | None, EdgecountError | None, int]:
    """The task's outcome or its refusal, and the memory that the process is left with."""
    global _task
    outcome, refusal = None, None
    with suppress(StoreUnavailable):  # The task still runs, to close the files that it is given.
        _backend.store.ping()  # For its clock and its replicas.
    _task = (time.monotonic(), _backend.quota.blobs_begun)
    try:
        outcome = task(_backend, *arguments, **keywords)
    except EdgecountError as error:
        refusal = error.with_traceback(None)
    finally:
        _task = None
    return outcome, refusal, psutil.Process().memory_info().rss
