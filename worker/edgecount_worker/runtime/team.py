"""A consumer's part in a job that several workers run together (see `edgecount.team`).

The job's state says who does which piece of a loop. The outcomes pass through the cache, so one
that is lost only costs time: whoever needs it computes it.
"""

import logging
import math
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress

import msgspec
import numpy as np

from edgecount.base.errors import Cancelled
from edgecount.team import Arrays, Identity, Team
from edgecount.work import Item, Work
from edgecount_worker.backend import Backend
from edgecount_worker.errors import StoreFull, StoreUnavailable
from edgecount_worker.jobs.loops import Loop
from edgecount_worker.jobs.state import Claim, Job
from edgecount_worker.runtime.runner import patiently
from edgecount_worker.runtime.workers import WORKERS
from edgecount_worker.stores.base import Buffer
from edgecount_worker.stores.ids import content_hash

log = logging.getLogger(__name__)

LEAST_PIECES, EXPECTED_PIECES, MOST_PIECES = 4, 20, 4096
TAIL_ONE_IN, SHORT_TO_A_PIECE = 10, 4
MOST_BYTES_PER_SECOND = 30e6
"""Outcomes that are computed faster than this are not worth carrying."""
STAY_FACTOR = 4
"""A worker stays for this many times as long as it took to reach its first loop."""
POLL_SECONDS = 0.02

_decode = msgspec.msgpack.Decoder(list[list[tuple[str, list[int], bytearray]]]).decode


class TeamMember(Team):
    def __init__(self, backend: Backend, job: Job, needed_elsewhere: Callable[[], bool]) -> None:
        self._backend = backend
        self._claim = Claim(job.id, job.attempts)
        self._cache = backend.cache_of(job.owner)
        self._needed_elsewhere = needed_elsewhere
        self._joined_at = time.monotonic()
        self._stay_until = math.inf
        self._entries: set[str] = set()
        """Those that are this member's to drop: its own, and all if it finishes the job."""
        self._invited, self._first = False, len(job.leases) == 1
        self._loops: dict[str, Loop] = {}

    def expect(self, seconds: float) -> None:
        """An estimate can be far out, so each worker must have many pieces to look forward to."""
        wanted = int(seconds / (EXPECTED_PIECES * self._backend.settings.piece_seconds))
        if wanted > 1:
            self._invited = True
            patiently(self._backend.leases.invite, self._claim, wanted, self._workers())

    def leads(self) -> bool:
        return self._first and self._invited and self._workers() > 1

    def map(
        self,
        work: Work,
        function: Callable[[Item], Arrays],
        items: Sequence[Item],
        identity: Identity,
    ) -> list[Arrays]:
        self._leave_if_needed()
        count, tried = len(items), work.threads
        if count <= tried:
            return work.map(function, items)
        began = time.monotonic()
        first = work.part(0, tried / count).map(function, items[:tried])
        cut = self._cut(count, time.monotonic() - began, first)
        if cut is None:
            return first + work.part(tried / count, 1).map(function, items[tried:])
        known = dict(enumerate(first))

        def compute(span: range, progress: float) -> list[Arrays]:
            missing = [number for number in span if number not in known]
            found = work.part(progress, progress).map(function, [items[n] for n in missing])
            known.update(zip(missing, found, strict=True))
            return [known[number] for number in span]

        name = content_hash(_spelt_out((count, identity(), first[0])))
        loop = self._take_part(name, cut, compute, work)
        for span in map(loop.span, range(loop.pieces)):
            if any(number not in known for number in span):
                stored = patiently(self._cache.get, self._entry(name, span))
                known.update(zip(span, _load(stored) if stored else compute(span, 1), strict=True))
        return [known[number] for number in range(count)]

    def disband(self) -> None:
        if self._invited and not patiently(self._backend.leases.keep_alone, self._claim):
            raise Cancelled
        for name, loop in self._loops.items():
            self._entries |= {self._entry(name, loop.span(n)) for n in range(loop.pieces)}

    def clear_up(self) -> None:
        """Drop the outcomes if the job is over. Those of a worker that left early expire."""
        with suppress(StoreUnavailable, StoreFull):
            if self._entries:
                job = self._backend.repository.read(self._claim.job_id)
                if job is None or job.ended:
                    self._cache.drop(*self._entries)

    def _cut(self, count: int, seconds: float, first: list[Arrays]) -> Loop | None:
        """From one item on each thread. None if the loop is not worth sharing."""
        settings, threads = self._backend.settings, len(first)
        rounds = count / threads
        output = rounds * sum(array.nbytes for outcome in first for array in outcome)
        room = min(settings.max_cache_bytes / 2, MOST_BYTES_PER_SECOND * rounds * seconds)
        if rounds * seconds < LEAST_PIECES * settings.piece_seconds or output > room:
            return None
        each = max(round(settings.piece_seconds / seconds), math.ceil(rounds / MOST_PIECES))
        tail = min(self._workers() * each * threads, count // TAIL_ONE_IN)
        return Loop(count, each * threads, tail, math.ceil(each / SHORT_TO_A_PIECE) * threads)

    def _take_part(
        self, name: str, cut: Loop, compute: Callable[[range, float], list[Arrays]], work: Work
    ) -> Loop:
        """Do pieces, or wait for the others, until all are done."""
        self._invited = True
        self._settle_in()
        job = self._move_on(name, cut, None)
        while (loop := job.loops.get(name, cut)).finished < loop.pieces:
            cut, progress = loop.afresh(), loop.finished / loop.pieces
            work.report(progress)
            if (piece := loop.piece_of(self._claim.attempt)) is not None:
                self._leave_if_needed()
                self._publish(name, loop.span(piece), compute(loop.span(piece), progress))
                job = self._move_on(name, cut, piece)
            elif loop.free(job.leases):
                job = self._move_on(name, cut, None)
            else:
                time.sleep(POLL_SECONDS * math.sqrt(len(job.leases)))
                job = self._still_in(patiently(self._backend.repository.read, job.id))
        self._loops[name] = loop
        return loop

    def _move_on(self, name: str, cut: Loop, done: int | None) -> Job:
        take = self._backend.leases.take_piece
        return self._still_in(patiently(take, self._claim, name, cut, done, self._workers()))

    def _workers(self) -> int:
        return patiently(self._backend.store.total, WORKERS)

    def _still_in(self, job: Job | None) -> Job:
        if job is None or self._claim.attempt not in job.leases:
            raise Cancelled
        return job

    def _settle_in(self) -> None:
        if math.isinf(self._stay_until):
            now = time.monotonic()
            self._stay_until = now + STAY_FACTOR * (now - self._joined_at)

    def _leave_if_needed(self) -> None:
        if (now := time.monotonic()) > self._stay_until:
            self._stay_until = now + self._backend.settings.piece_seconds
            with suppress(StoreUnavailable, StoreFull):
                if self._needed_elsewhere() and self._backend.leases.leave(self._claim):
                    raise Cancelled

    def _publish(self, name: str, span: range, outcomes: list[Arrays]) -> None:
        self._entries.add(entry := self._entry(name, span))
        self._cache.put(entry, _dump(outcomes))
        done = {"job_id": self._claim.job_id, "loop": name, "first_item": span.start}
        log.debug("shared piece done", extra=done)

    def _entry(self, name: str, span: range) -> str:
        return f"piece:{self._claim.job_id}:{name}:{span.start}:{span.stop}"


def _spelt_out(value: object) -> Iterator[Buffer]:
    if isinstance(value, np.ndarray):
        yield f"{value.dtype.str}{value.shape}".encode()
        yield value.ravel().data
    elif isinstance(value, list | tuple):
        yield b"[%d" % len(value)
        for part in value:
            yield from _spelt_out(part)
    else:
        yield f"{value!r},".encode()


def _dump(outcomes: Iterable[Arrays]) -> bytes:
    return msgspec.msgpack.encode(
        [[(one.dtype.str, one.shape, one.tobytes()) for one in outcome] for outcome in outcomes]
    )


def _load(stored: bytes) -> list[Arrays]:
    return [
        [np.frombuffer(cells, dtype).reshape(shape) for dtype, shape, cells in outcome]
        for outcome in _decode(stored)
    ]
