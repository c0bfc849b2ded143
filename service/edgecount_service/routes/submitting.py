"""What every POST of a job does: take in the body, make the job, and wait a while for it."""

import asyncio
from multiprocessing.reduction import DupFd
from tempfile import SpooledTemporaryFile
from typing import IO

import xxhash
from fastapi import Request, Response

from edgecount.base.errors import InvalidInput
from edgecount_service.http.context import Service, caller
from edgecount_service.http.problems import RETRY_SOON
from edgecount_service.intake.files import submit_file
from edgecount_service.intake.submission import submit_body
from edgecount_service.routes.replies import RawJson, job_json
from edgecount_worker.jobs.manager import StoredJob
from edgecount_worker.kinds.base import AnyKind
from edgecount_worker.stores.sqlite import translated_errors

SMALL_BODY_BYTES = 8 << 20
"""A larger body goes to disk, and the process pool decodes it."""
KNOWN_BODIES = 4096


async def post_job(
    request: Request, kind: AnyKind, wait: float, idempotency_key: str | None
) -> Response:
    service, owner = caller(request)
    with SpooledTemporaryFile(SMALL_BODY_BYTES) as body:
        digest = xxhash.xxh3_128(kind.name.encode())
        async for piece in request.stream():
            digest.update(piece)
            with translated_errors():
                body.write(piece)
        found = await _submit(service, owner, kind, body, digest.hexdigest(), idempotency_key)
    request.state.job_id = found.job.id
    found = await service.watcher.until_ended(found, wait)
    if found.job.failure and found.job.failure.code == "invalid_input":
        raise InvalidInput(found.job.failure.message)
    reply = await job_json(service.backend, found)
    if found.job.ended:
        return RawJson(reply)
    return RawJson(reply, 202, {"Location": f"{request.url.path}/{found.job.id}", **RETRY_SOON})


async def _submit(
    service: Service, owner: str, kind: AnyKind, body: IO[bytes], digest: str, key: str | None
) -> StoredJob:
    backend, known = service.backend, service.known_bodies
    if key is None and (content := known.get((owner, digest))):
        found = await asyncio.to_thread(backend.jobs.submit_if_cached, owner, kind.name, content)
        if found:
            return found
    large = body.tell() > SMALL_BODY_BYTES
    body.seek(0)
    if large:
        shared = DupFd(body.fileno())
        submitted = service.pool.run(submit_file, owner, kind.name, shared, key)
    else:
        submitted = asyncio.to_thread(submit_body, backend, owner, kind, body.read(), key)
    found, self_contained = await submitted
    if self_contained:
        known[owner, digest] = found.job.content
        if len(known) > KNOWN_BODIES:
            del known[next(iter(known))]
    return found
