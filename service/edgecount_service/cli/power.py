"""`edgecount power`."""

from typing import Annotated, Any

import typer

from edgecount.design.options import SampleOptions
from edgecount.graphs.options import GraphOptions
from edgecount.power.models.spec import ModelSpec
from edgecount.power.planted.spec import PlantSpec
from edgecount.power.spec import PowerSpec
from edgecount.statistics.options import TestOptions
from edgecount.tables.options import ReadOptions
from edgecount_service.cli import terminal
from edgecount_service.cli.flags import ApiKey, AsJson, Report, Threads, Url, given, with_flags
from edgecount_service.cli.outputs import CurvesCsv, Plot, write_curves, write_report
from edgecount_service.cli.samples import name_samples, overlay, read_samples, read_spec
from edgecount_service.report import planning
from edgecount_worker.kinds.power import KIND


@with_flags("Reading files", ReadOptions)
@with_flags("Pilot samples", SampleOptions, without=("explain", "explain_all"))
@with_flags("A change to plant in one table", PlantSpec)
@with_flags("Test", GraphOptions, TestOptions)
@with_flags("Question", PowerSpec)
@with_flags("Model", ModelSpec)
def power(
    files: Annotated[
        list[str] | None,
        typer.Argument(
            help="A .json request, pilot samples as for `test`, or a table to plant in."
        ),
    ] = None,
    curve: Annotated[
        list[str] | None, typer.Option(help="Add a power curve over n, effect, k or share.")
    ] = None,
    as_json: AsJson = False,
    report: Report = None,
    table: CurvesCsv = None,
    plot: Plot = None,
    url: Url = None,
    api_key: ApiKey = None,
    threads: Threads = None,
    **flags: Any,
) -> None:
    """Predict what a test will detect, or solve for a sample size. Flags override the request."""
    with terminal.reporting_errors():
        pilots = list(files or ())
        terminal.check_outputs([report, table, plot], pilots)
        written = read_spec(pilots.pop(0)) if pilots and pilots[0].lower().endswith(".json") else {}
        test = given(flags | {"seed": None}, TestOptions) | {"graph": given(flags, GraphOptions)}
        changes = given(flags, PowerSpec) | {"model": given(flags, ModelSpec), "test": test}
        if plant := given(flags, PlantSpec):
            changes["plant"] = plant
        if curve:
            changes["curves"] = [{"over": over} for over in curve]
        body, choices = overlay(written, changes), given(flags, SampleOptions)
        spec, reading = PowerSpec.parse(body), ReadOptions.parse(given(flags, ReadOptions))
        if spec.plant and len(pilots) == 1:
            samples = {"data": pilots[0]}
        else:
            samples = name_samples(pilots, choices.get("group_column")) if pilots else {}
        job_id = None
        with terminal.progress_display("Predicting") as progress:
            if url:
                from edgecount_service.cli.remote import connect

                with connect(url, api_key) as server:
                    body |= choices | server.upload(samples, reading)
                    result, job_id = server.run(KIND, body, progress)
            else:
                from edgecount.power.api import predict_power

                tables: dict[str, Any] = read_samples(samples, reading)
                result = predict_power(
                    spec, **tables, samples=choices, threads=threads, progress=progress
                )
        if as_json:
            terminal.print_json(result)
        else:
            headline = " ".join(
                filter(
                    None,
                    [
                        result.assumes,
                        planning.power_conclusion(result),
                        planning.solver_remarks(result),
                    ],
                )
            )
            terminal.print_summary(headline, result.warnings, planning.power_sheets(result))
        write_report(KIND, result, report, samples, job_id)
        write_curves(KIND, result, table, plot)
