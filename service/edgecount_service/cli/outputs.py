"""The files that a command can write for its kind of job: a report, and curves."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated

import typer

from edgecount_service.cli.samples import shown
from edgecount_worker.kinds.base import JobKind, Request, Result

CurvesCsv = Annotated[
    Path | None, typer.Option("--csv", dir_okay=False, help="Write a CSV table here.")
]
Plot = Annotated[Path | None, typer.Option(dir_okay=False, help="Write an .svg or .png plot here.")]


def write_report(
    kind: JobKind[Request, Result],
    result: Result,
    path: Path | None,
    samples: Mapping[str, str],
    job_id: str | None,
) -> None:
    if path:
        from edgecount_service.report.page import Origin, render_report

        origin = Origin(job_id, sources={sample: shown(name) for sample, name in samples.items()})
        path.write_text(render_report(kind, result, origin), "utf-8")


def write_curves(
    kind: JobKind[Request, Result], result: Result, table: Path | None, image: Path | None
) -> None:
    assert kind.curves is not None
    if table:
        table.write_text(kind.curves.csv(result), "utf-8", newline="")
    if image:
        image.write_bytes(
            kind.curves.plot(result, "png" if image.suffix.lower() == ".png" else "svg")
        )
