"""The `edgecount` command. Each subcommand imports what it needs when it runs, to start fast."""

import sys

import typer

from edgecount.errors import EdgecountError
from edgecount_service.cli import operate, power, simulate, test

app = typer.Typer(
    help="Do two multivariate samples come from the same distribution?",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.command()(test.test)
app.command()(power.power)
app.command()(simulate.simulate)
app.command()(operate.serve)
app.command()(operate.worker)
app.command("compile")(operate.compile_kernels)
app.command()(operate.openapi)


def main() -> None:
    try:
        app()
    except EdgecountError as error:
        print(f"edgecount: {error}", file=sys.stderr)
        sys.exit(2)
