"""What helper processes do. Files arrive as descriptors, so a crash leaves none behind."""

import os
import signal
from collections.abc import Callable
from pathlib import Path
from typing import Any, Protocol, TypeVar

import psutil
from pydantic import TypeAdapter

from edgecount.power.results import PowerResult, SimulationResult
from edgecount.samples.options import ReadOptions
from edgecount_schemas.jobs import RESULT_TYPES, AnyResult, ImageFormat, JobKind
from edgecount_service.intake import read_submission
from edgecount_worker.backend import Backend
from edgecount_worker.brokers.base import Broker
from edgecount_worker.jobs import Found
from edgecount_worker.logs import configure_logs
from edgecount_worker.processes import follow_parent
from edgecount_worker.settings import Settings

Outcome = TypeVar("Outcome")

_backend: Backend
"""Set in each helper process."""


def prepare(settings: Settings, broker: Broker) -> None:
    global _backend
    process = psutil.Process()
    follow_parent(lambda: process.memory_info().rss > settings.job_memory_bytes)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)  # The pool stops its processes with it.
    configure_logs(settings.log_level)
    _backend = Backend(settings, broker)


def with_backend(chore: Callable[..., Outcome], *arguments: Any, **keywords: Any) -> Outcome:
    return chore(_backend, *arguments, **keywords)


class SharedFile(Protocol):
    def detach(self) -> int: ...


def submit_file(
    backend: Backend, owner: str, kind: JobKind, shared: SharedFile, idempotency_key: str | None
) -> tuple[Found, bool]:
    with os.fdopen(shared.detach(), "rb") as file:
        file.seek(0)
        return submit(backend, owner, kind, file.read(), idempotency_key)


def submit(
    backend: Backend, owner: str, kind: JobKind, body: bytes, idempotency_key: str | None
) -> tuple[Found, bool]:
    """The job, and whether the body alone decides its content."""
    submission = read_submission(backend, owner, kind, body)
    self_contained = submission.inputs is not None and not submission.inputs.datasets
    return backend.jobs.submit(owner, submission, idempotency_key), self_contained


def store_upload(backend: Backend, owner: str, shared: SharedFile, options: ReadOptions) -> bytes:
    from edgecount.samples.files import read_table

    with os.fdopen(shared.detach(), "rb") as file:
        file.seek(0)
        return backend.datasets.add(owner, read_table(Path(f"/dev/fd/{file.fileno()}"), options))


def draw_report(_: Backend, kind: JobKind, result: bytes) -> str:
    from edgecount_service.report import render_report

    return render_report(_load(kind, result))


def draw_plot(_: Backend, kind: JobKind, result: bytes, image_format: ImageFormat) -> bytes:
    from edgecount.power.plots import plot

    return plot(_load_curves(kind, result), image_format)


def write_csv(_: Backend, kind: JobKind, result: bytes) -> str:
    from edgecount.power.export import to_csv

    return to_csv(_load_curves(kind, result))


def _load(kind: JobKind, result: bytes) -> AnyResult:
    return TypeAdapter(RESULT_TYPES[kind]).validate_json(result)


def _load_curves(kind: JobKind, result: bytes) -> PowerResult | SimulationResult:
    loaded = _load(kind, result)
    assert isinstance(loaded, PowerResult | SimulationResult)
    return loaded
