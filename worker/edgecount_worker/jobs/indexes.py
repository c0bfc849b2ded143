"""Where a job is kept in the store, and the index entries that follow from its state."""

from edgecount_worker.brokers.base import Lane
from edgecount_worker.jobs.state import Job
from edgecount_worker.stores.base import Entry
from edgecount_worker.stores.quota import kept_entries

LEASED = "leased"
"""The index of running jobs, by when their first lease runs out."""

MAX_OWNERS = 100_000


def record_of(job_id: str) -> str:
    return f"job-{job_id}"


def chunks_of(job_id: str) -> str:
    return f"chunks-{job_id}"


def owned_index(owner: str) -> str:
    return f"owned-{owner}"


def waiting_index(lane: Lane) -> str:
    """Jobs with a piece to claim, by when they were last offered."""
    return f"waiting-{lane}"


def line_index(lane: Lane, owner: str) -> str:
    """One owner's waiting jobs, in the order in which they will run."""
    return f"line-{lane}-{owner}"


def turns_index(lane: Lane) -> str:
    """Owners, by when each last had a turn."""
    return f"turns-{lane}"


def open_index(lane: Lane, owner: str | None = None) -> str:
    """Jobs that have not ended: all, or one owner's."""
    return f"open-{lane}-{owner}" if owner else f"open-{lane}"


def twins_index(job: Job) -> str:
    """Open jobs of which only the first may run: those of one series, or with equal content."""
    return f"twins-{job.owner}-{job.series or job.content}"


def series_index(series: str) -> str:
    return f"series-{series}"


def entries_of(job: Job) -> set[Entry]:
    entries = {
        *kept_entries(job.owner, record_of(job.id), job.expires_at, job.size),
        Entry(owned_index(job.owner), job.id, job.created_at),
    }
    if job.series:
        entries.add(Entry(series_index(job.series), job.id, job.created_at))
    if not job.ended:
        entries.add(Entry(open_index(job.lane), job.id, job.created_at, 1))
        entries.add(Entry(open_index(job.lane, job.owner), job.id, job.created_at, 1))
        entries.add(Entry(twins_index(job), job.id, None))
    if job.waiting:
        entries.add(Entry(waiting_index(job.lane), job.id, job.offered_at, 1))
        if job.in_line_since is not None:
            entries.add(Entry(line_index(job.lane, job.owner), job.id, job.in_line_since, 1))
    if job.leases:
        entries.add(Entry(LEASED, job.id, min(lease.expires_at for lease in job.leases.values())))
    return entries
