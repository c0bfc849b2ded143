"""One owner's jobs, newest first."""

import math
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from edgecount_worker.jobs.indexes import owned_index, record_of
from edgecount_worker.jobs.repository import decode_job
from edgecount_worker.jobs.state import Job
from edgecount_worker.stores.base import Store

MAX_SCANNED = 10_000
"""A page ends after this many jobs, however few of them matched."""
READ_AT_ONCE = 100


@dataclass(frozen=True)
class JobFilter:
    """A job must have any of the statuses, any of the kinds, and all of the labels."""

    statuses: Collection[str] = ()
    kinds: Collection[str] = ()
    labels: Collection[str] = ()
    """Each is `name` or `name=value`."""

    def admits(self, job: Job) -> bool:
        held = {*job.labels, *(f"{name}={value}" for name, value in job.labels.items())}
        return (
            (not self.statuses or job.status in self.statuses)
            and (not self.kinds or job.kind in self.kinds)
            and held.issuperset(self.labels)
        )


def scan_jobs(
    store: Store, owner: str, below: float = math.inf
) -> Iterator[tuple[float, Job | None]]:
    """Each with its time of creation. It is None if it has expired or its record is missing."""
    index = owned_index(owner)
    while times := store.scores(index, below=below, limit=READ_AT_ONCE, descending=True):
        states = store.read_each([record_of(job_id) for job_id in times], "state")
        for below, state in zip(times.values(), states, strict=True):
            job = decode_job(state) if state else None
            yield below, None if job and job.expired(store.now()) else job


def page_of_jobs(
    store: Store, owner: str, before: float | None, limit: int, wanted: JobFilter
) -> tuple[list[Job], float | None]:
    """The newest jobs created before a time, and the time from which to go on."""
    jobs: list[Job] = []
    scan = scan_jobs(store, owner, math.inf if before is None else before)
    for scanned, (created_at, job) in enumerate(scan):
        matches = job is not None and wanted.admits(job)
        if scanned == MAX_SCANNED or (matches and len(jobs) == limit):
            return jobs, before
        if job and matches:
            jobs.append(job)
        before = created_at
    return jobs, None
