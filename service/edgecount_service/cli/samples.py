"""The files that a command is given."""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from edgecount.base.errors import InvalidInput
from edgecount.tables.options import ReadOptions
from edgecount.tables.table import Table
from edgecount_service.cli.terminal import say

STORED = "dataset:"
"""Marks the id of a data set on the server, in place of a file name."""


def name_samples(files: list[str], group_column: str | None) -> dict[str, str]:
    if len(files) == 2 and group_column is None:
        return {"x": files[0], "y": files[1]}
    if len(files) == 1 and group_column is not None:
        return {"data": files[0]}
    raise InvalidInput("give two files, or one file and --group COLUMN")


def read_samples(files: Mapping[str, str], options: ReadOptions) -> dict[str, Table]:
    tables = {}
    for sample, name in files.items():
        if name.startswith(STORED):
            raise InvalidInput(f"{name} is on a server; give --url")
        from edgecount.tables.read.files import read_table

        try:
            tables[sample] = read_table(name, options)
        except InvalidInput as error:
            raise InvalidInput(f"{name}: {error}") from None
        print_notes(name, tables[sample].notes)
    return tables


def print_notes(name: str, notes: Iterable[str]) -> None:
    for note in notes:
        say(f"{name}: {note}", err=True)


def read_spec(path: str | Path) -> dict[str, Any]:
    try:
        spec = json.loads(Path(path).read_bytes())
    except (ValueError, RecursionError) as error:
        raise InvalidInput(f"{path} is not JSON: {error}") from None
    if not isinstance(spec, dict):
        raise InvalidInput(f"{path} must hold one JSON object, the body of the request")
    return spec


def overlay(spec: Any, changes: Mapping[str, Any]) -> Any:
    """The spec with flags laid over it. Whatever is malformed is left for its model to refuse."""
    if not isinstance(spec, dict):
        return spec
    merged = dict(spec)
    for name, value in changes.items():
        if not isinstance(value, dict):
            merged[name] = value
        elif inner := overlay(spec.get(name) or {}, value):
            merged[name] = inner
    return merged
