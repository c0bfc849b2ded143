"""A monitor's jobs: preparing its history, and checking a batch."""

from functools import lru_cache
from typing import TYPE_CHECKING

from edgecount.base.errors import InvalidInput
from edgecount.monitor.options import MonitorOptions
from edgecount.monitor.results import Baseline, BatchResult, BatchSummary
from edgecount.monitor.storage import dump, load
from edgecount.tables.storage import load_table
from edgecount_schemas.monitors import (
    BatchJob,
    BatchRequest,
    MonitorTask,
    PreparationJob,
)
from edgecount_worker.kinds.base import JobArguments, JobKind, Serial, SubmittedSamples
from edgecount_worker.stores.base import Batch, Buffer, Store
from edgecount_worker.stores.monitors import Monitors, Snapshot

if TYPE_CHECKING:
    from edgecount.monitor.monitor import Monitor, Prepared

_REFERENCES_IN_MEMORY = 4
_SECONDS_PER_CELL = 2e-7


def _prepare(job: JobArguments, monitors: Monitors) -> tuple[Baseline, Batch]:
    return _open(job, monitors)[1].baseline, Batch()


def _check(job: JobArguments, monitors: Monitors) -> tuple[BatchResult, Batch]:
    found, monitor = _open(job, monitors)
    stored = found.monitor
    if stored.last and stored.last.accepted:
        monitor.accept()
    result = monitor.check(
        job.samples["y"], job.options["name"], threads=job.work.threads, progress=job.work.progress
    )
    if stored.last and result.number <= stored.last.number:  # It was sent again.
        return result, Batch()
    stored.last = BatchSummary.of(result, monitors.store.now(), job.id)
    stored.baseline = monitor.baseline
    return result, found.saving(stored, dump(monitor.history))


def _open(job: JobArguments, monitors: Monitors) -> tuple[Snapshot, "Monitor"]:
    """Whichever job comes first prepares the monitor, so that none depends on another's fate."""
    from edgecount.monitor.history import History
    from edgecount.monitor.monitor import Monitor

    while found := monitors.read(job.options["monitor"], history=True):
        if found.monitor.reference and found.history:
            prepared = _prepared(monitors, found.monitor.reference)
            return found, Monitor.of(prepared, load(found.history, History))
        _store_prepared(found, job, monitors)
    raise InvalidInput("the monitor was deleted before the job ran")


def _store_prepared(found: Snapshot, job: JobArguments, monitors: Monitors) -> None:
    from edgecount.monitor.monitor import Monitor

    stored = found.monitor
    monitor = Monitor(
        load_table(_blob(monitors.store, stored.dataset)),
        threads=job.work.threads,
        progress=job.work.progress,
        **stored.request.model_dump(include=set(MonitorOptions.model_fields)),
    )
    stored.baseline = monitor.baseline
    changes = monitors.write_reference(stored, dump(monitor.prepared))
    changes.extend(found.saving(stored, dump(monitor.history)))
    monitors.store.commit(changes)
    # By what is stored, since a commit that was sent twice says that it failed.
    if (now := monitors.read(stored.id)) is None or now.monitor.reference != stored.reference:
        monitors.quota.erase(changes.blobs[0])


@lru_cache(maxsize=_REFERENCES_IN_MEMORY)
def _prepared(monitors: Monitors, name: str) -> "Prepared":
    from edgecount.monitor.monitor import Prepared

    return load(_blob(monitors.store, name), Prepared)


def _blob(store: Store, name: str) -> Buffer:
    if (blob := store.read_blob(name)) is None:
        raise InvalidInput("the monitor or its history was deleted before the job ran")
    return blob


def _estimate_seconds(_: BatchRequest, samples: SubmittedSamples) -> float:
    rows, columns = samples.shapes["y"]
    return _SECONDS_PER_CELL * rows * (columns + 10)


PREPARATION: JobKind[MonitorTask, Baseline] = JobKind(
    name="monitor",
    route=None,
    request=MonitorTask,
    result=Baseline,
    reply=PreparationJob,
    code=Serial(_prepare),
    report_template="baseline.html",
)
BATCH: JobKind[BatchRequest, BatchResult] = JobKind(
    name="batch",
    route=None,
    request=BatchRequest,
    result=BatchResult,
    reply=BatchJob,
    code=Serial(_check),
    estimate_seconds=_estimate_seconds,
    takes_any_rows=True,
    verdict_member="verdict",
    report_template="batch.html",
)
