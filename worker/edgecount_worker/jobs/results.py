"""Results as JSON, and the result of a chunked job from the chunks that have finished."""

import msgspec

from edgecount_worker.jobs.manager import JobManager
from edgecount_worker.jobs.state import Job
from edgecount_worker.kinds import KINDS
from edgecount_worker.kinds.base import Chunked


def result_so_far(jobs: JobManager, job: Job) -> object | None:
    code, chunks, inputs = KINDS[job.kind].code, jobs.finished_chunks(job), jobs.inputs(job.id)
    if not isinstance(code, Chunked) or not chunks or inputs is None:
        return None
    finished = map(msgspec.json.decode, chunks.values())
    summary: object = code.summarise(bytes(inputs.options), finished)
    return summary


def encode_result(result: object) -> bytes:
    """The hook turns numpy's scalars into Python's."""
    return msgspec.json.encode(result, enc_hook=lambda scalar: scalar.item())
