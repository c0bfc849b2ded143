"""Command-line flags made from the library's option models, so that each is declared once."""

import csv
import inspect
from collections.abc import Callable, Mapping
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, TypeVar, Union, get_args, get_origin

import typer

from edgecount.base.options import Options

Command = TypeVar("Command", bound=Callable[..., None])

_ALIASES = {
    "group_column": "--group",
    "cluster_column": "--cluster",
    "strata_column": "--strata",
    "kind": "--graph",
    "batch_column": "--batch",
    "time_column": "--time",
    "period": "--every",
}

Url = Annotated[str | None, typer.Option(help="Run on this server instead of here.")]
ApiKey = Annotated[
    str | None, typer.Option(envvar="EDGECOUNT_API_KEY", help="The server's bearer key.")
]
Threads = Annotated[int | None, typer.Option(help="Threads to use here. Left out: all cores.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print the whole result as JSON.")]
Report = Annotated[Path | None, typer.Option(dir_okay=False, help="Write an HTML report here.")]


def _plain(annotation: Any) -> Any:
    """The type that typer should parse, or None for a nested model or list."""
    origin, parts = get_origin(annotation), get_args(annotation)
    if origin in (Annotated, Union, UnionType):
        return _plain(next(part for part in parts if part is not NoneType))
    if origin is list:
        return list[str] if _plain(parts[0]) in (str, float, int) else None
    return None if inspect.isclass(annotation) and issubclass(annotation, Options) else annotation


def with_flags(
    panel: str, *models: type[Options], without: tuple[str, ...] = ()
) -> Callable[[Command], Command]:
    """Add a flag for each field of the models. The command takes them as `**flags`."""

    def decorate(command: Command) -> Command:
        signature = inspect.signature(command)
        named = {n: p for n, p in signature.parameters.items() if p.kind is not p.VAR_KEYWORD}
        for name, field in (item for model in models for item in model.model_fields.items()):
            kind = _plain(field.annotation)
            if kind is None or name in named or name in without:
                continue
            flag = "--" + name.replace("_", "-")
            names = [f"{flag}/--no-{flag[2:]}" if kind is bool else flag]
            option = typer.Option(
                *([_ALIASES[name]] if name in _ALIASES else []),
                *names,
                help=" ".join((field.description or "").split()),
                show_default=not field.is_required()
                and field.default is not None
                and str(field.default),
                rich_help_panel=panel,
            )
            annotation = Annotated[kind | None, option]  # type: ignore[valid-type]
            named[name] = inspect.Parameter(
                name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation
            )
            command.__annotations__[name] = annotation
        command.__signature__ = signature.replace(parameters=list(named.values()))  # type: ignore[attr-defined]
        return command

    return decorate


def given(flags: Mapping[str, Any], model: type[Options]) -> dict[str, Any]:
    """The flags that were set for one model. A list is repeated, or separated by commas."""
    values = {}
    for name, field in model.model_fields.items():
        value = flags.get(name)
        if isinstance(value, list | tuple):
            value = [item for row in csv.reader(value) for item in row] or None
            if value and "float" in str(field.annotation):
                value = [_number(item) for item in value]
        if value is not None:
            values[name] = value
    return values


def _number(text: str) -> float | str:
    """Text that is no number is left for the model to refuse."""
    try:
        return float(text)
    except ValueError:
        return text
