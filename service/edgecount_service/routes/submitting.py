"""What every POST of a job does: take in the body, make the job, and wait a while for it."""

import asyncio
from multiprocessing.reduction import DupFd
from tempfile import SpooledTemporaryFile
from typing import IO, Any

import xxhash
from fastapi import Request, Response
from starlette.requests import ClientDisconnect

from edgecount.base.errors import InvalidInput
from edgecount_service.http.bodies import BUFFERED_BYTES
from edgecount_service.http.context import Service, caller
from edgecount_service.http.problems import RETRY_SOON
from edgecount_service.http.turns import CALLER
from edgecount_service.intake.decoding import decode_body
from edgecount_service.intake.expansion import inflate, is_light
from edgecount_service.intake.files import submit_file
from edgecount_service.intake.submission import submit_body
from edgecount_service.routes.replies import RawJson, job_json
from edgecount_worker.errors import TooLarge
from edgecount_worker.jobs.manager import StoredJob, Submission
from edgecount_worker.kinds.base import AnyKind
from edgecount_worker.stores.sqlite import translated_errors

SMALL_BODY_BYTES = 256 << 10
"""A larger body is never read in a server that several keys share."""
MEDIUM_BODY_BYTES = 8 << 20
KNOWN_BODIES = 4096


async def post_job(
    request: Request,
    kind: AnyKind,
    wait: float,
    idempotency_key: str | None,
    monitor: str | None = None,
) -> Response:
    service, owner = caller(request)
    with SpooledTemporaryFile(BUFFERED_BYTES) as body:
        digest = xxhash.xxh3_128(kind.name.encode())
        async for piece in request.stream():
            digest.update(piece)
            with translated_errors():
                body.write(piece)
        found = await _submit(
            service, owner, kind, body, digest.hexdigest(), idempotency_key, monitor
        )
    request.state.job_id = found.job.id
    found = await service.watcher.until_ended(found, wait)
    if CALLER.get().left.done():
        # With a key or labels, the caller has a way to come back for it. A monitor wants it too.
        if not (found.job.ended or found.job.idempotency or found.job.labels or monitor):
            service.watcher.forsake(found.job)
        raise ClientDisconnect
    if found.job.failure and found.job.failure.code == "invalid_input":
        raise InvalidInput(found.job.failure.message)
    reply = await job_json(service, found)
    if found.job.ended:
        return RawJson(reply)
    return RawJson(
        reply, 202, {"Location": f"{request.scope['path']}/{found.job.id}", **RETRY_SOON}
    )


async def small_body(request: Request) -> dict[str, Any]:
    """The fields of a body that holds no samples."""
    body = bytearray()
    async for piece in request.stream():
        body += piece
        if len(body) > SMALL_BODY_BYTES:
            raise TooLarge(SMALL_BODY_BYTES)
    return decode_body(inflate(bytes(body), SMALL_BODY_BYTES), ())[0]


async def _submit(
    service: Service,
    owner: str,
    kind: AnyKind,
    body: IO[bytes],
    digest: str,
    key: str | None,
    monitor: str | None,
) -> StoredJob:
    jobs, known = service.backend.jobs, service.known_bodies
    submission = known.get((owner, digest)) if key is None else None
    if submission and (
        found := await service.intake.in_thread(jobs.submit_if_cached, owner, submission)
    ):
        return found
    made = await _submit_here(service, owner, kind, body, key, monitor)
    found, self_contained = made or await _submit_in_helper(
        service, owner, kind, body, key, monitor
    )
    if self_contained:
        job = found.job
        known[owner, digest] = Submission(
            kind.name, job.content, labels=job.labels, sources=job.sources
        )
        if len(known) > KNOWN_BODIES:
            del known[next(iter(known))]
    return found


async def _submit_here(
    service: Service,
    owner: str,
    kind: AnyKind,
    body: IO[bytes],
    key: str | None,
    monitor: str | None,
) -> tuple[StoredJob, bool] | None:
    """None if reading the body could take much of the server's memory, or of other keys' time."""
    shared = service.backend.settings.shared
    if body.tell() > (SMALL_BODY_BYTES if shared else MEDIUM_BODY_BYTES):
        return None

    def submit_if_light() -> tuple[StoredJob, bool] | None:
        body.seek(0)
        text = body.read()
        return (
            submit_body(service.backend, owner, kind, text, key, monitor)
            if is_light(kind, text)
            else None
        )

    async with service.intake.taken():
        CALLER.get().check_present()
        if shared and service.budget.is_spent(owner):
            return None
        return await asyncio.to_thread(service.budget.charged, owner, submit_if_light)


async def _submit_in_helper(
    service: Service,
    owner: str,
    kind: AnyKind,
    body: IO[bytes],
    key: str | None,
    monitor: str | None,
) -> tuple[StoredJob, bool]:
    run = service.pool.run if body.tell() > SMALL_BODY_BYTES else service.pool.run_brief
    with translated_errors():
        shared = DupFd(body.fileno())
        body.flush()
    found, self_contained = await run(submit_file, owner, kind.name, shared, key, monitor)
    # A helper that was idle cannot know of a replica that has only just gone.
    return await service.lookups.in_thread(service.backend.jobs.confirmed, found), self_contained
