"""A simulation's result from the chunks that have finished."""

from functools import lru_cache

import msgspec

from edgecount.power.results import SimulationResult
from edgecount.power.spec import SimulationSpec
from edgecount_worker.job import Job
from edgecount_worker.jobs import Jobs


@lru_cache(maxsize=16)
def simulation_spec(options: bytes) -> SimulationSpec:
    """Remembered, because checking a large grid takes longer than reading its chunks."""
    return SimulationSpec.model_validate_json(options)


def result_so_far(jobs: Jobs, job: Job) -> SimulationResult | None:
    from edgecount.power.chunks import summarise  # It imports scipy, which would slow start-up.

    chunks, inputs = jobs.finished_chunks(job), jobs.inputs(job.id)
    if not chunks or inputs is None:
        return None
    return summarise(simulation_spec(bytes(inputs.options)), map(msgspec.json.decode, chunks))


def encode(result: object) -> bytes:
    """A result as JSON. The hook turns numpy's scalars into Python's."""
    return msgspec.json.encode(result, enc_hook=lambda scalar: scalar.item())
