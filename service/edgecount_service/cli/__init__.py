"""The `edgecount` command. A subcommand is imported only when it is named, to start fast."""

import gc
import sys
from importlib import import_module
from typing import Any

import typer
from typer.core import TyperGroup

from edgecount.base.errors import EdgecountError

# Imports make some million objects that all stay, which the usual threshold would scan many times.
gc.set_threshold(50_000)

COMMANDS = {
    "test": ("test", "test"),
    "monitor": ("monitor", "monitor"),
    "power": ("power", "power"),
    "simulate": ("simulate", "simulate"),
    "serve": ("operate", "serve"),
    "worker": ("operate", "worker"),
    "compile": ("operate", "compile_kernels"),
    "openapi": ("operate", "openapi"),
}
"""Each command's module and function."""


class _LazyGroup(TyperGroup):
    def list_commands(self, ctx: Any) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        if cmd_name not in COMMANDS:
            return None
        module, function = COMMANDS[cmd_name]
        single = typer.Typer(add_completion=False)
        single.command(cmd_name)(getattr(import_module(f"{__name__}.{module}"), function))
        return typer.main.get_command(single)


app = typer.Typer(
    cls=_LazyGroup, no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False
)


@app.callback()
def _describe() -> None:
    """Do two multivariate samples come from the same distribution?"""


def main() -> None:
    try:
        app(prog_name="edgecount")
    except EdgecountError as error:
        print(f"edgecount: {error}", file=sys.stderr)
        sys.exit(2)
