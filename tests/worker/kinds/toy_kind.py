"""The `edgecount` command with one more kind of job. Child processes run this file again."""

from dataclasses import dataclass

from edgecount.base.errors import InvalidInput
from edgecount_schemas.jobs import JobWithResult
from edgecount_schemas.requests import SampleFields
from edgecount_service.cli import main
from edgecount_worker.kinds import KINDS
from edgecount_worker.kinds.base import JobKind, Route


class SumRequest(SampleFields):
    factor: float = 1


@dataclass
class SumResult:
    total: float


class SumJob(JobWithResult[SumResult]):
    pass


def check_limits(request, samples, memory_bytes):
    if samples.shapes["x"][0] > 5:
        raise InvalidInput("send at most 5 rows")


KINDS["sum"] = JobKind(
    name="sum",
    route=Route("/v1/sums", "Add up the cells of x."),
    request=SumRequest,
    result=SumResult,
    reply=SumJob,
    code=lambda job: SumResult(job.options["factor"] * job.samples["x"].values.sum()),
    check_limits=check_limits,
    estimate_seconds=lambda request, samples: 0,
)

if __name__ == "__main__":
    main()
