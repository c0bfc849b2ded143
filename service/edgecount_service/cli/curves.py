"""The files that `power` and `simulate` can write."""

from pathlib import Path
from typing import Annotated

import typer

from edgecount.power.export import to_csv
from edgecount.power.results import PowerResult, SimulationResult
from edgecount_service.report import render_report

Table = Annotated[
    Path | None, typer.Option("--csv", dir_okay=False, help="Write a CSV table here.")
]
Plot = Annotated[Path | None, typer.Option(dir_okay=False, help="Write an .svg or .png plot here.")]


def write_curves(
    result: PowerResult | SimulationResult,
    report: Path | None,
    table: Path | None,
    image: Path | None,
) -> None:
    if report:
        report.write_text(render_report(result), "utf-8")
    if table:
        table.write_text(to_csv(result), "utf-8", newline="")
    if image:
        from edgecount.power.plots import plot

        image.write_bytes(plot(result, "png" if image.suffix.lower() == ".png" else "svg"))
