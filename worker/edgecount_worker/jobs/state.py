"""The state of one job, and every change that it can go through. Nothing here does any I/O.

A job is `chunks` independent pieces (if its kind is chunked), then a final piece that gives
the result. A worker holds a piece under a lease, which it must keep renewing.
Several workers may hold the final piece at once, as a team that shares out its long loops.
"""

from datetime import UTC, datetime

import msgspec

from edgecount_schemas.jobs import ErrorCode, JobError, JobStatus, JobSummary
from edgecount_worker.brokers.base import Lane
from edgecount_worker.jobs.loops import Loop

MAX_ATTEMPTS = 3
PROGRESS_FOR_ESTIMATE = 0.002


class Failure(msgspec.Struct, frozen=True):
    code: ErrorCode
    message: str


WORKER_LOST = Failure(
    "worker_lost",
    f"the worker process died in each of {MAX_ATTEMPTS} attempts at this job, perhaps for lack "
    "of memory; try fewer rows or a smaller k, or give the workers more memory",
)
OUT_OF_MEMORY = Failure(
    "memory_limit",
    "the job needs more memory than a worker may use; try fewer rows or a smaller k, "
    "or raise EDGECOUNT_JOB_MEMORY_BYTES",
)


class Claim(msgspec.Struct, frozen=True):
    job_id: str
    attempt: int
    """Counts the job's claims. A write under any but a live attempt is ignored."""


class Lease(msgspec.Struct):
    piece: int
    expires_at: float
    losses: int
    """Workers that were lost on this piece before."""
    progress: float = 0.0
    worker: str = ""


class Job(msgspec.Struct, kw_only=True):
    id: str
    owner: str
    kind: str
    lane: Lane
    content: str
    """A hash of the request. Jobs of one owner with equal content have equal results."""
    idempotency: str | None
    """The record that maps the caller's Idempotency-Key to this job."""
    chunks: int
    created_at: float
    expires_at: float
    size: int
    status: JobStatus = "queued"
    failure: Failure | None = None
    started_at: float | None = None
    offered_at: float | None = None
    """When a message last went out for the piece that is waiting. None if one is due."""
    in_line_since: float | None = None
    """Its place among its owner's waiting jobs. None while it stands aside for a twin."""
    labels: dict[str, str] = {}
    sources: dict[str, str] = {}
    """The name of each sample that is a stored data set."""
    series: str | None = None
    """The monitor that it belongs to. Such jobs run one at a time, in order."""
    verdict: str | None = None
    progress: float = 0.0
    attempts: int = 0
    retries: int = 0
    next_piece: int = 0
    finished_chunks: int = 0
    leases: dict[int, Lease] = {}
    """By attempt."""
    returned: dict[int, int] = {}
    """Pieces to run again, with their losses so far."""
    loops: dict[str, Loop] = {}
    """Those that the team has reached, by a hash of their input."""
    seats: int = 0
    """How many workers the team has work for."""
    recruits: bool = True
    """False once a member has failed, since the next to join could fail in the same way."""

    @property
    def ended(self) -> bool:
        return self.status not in ("queued", "running")

    @property
    def waiting(self) -> bool:
        """Whether a worker could claim a piece now, or join the team."""
        return self._has_piece or 0 < len(self.leases) < self.seats

    def is_open_to(self, worker: str) -> bool:
        """A worker takes one seat, so that it holds one copy of the data for all its threads."""
        seated = any(lease.worker == worker for lease in self.leases.values())
        return self._has_piece or (self.waiting and not seated)

    @property
    def _in_company(self) -> bool:
        return not self.chunks and len(self.leases) > 1

    @property
    def _has_piece(self) -> bool:
        final_is_due = self.next_piece == self.finished_chunks == self.chunks
        fresh = self.next_piece < self.chunks or final_is_due
        return not self.ended and (fresh or bool(self.returned))

    def expired(self, now: float) -> bool:
        return self.ended and self.expires_at <= now

    def claim(self, now: float, lease_seconds: float, worker: str = "") -> None:
        joins = not self._has_piece
        if joins:
            piece, losses = self.chunks, max(lease.losses for lease in self.leases.values())
        elif self.returned:
            piece, losses = self.returned.popitem()
        else:
            piece, losses = self.next_piece, 0
            self.next_piece += 1
        self.attempts += 1
        self.leases[self.attempts] = Lease(piece, now + lease_seconds, losses, worker=worker)
        self.status, self.offered_at, self.in_line_since = "running", None, now
        if self.started_at is None or not (self.chunks or joins):
            self.started_at = now

    def renew(self, attempt: int, progress: float, until: float) -> None:
        lease = self.leases[attempt]
        lease.expires_at, lease.progress = until, progress
        self._advance()

    def finish_chunk(self, attempt: int) -> int:
        self.finished_chunks += 1
        piece = self.leases.pop(attempt).piece
        self._advance()
        return piece

    def take_piece(
        self, attempt: int, name: str, cut: Loop, done: int | None, workers: int
    ) -> None:
        """Go on to the next piece of a loop, and ask for the workers that could take the rest."""
        loop = self.loops.setdefault(name, Loop(cut.items, cut.size))
        loop.move_on(attempt, done, self.leases)
        self.invite(len(self.leases) + len(loop.free(self.leases)), workers)

    def invite(self, wanted: int, workers: int) -> None:
        if not self.waiting:
            self.offered_at = self.in_line_since = None
        self.recruits &= self.retries < MAX_ATTEMPTS * max(workers, 1)
        self.seats = min(wanted, workers) if self.recruits else 0

    def keep_alone(self, attempt: int) -> None:
        self.leases, self.seats = {attempt: self.leases[attempt]}, 0

    def leave(self, attempt: int) -> bool:
        """Leave the job to the rest of its team, if any. The seat goes to the back of the line."""
        if leaves := self._in_company:
            del self.leases[attempt]
            self.offered_at = self.in_line_since = None
        return leaves

    def fail(self, attempt: int, failure: Failure) -> None:
        """The rest of a team go on: they may have more memory, or rows that are deleted since."""
        if failure.code != "time_limit" and self.leave(attempt):
            self.seats, self.recruits = 0, False
        else:
            self.end("failed", failure)

    def release(self, attempt: int, *, lost: bool) -> None:
        """Hand a piece back. A worker that shuts down in good order is not counted as lost."""
        if self.leave(attempt):
            self.retries += lost
            return
        lease = self.leases.pop(attempt)
        if lease.losses + lost >= MAX_ATTEMPTS:
            self.end("failed", WORKER_LOST)
            return
        self.retries += lost
        self.returned[lease.piece] = lease.losses + lost
        if not self.leases:
            self.status = "queued"

    def leave_quick_lane(self, attempt: int) -> None:
        self.release(attempt, lost=False)
        self.lane, self.offered_at = "long", None

    def start_over(self, chunks: int) -> None:
        self.chunks, self.next_piece, self.finished_chunks = chunks, 0, 0
        self.status, self.leases, self.returned, self.offered_at = "queued", {}, {}, None
        self.started_at, self.progress = None, 0.0

    def end(self, status: JobStatus, failure: Failure | None = None) -> None:
        self.status, self.failure, self.leases, self.returned = status, failure, {}, {}
        self.loops, self.seats = {}, 0
        if status == "succeeded":
            self.progress = 1.0

    def _advance(self) -> None:
        running = [lease.progress for lease in self.leases.values()]
        done = self.finished_chunks + sum(running) if self.chunks else max(running, default=0)
        self.progress = max(self.progress, min(done / max(self.chunks, 1), 0.999))

    def summary(self, now: float) -> JobSummary:
        seconds_left = None
        if self.status == "running" and self.started_at and self.progress > PROGRESS_FOR_ESTIMATE:
            seconds_left = round(max(now - self.started_at, 0) * (1 / self.progress - 1), 1)
        failure = self.failure
        return JobSummary(
            id=self.id,
            kind=self.kind,
            status=self.status,
            labels=self.labels,
            sources=self.sources,
            verdict=self.verdict,
            progress=self.progress,
            seconds_left=seconds_left,
            retries=self.retries,
            error=JobError(code=failure.code, message=failure.message) if failure else None,
            created_at=datetime.fromtimestamp(self.created_at, UTC),
            expires_at=datetime.fromtimestamp(self.expires_at, UTC),
        )
