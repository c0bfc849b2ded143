"""Progress and errors on standard error; results on standard output."""

import re
import sys
import textwrap
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec
import typer

from edgecount.base.errors import EdgecountError, InvalidInput
from edgecount.base.notice import Notice
from edgecount.work import Progress
from edgecount_service.report.sheets import Sheet

FAILED_CHECK, TROUBLE = 1, 2
"""Exit statuses. The second is for bad input or an unreachable server."""

_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")
_SECONDS_BETWEEN_LINES = 5
_WIDTH = 100


def say(text: str, *, err: bool = False) -> None:
    """Print text that may hold the user's data, with no terminal codes in it."""
    typer.echo(_CONTROL.sub("?", text), err=err)


@contextmanager
def reporting_errors() -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise  # the reader left early, which typer ends quietly
    except (EdgecountError, OSError) as error:
        named = isinstance(error, OSError) and error.filename
        cause = f"{error.filename}: {error.strerror}" if named else error  # type: ignore[union-attr]
        say(f"error: {cause}", err=True)
        raise typer.Exit(TROUBLE) from None


def check_outputs(outputs: Iterable[Path | None], inputs: Iterable[str | Path | None]) -> None:
    """Refuse before the work is done, so that neither the work nor an input is lost."""
    sources = {Path(source).resolve() for source in inputs if source}
    for output in filter(None, outputs):
        if output.resolve() in sources:
            raise InvalidInput(f"{output} is given twice; write to another file")
        if not output.resolve().parent.is_dir():
            raise InvalidInput(f"cannot write {output}: its folder does not exist")
        sources.add(output.resolve())


@contextmanager
def progress_display(label: str) -> Iterator[Progress]:
    """A bar on a terminal, and otherwise a line every few seconds."""
    if sys.stderr.isatty():
        from rich.console import Console
        from rich.progress import Progress as Bar

        with Bar(console=Console(stderr=True), transient=True) as bar:
            task = bar.add_task(label, total=1)
            yield lambda fraction: bar.update(task, completed=fraction)
        return
    last = time.monotonic()

    def log(fraction: float) -> None:
        nonlocal last
        if time.monotonic() - last >= _SECONDS_BETWEEN_LINES:
            last = time.monotonic()
            say(f"{label}: {fraction:.0%}", err=True)

    yield log


def print_json(result: object) -> None:
    typer.echo(msgspec.json.format(msgspec.json.encode(result, enc_hook=float)))


def print_summary(headline: str, warnings: Iterable[Notice], sheets: Iterable[Sheet]) -> None:
    say(textwrap.fill(headline, _WIDTH))
    for warning in warnings:
        say("\n" + textwrap.fill(f"Warning: {warning.message}", _WIDTH))
    for sheet in filter(lambda sheet: sheet.rows, sheets):
        rows = [sheet.header, *sheet.rows] if sheet.header else sheet.rows
        cells = [[" ".join(cell.split()) for cell in row] for row in rows]
        widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
        say(f"\n{sheet.title}")
        for row in cells:
            say(("  " + "  ".join(map(str.ljust, row, widths))).rstrip())
        if sheet.note:
            say(textwrap.indent(textwrap.fill(sheet.note, _WIDTH), "  "))
