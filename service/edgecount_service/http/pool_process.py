"""The inside of a process of the pool. It is a module apart, so that it never imports FastAPI."""

import signal
from collections.abc import Callable
from typing import Any, TypeVar

import psutil

from edgecount_worker.backend import Backend
from edgecount_worker.brokers.base import Broker
from edgecount_worker.runtime.forkserver import follow_parent
from edgecount_worker.runtime.logs import configure_logs
from edgecount_worker.settings import Settings

Outcome = TypeVar("Outcome")

_backend: Backend
"""Set in each process."""


def prepare(settings: Settings, broker: Broker) -> None:
    global _backend
    process = psutil.Process()
    follow_parent(lambda: process.memory_info().rss > settings.job_memory_bytes)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)  # The pool stops its processes with it.
    configure_logs(settings.log_level)
    _backend = Backend(settings, broker)


def with_backend(task: Callable[..., Outcome], *arguments: Any, **keywords: Any) -> Outcome:
    return task(_backend, *arguments, **keywords)
