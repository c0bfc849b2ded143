"""The files that a command is given."""

import json
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from edgecount.base.errors import InvalidInput
from edgecount.tables.options import ReadOptions
from edgecount.tables.read.sources import Source
from edgecount.tables.table import Table
from edgecount_service.cli.terminal import say

STORED = "dataset:"
"""Marks the id of a data set on the server, in place of a file name."""
STANDARD_INPUT = "-"


def name_samples(files: list[str], group_column: str | None) -> dict[str, str]:
    if files.count(STANDARD_INPUT) > 1:
        raise InvalidInput("only one sample can come from standard input")
    if len(files) == 2 and group_column is None:
        return {"x": files[0], "y": files[1]}
    if len(files) == 1 and group_column is not None:
        return {"data": files[0]}
    raise InvalidInput(
        "give two files, or one file and --group COLUMN. For a sample in several files, give "
        "their folder, or a pattern in quotes such as 'jan/*.csv'"
    )


@contextmanager
def source_of(name: str) -> Iterator[Source]:
    """What to read for an argument. A refusal meanwhile says which argument it is about."""
    try:
        yield sys.stdin.buffer if name == STANDARD_INPUT else name
    except InvalidInput as error:
        raise InvalidInput(f"{shown(name)}: {error}") from None


def shown(name: str) -> str:
    """A URL's query may be a signature, which does not belong in a log."""
    if name == STANDARD_INPUT:
        return "standard input"
    return name.partition("?")[0] if "://" in name else name


def read_samples(files: Mapping[str, str], options: ReadOptions) -> dict[str, Table]:
    tables = {}
    for sample, name in files.items():
        if name.startswith(STORED):
            raise InvalidInput(f"{name} is on a server; give --url")
        from edgecount.tables.read.files import read_table

        with source_of(name) as source:
            tables[sample] = read_table(source, options)
        print_notes(name, tables[sample].notes)
    return tables


def print_notes(name: str, notes: Iterable[str]) -> None:
    for note in notes:
        say(f"{shown(name)}: {note}", err=True)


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
