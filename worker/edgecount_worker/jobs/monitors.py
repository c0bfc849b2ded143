"""What callers do with a monitor that involves its jobs: make it, ask how it is, and erase it."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

import msgspec

from edgecount.base.errors import InvalidInput
from edgecount.monitor.batches import check_options
from edgecount.tables.table import Column
from edgecount_schemas.datasets import Dataset
from edgecount_schemas.monitors import MonitorRequest, MonitorTask
from edgecount_worker.errors import QueueFull, StoreFull, StoreUnavailable
from edgecount_worker.jobs.indexes import series_index
from edgecount_worker.jobs.manager import KEY_REUSED, JobManager, StoredInputs, Submission
from edgecount_worker.kinds.monitor import PREPARATION
from edgecount_worker.stores.base import Batch
from edgecount_worker.stores.datasets import Datasets
from edgecount_worker.stores.ids import derived_id, new_id
from edgecount_worker.stores.monitors import PREFIX, Monitors, StoredMonitor

_LARGEST_REFERENCE = 100 << 20
_SMALLEST_HISTORY = 1 << 16
_QUICK_CELLS = 20_000
_QUEUEING_SECONDS = 60
_ERASED_AT_ONCE = 500
_NOT_PREPARED = "the history was not prepared; the next batch will try again, and give any cause"


@dataclass(frozen=True)
class MonitorManager:
    monitors: Monitors
    datasets: Datasets
    jobs: JobManager

    def create(
        self, owner: str, request: MonitorRequest, idempotency_key: str | None
    ) -> StoredMonitor:
        monitor_id = new_id() if idempotency_key is None else derived_id(owner, idempotency_key)
        if self.monitors.read(monitor_id) is None:
            self._add(owner, monitor_id, request)
        monitor = self.monitors.find(owner, monitor_id).monitor
        if monitor.request != request:
            raise InvalidInput(KEY_REUSED)
        self.monitors.store.confirm(monitor.record)
        return monitor

    def status(
        self, monitor: StoredMonitor
    ) -> tuple[Literal["preparing", "ready", "failed"], str | None]:
        """With the cause of a failure."""
        if monitor.reference:
            return "ready", None
        store = self.monitors.store
        latest = store.members(series_index(monitor.id), limit=1, descending=True)
        job = self.jobs.repository.read(latest[0]) if latest else None
        if job is None and store.now() < monitor.created_at + _QUEUEING_SECONDS:
            return "preparing", None
        if job and (not job.ended or job.status == "succeeded"):  # It did so just now.
            return "preparing", None
        return "failed", job.failure.message if job and job.failure else _NOT_PREPARED

    def erase(self, owner: str, monitor_id: str) -> None:
        monitor = self.monitors.remove(owner, monitor_id)
        if monitor.reference:
            self.monitors.quota.erase(monitor.reference)
        self.erase_remains(monitor.record)
        self.monitors.store.scrub()
        for record in filter(None, (monitor.record, monitor.reference)):
            self.monitors.store.confirm(record, erased=True)

    def erase_remains(self, record: str) -> None:
        """The jobs of a monitor that is gone, since their results describe its rows."""
        index = series_index(record.removeprefix(PREFIX))
        while ids := self.monitors.store.members(index, limit=_ERASED_AT_ONCE, descending=True):
            for job_id in ids:
                self.jobs.repository.erase(job_id)
            self.monitors.store.commit(Batch(unindex=[(index, job_id) for job_id in ids]))
        if self.monitors.read(record.removeprefix(PREFIX)) is None:
            self.monitors.quota.erase(record)

    def _add(self, owner: str, monitor_id: str, request: MonitorRequest) -> None:
        dataset = self.datasets.use(owner, request.dataset)
        described = Dataset.model_validate_json(self.datasets.describe(owner, request.dataset))
        check_options(tuple(Column(one.name, one.type) for one in described.columns), request)
        monitor = StoredMonitor(
            monitor_id,
            owner,
            msgspec.Raw(request.model_dump_json()),
            dataset.record,
            request.publish_as,
            self.monitors.store.now(),
            min(dataset.size, _LARGEST_REFERENCE) + _SMALLEST_HISTORY,
        )
        self.monitors.add(monitor)
        inputs = StoredInputs(msgspec.Raw(MonitorTask(monitor=monitor_id).model_dump_json()))
        quick = dataset.rows * dataset.columns < _QUICK_CELLS
        preparation = Submission(
            PREPARATION.name, new_id(), "quick" if quick else "long", inputs, series=monitor_id
        )
        try:
            self.jobs.submit(owner, preparation, None)
        except (QueueFull, StoreFull, StoreUnavailable):
            with suppress(StoreUnavailable):  # Nobody will learn its id.
                self.erase(owner, monitor_id)
            raise
