"""`edgecount test`."""

import csv
from pathlib import Path
from typing import Annotated, Any

import typer

from edgecount.design.options import SampleOptions
from edgecount.graphs.options import GraphOptions
from edgecount.options import TwoSampleOptions
from edgecount.results import TestResult
from edgecount.tables.options import ReadOptions
from edgecount.verdict.options import VerdictOptions
from edgecount_service.cli import terminal
from edgecount_service.cli.flags import ApiKey, AsJson, Report, Threads, Url, given, with_flags
from edgecount_service.cli.outputs import write_report
from edgecount_service.cli.samples import name_samples, read_samples
from edgecount_service.report import facts
from edgecount_worker.kinds.two_sample import KIND

INCONCLUSIVE = 3

_LISTED = 8


@with_flags("Reading files", ReadOptions)
@with_flags("Test", GraphOptions, VerdictOptions)
@with_flags("Samples", SampleOptions)
def test(
    files: Annotated[
        list[str],
        typer.Argument(
            help="Two samples, or one with --group: a file, a folder, a URL, or - for standard "
            "input. With --url, also dataset:ID."
        ),
    ],
    as_json: AsJson = False,
    report: Report = None,
    ranking: Annotated[
        Path | None, typer.Option("--csv", dir_okay=False, help="Write the column ranking here.")
    ] = None,
    fail_on_difference: Annotated[
        bool,
        typer.Option(
            "--fail-on-difference",
            help="Exit with 1 if the samples differ, and with 3 if the test is inconclusive.",
        ),
    ] = False,
    fail_on_copies: Annotated[
        bool, typer.Option("--fail-on-copies", help="Exit with 1 if rows look copied.")
    ] = False,
    url: Url = None,
    api_key: ApiKey = None,
    threads: Threads = None,
    **flags: Any,
) -> None:
    """Test whether two samples, or the groups of one table, come from the same distribution."""
    with terminal.reporting_errors():
        body = given(flags, TwoSampleOptions) | {"graph": given(flags, GraphOptions)}
        options = TwoSampleOptions.parse(body)
        samples = name_samples(files, options.group_column)
        reading = given(flags, ReadOptions)
        # A column that is excluded need not make sense as numbers.
        text = [*reading.get("text", ()), *(options.exclude or ())]
        terminal.check_outputs([report, ranking], files)
        result, job_id = _run(
            samples,
            ReadOptions.parse(reading | {"text": text or None}),
            body,
            url,
            api_key,
            threads,
        )
        if as_json:
            terminal.print_json(result)
        else:
            _print(result)
        write_report(KIND, result, report, samples, job_id)
        if ranking:
            _write_ranking(result, ranking)
    differ = result.verdict == "different"
    if (fail_on_difference and differ) or (fail_on_copies and _looks_copied(result)):
        raise typer.Exit(terminal.FAILED_CHECK)
    if fail_on_difference and result.verdict == "inconclusive":
        raise typer.Exit(INCONCLUSIVE)


def _run(
    samples: dict[str, str],
    reading: ReadOptions,
    body: dict[str, Any],
    url: str | None,
    api_key: str | None,
    threads: int | None,
) -> tuple[TestResult, str | None]:
    """The result and, if a server ran the test, its job's id."""
    with terminal.progress_display("Testing") as progress:
        if url:
            from edgecount_service.cli.remote import connect

            with connect(url, api_key) as server:
                body = body | server.upload(samples, reading)
                return server.run(KIND, body, progress)
        tables: dict[str, Any] = read_samples(samples, reading)
        from edgecount.two_sample import two_sample_test

        return two_sample_test(**tables, **body, threads=threads, progress=progress), None


def _looks_copied(result: TestResult) -> bool:
    check = result.explanation and result.explanation.copy_check
    return check.suspected if check else any(w.code == "shared_rows" for w in result.warnings)


def _print(result: TestResult) -> None:
    headline = facts.lead(result)
    if result.explanation is None:
        headline = f"{facts.verdict(result)}. {headline}"
    sheets = [
        facts.overview(result),
        facts.readings_sheet(result),
        facts.column_sheet(result, 0, _LISTED),
        facts.pairs_sheet(result),
        *facts.finding_sheets(result, _LISTED),
        facts.rows_sheet(result, _LISTED),
        facts.input_sheet(result),
    ]
    terminal.print_summary(headline, result.warnings, sheets)


def _write_ranking(result: TestResult, path: Path) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(
            [
                "column",
                "change",
                "p_value",
                "significant",
                "description",
                "standardised_difference",
                "variance_ratio",
            ]
        )
        for c in result.explanation.columns if result.explanation else ():
            writer.writerow(
                [
                    _inert(c.name),
                    c.change,
                    c.p_value,
                    c.significant,
                    _inert(c.description),
                    c.standardised_difference,
                    c.variance_ratio,
                ]
            )


def _inert(text: str) -> str:
    """Text that a spreadsheet will not run as a formula."""
    return "'" + text if text.lstrip().startswith(("=", "+", "-", "@")) else text
