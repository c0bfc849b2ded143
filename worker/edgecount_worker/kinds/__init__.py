"""The kinds of job, a file for each. Importing them loads no numerical code."""

from edgecount_worker.kinds import monitor, power, simulation, two_sample
from edgecount_worker.kinds.base import AnyKind

_DECLARED: list[AnyKind] = [
    two_sample.KIND,
    power.KIND,
    simulation.KIND,
    monitor.PREPARATION,
    monitor.BATCH,
]

KINDS = {kind.name: kind for kind in _DECLARED}
"""By the name that a stored job holds, in the order of the OpenAPI document."""
