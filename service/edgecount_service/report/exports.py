"""Tasks for the process pool that turn a stored result into a page, a picture or a table."""

from datetime import UTC, datetime
from typing import Any

from pydantic import TypeAdapter

from edgecount.monitor.results import BatchSummary
from edgecount_schemas.jobs import ImageFormat
from edgecount_schemas.monitors import Monitor
from edgecount_worker.backend import Backend
from edgecount_worker.jobs.state import Job
from edgecount_worker.kinds import KINDS
from edgecount_worker.kinds.base import Curves


def draw_report(_: Backend, job: Job, result: bytes) -> str:
    from edgecount_service.report.page import Origin, render_report

    origin = Origin(job.id, datetime.fromtimestamp(job.created_at, UTC), job.sources, job.labels)
    return render_report(KINDS[job.kind], _load(job.kind, result), origin)


def draw_monitor(_: Backend, monitor: Monitor, log: list[BatchSummary]) -> str:
    from edgecount_service.report.page import Origin, render_monitor

    origin = Origin(monitor.id, labels={monitor.settings.name: ""} if monitor.settings.name else {})
    return render_monitor(origin, monitor.settings, monitor.baseline, log, error=monitor.error)


def draw_plot(_: Backend, kind_name: str, result: bytes, image_format: ImageFormat) -> bytes:
    return _curves(kind_name).plot(_load(kind_name, result), image_format)


def write_csv(_: Backend, kind_name: str, result: bytes) -> str:
    return _curves(kind_name).csv(_load(kind_name, result))


def _load(kind_name: str, result: bytes) -> Any:
    return TypeAdapter(KINDS[kind_name].result).validate_json(result)


def _curves(kind_name: str) -> Curves[Any]:
    curves = KINDS[kind_name].curves
    assert curves is not None
    return curves
