"""A prediction of power, from a model or from pilot samples. Its request checks its own cost."""

from edgecount.design.options import SampleOptions
from edgecount.power.export import to_csv
from edgecount.power.results import PowerResult, SimulationResult
from edgecount_schemas.jobs import ImageFormat, PowerJob
from edgecount_schemas.requests import PowerRequest
from edgecount_worker.kinds.base import Curves, JobArguments, JobKind, Route


def _run(job: JobArguments) -> PowerResult:
    from edgecount.power.api import predict_power

    spec = dict(job.options)
    pilot = {name: spec.pop(name) for name in SampleOptions.model_fields if name in spec}
    return predict_power(
        spec,
        **job.samples,
        samples=SampleOptions.parse(pilot),
        threads=job.work.threads,
        progress=job.work.progress,
    )


def plot_power(result: PowerResult | SimulationResult, image_format: ImageFormat) -> bytes:
    from edgecount.power.plots import plot

    return plot(result, image_format)


KIND: JobKind[PowerRequest, PowerResult] = JobKind(
    name="power",
    route=Route(
        "/v1/power", "Predict a test's power, or solve for a sample size or a detectable effect."
    ),
    request=PowerRequest,
    result=PowerResult,
    reply=PowerJob,
    code=_run,
    report_template="power.html",
    curves=Curves(to_csv, plot_power),
)
