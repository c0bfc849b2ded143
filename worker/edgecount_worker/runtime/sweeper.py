"""Repairs what crashes leave behind, and erases what has expired. Any number may run at once."""

import logging
import threading
import time
from collections.abc import Callable

from edgecount_worker.backend import Backend
from edgecount_worker.brokers.base import LANES
from edgecount_worker.errors import StoreFull, StoreUnavailable
from edgecount_worker.jobs.indexes import LEASED, waiting_index
from edgecount_worker.jobs.repository import decode_job
from edgecount_worker.jobs.state import Failure, Job
from edgecount_worker.runtime.workers import WORKERS, version_risks
from edgecount_worker.stores.base import Batch
from edgecount_worker.stores.quota import KEPT

log = logging.getLogger(__name__)

PERIOD_SECONDS = 1.0
BATCH = 1000
MESSAGES = 16
"""Enough to wake idle workers, which then go on by themselves while there is work."""
CLOCK_STEP_SECONDS = 1.0

EXPIRED = Failure(
    "expired", "the job had not finished when it expired; check that workers are running"
)


class Sweeper:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._store = backend.store
        self._grace_ends = 0.0
        self._in_contact = False
        self._version_risks: list[str] = []
        self._clock_offset: float | None = None

    def start(self) -> None:
        # Apart, so that an object store that hangs does not hold up the recovery of jobs.
        for sweep in (self.sweep, self._store.sweep_objects):
            threading.Thread(target=self._run, args=[sweep], name="sweeper", daemon=True).start()

    def _run(self, sweep: Callable[[], None]) -> None:
        while True:
            try:
                sweep()
            except (StoreUnavailable, StoreFull) as error:
                log.warning("sweep skipped", extra={"reason": str(error)})
            except Exception:
                log.exception("sweep failed")
            time.sleep(PERIOD_SECONDS)

    def sweep(self) -> None:
        try:
            self._store.ping()
            self._notice_clock_step()
            self._report_risks()
            if time.monotonic() > self._grace_ends:
                self._release_expired_leases()
            self._resend_lost_messages()
            self._erase_expired()
        except StoreUnavailable:
            self._in_contact = False
            self._give_grace()
            raise

    def _give_grace(self) -> None:
        """Healthy workers' leases have run out through no fault of theirs. Let them renew."""
        self._grace_ends = time.monotonic() + self._backend.settings.lease_seconds

    def _notice_clock_step(self) -> None:
        before, self._clock_offset = self._clock_offset, self._store.now() - time.monotonic()
        if before is not None and abs(self._clock_offset - before) > CLOCK_STEP_SECONDS:
            self._give_grace()

    def _report_risks(self) -> None:
        before, self._version_risks = self._version_risks, version_risks(self._store)
        risks = [] if self._in_contact else self._store.risks()
        for risk in risks + ([] if before else self._version_risks):
            log.warning(risk)
        self._in_contact = True

    def _due(self, index: str, limit: int = BATCH, age: float = 0.0) -> list[str]:
        return self._store.members(index, below=self._store.now() - age, limit=limit)

    def _release_expired_leases(self) -> None:
        for job_id in self._due(LEASED):
            self._backend.leases.release_expired(job_id)

    def _resend_lost_messages(self) -> None:
        """A waiting job has one message. Queues keep order, so the oldest jobs lack theirs."""
        for lane in LANES:
            missing = self._store.total(waiting_index(lane)) - self._backend.broker.backlog(lane)
            if missing > 0:
                for job_id in self._due(
                    waiting_index(lane), min(missing, MESSAGES), PERIOD_SECONDS
                ):
                    if not self._backend.repository.offer(job_id):
                        self._backend.repository.mend_indexes(job_id)

    def _erase_expired(self) -> None:
        for record in self._due(KEPT):
            [state] = self._store.read(record, ["state"])
            if record.startswith("dataset-"):
                self._backend.datasets.expire(record)
            elif record.startswith("monitor-"):
                self._backend.monitor_manager.erase_remains(record)
            elif not record.startswith("job-"):
                self._backend.quota.erase(record)
            elif state:
                self._expire(decode_job(state))
            else:
                self._backend.repository.mend_indexes(record.removeprefix("job-"))
                self._backend.quota.erase(record)
        self._backend.quota.drop_old_cache()
        self._backend.quota.evict(limit=BATCH, expiring_before=self._store.now())
        if dead := self._due(WORKERS):
            self._store.commit(Batch(unindex=[(WORKERS, worker) for worker in dead]))

    def _expire(self, job: Job) -> None:
        """An unfinished job does not vanish: it fails, and is then kept like any other."""

        def fail_if_open(job: Job, _: Batch) -> bool:
            if job.ended:
                return False
            job.end("failed", EXPIRED)
            return True

        if not job.ended:
            self._backend.repository.change(job.id, fail_if_open)
        elif job.expires_at <= self._store.now():
            self._backend.repository.erase(job.id)
