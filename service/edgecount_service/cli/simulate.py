"""`edgecount simulate`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from edgecount.power.spec import SimulationSpec
from edgecount_service.cli import terminal
from edgecount_service.cli.flags import ApiKey, AsJson, Report, Threads, Url, given, with_flags
from edgecount_service.cli.outputs import CurvesCsv, Plot, write_curves, write_report
from edgecount_service.cli.samples import read_spec
from edgecount_service.report import planning
from edgecount_worker.kinds.simulation import KIND


@with_flags("Overrides", SimulationSpec)
def simulate(
    request: Annotated[Path, typer.Argument(help="A JSON file: the body of POST /v1/simulations.")],
    as_json: AsJson = False,
    report: Report = None,
    table: CurvesCsv = None,
    plot: Plot = None,
    url: Url = None,
    api_key: ApiKey = None,
    threads: Threads = None,
    **flags: Any,
) -> None:
    """Simulate the power of several tests over a grid."""
    with terminal.reporting_errors():
        terminal.check_outputs([report, table, plot], [request])
        body = read_spec(request) | given(flags, SimulationSpec)
        spec = SimulationSpec.parse(body)
        job_id = None
        with terminal.progress_display("Simulating") as progress:
            if url:
                from edgecount_service.cli.remote import connect

                with connect(url, api_key) as server:
                    result, job_id = server.run(KIND, body, progress)
            else:
                from edgecount.power import api

                result = api.simulate(spec, threads=threads, progress=progress)
        if as_json:
            terminal.print_json(result)
        else:
            headline = " ".join(
                [
                    result.assumes,
                    planning.simulation_method(result),
                    *planning.simulation_conclusions(result),
                ]
            )
            terminal.print_summary(headline, [], [planning.simulation_sheet(result)])
        write_report(KIND, result, report, {}, job_id)
        write_curves(KIND, result, table, plot)
