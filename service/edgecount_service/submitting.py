"""What every POST of a job does: take in the body, make the job, and wait a while for it."""

import asyncio
from multiprocessing.reduction import DupFd
from tempfile import SpooledTemporaryFile
from typing import IO

import xxhash
from fastapi import Request, Response

from edgecount.errors import InvalidInput
from edgecount_schemas.jobs import JobKind
from edgecount_service import chores
from edgecount_service.context import Service, caller
from edgecount_service.problems import RETRY_SOON
from edgecount_service.replies import RawJson, job_json
from edgecount_worker.jobs import Found
from edgecount_worker.stores.sqlite import translated_errors

SMALL_BODY_BYTES = 8 << 20
"""A larger body goes to disk, and a helper process decodes it."""
KNOWN_BODIES = 4096


async def post_job(
    request: Request, kind: JobKind, wait: float, idempotency_key: str | None
) -> Response:
    service, owner = caller(request)
    with SpooledTemporaryFile(SMALL_BODY_BYTES) as body:
        digest = xxhash.xxh3_128(kind.encode())
        async for piece in request.stream():
            digest.update(piece)
            with translated_errors():
                body.write(piece)
        found = await _submit(service, owner, kind, body, digest.hexdigest(), idempotency_key)
    request.state.job_id = found.job.id
    found = await service.waiting.until_ended(found, wait)
    if found.job.failure and found.job.failure.code == "invalid_input":
        raise InvalidInput(found.job.failure.message)
    reply = await job_json(service.backend, found)
    if found.job.ended:
        return RawJson(reply)
    return RawJson(reply, 202, {"Location": f"{request.url.path}/{found.job.id}", **RETRY_SOON})


async def _submit(
    service: Service, owner: str, kind: JobKind, body: IO[bytes], digest: str, key: str | None
) -> Found:
    backend, known = service.backend, service.known_bodies
    if key is None and (content := known.get((owner, digest))):
        found = await asyncio.to_thread(backend.jobs.submit_if_cached, owner, kind, content)
        if found:
            return found
    large = body.tell() > SMALL_BODY_BYTES
    body.seek(0)
    if large:
        shared = DupFd(body.fileno())
        submitted = service.helpers.run(chores.submit_file, owner, kind, shared, key)
    else:
        submitted = asyncio.to_thread(chores.submit, backend, owner, kind, body.read(), key)
    found, self_contained = await submitted
    if self_contained:
        known[owner, digest] = found.job.content
        if len(known) > KNOWN_BODIES:
            del known[next(iter(known))]
    return found
