"""`edgecount monitor`."""

from collections.abc import Iterator
from typing import Annotated, Any

import typer

from edgecount.monitor.options import MonitorOptions
from edgecount.tables.options import ReadOptions
from edgecount.tables.table import Table
from edgecount_service.cli import terminal
from edgecount_service.cli.flags import AsJson, Report, Threads, given, with_flags
from edgecount_service.cli.samples import read_samples, shown
from edgecount_service.report import timeline


@with_flags("Reading files", ReadOptions)
@with_flags("Monitor", MonitorOptions)
def monitor(
    history: Annotated[
        str, typer.Argument(help="A file, a folder, a URL, or - for standard input.")
    ],
    batches: Annotated[
        list[str] | None,
        typer.Argument(
            help="New batches, oldest first. Left out, the history's own later batches."
        ),
    ] = None,
    learn: Annotated[
        int | None,
        typer.Option(
            help="How many of the first batches to learn from. Left out: half, up to the window."
        ),
    ] = None,
    accept_after: Annotated[
        int | None, typer.Option(help="Take a run of this many alarms as the new normal.")
    ] = None,
    as_json: AsJson = False,
    report: Report = None,
    fail_on_alarm: Annotated[
        bool, typer.Option("--fail-on-alarm", help="Exit with 1 if the last batch alarms.")
    ] = False,
    threads: Threads = None,
    **flags: Any,
) -> None:
    """When did it change? Go through batches as a monitor would have, with no server."""
    with terminal.reporting_errors():
        options = MonitorOptions.parse(given(flags, MonitorOptions))
        reading = ReadOptions.parse(given(flags, ReadOptions))
        terminal.check_outputs([report], [history, *(batches or ())])

        def read(name: str) -> Table:
            return read_samples({"data": name}, reading)["data"]

        def read_batches(names: list[str]) -> Iterator[tuple[str, Table]]:
            return ((shown(name), read(name)) for name in names)

        table = read(history)
        from edgecount.monitor.replay import replay

        with terminal.progress_display("Checking batches") as progress:
            result = replay(
                table,
                read_batches(batches) if batches else None,
                learn=learn,
                accept_after=accept_after,
                threads=threads,
                progress=progress,
                **options.model_dump(),
            )
        log, (first, last) = result.batches, result.learned_from
        note = (
            ""
            if first == last
            else f"The batches from {first} to {last} were learned from, not checked."
        )
        if as_json:
            terminal.print_json(result)
        else:
            sheets = [timeline.runs_sheet(log), timeline.baseline_sheet(result.baseline)]
            headline = f"{timeline.headline(log)}. {timeline.lead(log)} {note}"
            terminal.print_summary(headline, result.baseline.warnings, sheets)
        if report:
            from edgecount_service.report.page import Origin, render_monitor

            origin = Origin(labels={"history": shown(history)})
            report.write_text(
                render_monitor(origin, options, result.baseline, log, note=note), "utf-8"
            )
    if fail_on_alarm and log[-1].alarm:
        raise typer.Exit(terminal.FAILED_CHECK)
