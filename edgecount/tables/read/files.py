"""Read a sample from files."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import groupby
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from urllib.parse import unquote

import polars as pl

from edgecount.base.errors import InvalidInput
from edgecount.tables.build import build_table
from edgecount.tables.limits import Allowance
from edgecount.tables.options import FileFormat, ReadOptions
from edgecount.tables.parse.dialect import Dialect
from edgecount.tables.raw import RawColumn
from edgecount.tables.read.archives import first_bytes, unpacked
from edgecount.tables.read.npy import plain_matrix, read_npy
from edgecount.tables.read.part import NamedPart, Part, join_parts
from edgecount.tables.read.sources import File, Source, find_files
from edgecount.tables.read.text.delimited import read_delimited
from edgecount.tables.read.text.encoding import not_text, read_text
from edgecount.tables.table import Table, quoted

_SIGNATURES: dict[bytes, FileFormat] = {
    b"PAR1\x15": "parquet",
    b"ARROW1\0\0": "arrow",
    b"\xff\xff\xff\xff": "arrow",
    b"\x93NUMPY": "npy",
    b"PK\x03\x04": "xlsx",
}
# An object or a list, perhaps below a comment. A header such as "[mm],[kg]" is neither.
_JSON = re.compile(
    rb'\s*(?:(?://|#|```).*\n\s*)?(?:\{\s*["}]|\[\s*(?:[\[{"\]]|(?:null|-?\d[\d.eE+-]*)\s*,))'
)
_OLD_EXCEL = b"\xd0\xcf\x11\xe0"
_NO_PARTITION = "__HIVE_DEFAULT_PARTITION__"


def read_table(source: Source | Sequence[Source], options: ReadOptions | None = None) -> Table:
    """Read CSV, aligned text, JSON, JSON Lines, Parquet, Arrow, .npy or xlsx, compressed or not.

    `source` is a file, a folder, a pattern such as "2024/*.csv", an object store's URL, a binary
    stream, or a list of those. Several files are joined into one sample. A file that cannot be
    read raises `InvalidInput`, and a column that cannot be used has `problem` set.
    """
    with TemporaryDirectory(prefix="edgecount-") as scratch:
        return read_files(find_files(source, Path(scratch)), options or ReadOptions())


def read_files(files: Sequence[File], options: ReadOptions, max_bytes: int | None = None) -> Table:
    """The files as one sample. `max_bytes` limits what compressed ones unpack to."""
    allowance = Allowance(sum(file.path.stat().st_size for file in files), max_bytes)
    with TemporaryDirectory(prefix="edgecount-") as scratch:
        plain: list[File] = []
        for file in files:
            with _explained(file, "a compressed file", several=len(files) > 1):
                plain += unpacked(file, Path(scratch), allowance)
        if (
            len(plain) == 1
            and not (options.missing or options.text)
            and _format(plain[0], options) == "npy"
        ):
            with _explained(plain[0], "npy", several=False):
                if matrix := plain_matrix(plain[0].path):
                    return matrix
        parts = [
            (names, _with_partitions(part, names[0]))
            for names, part in _parts(plain, options, allowance)
        ]
        whole = join_parts(parts) if parts else Part([])
        if not whole.rows:
            raise InvalidInput("the file holds no rows of data")
        dialect = Dialect(options, True, whole.mark, whole.points_may_group)
        table = build_table(whole.columns, "the file", dialect)
    return replace(table, notes=(*whole.notes, *table.notes))


def _parts(files: list[File], options: ReadOptions, allowance: Allowance) -> Iterator[NamedPart]:
    explained = partial(_explained, several=len(files) > 1)
    filled = (file for file in files if file.path.stat().st_size)  # idle writers leave empty ones
    runs = groupby(filled, lambda file: (_format(file, options), PurePosixPath(file.name).parent))
    for (kind, _), run in runs:
        if kind in ("parquet", "arrow"):
            from edgecount.tables.read.columnar import read_columnar

            yield from read_columnar(list(run), kind, allowance, partial(explained, kind=kind))
            continue
        for file in run:
            with explained(file, kind or "text"):
                part = _read_part(file.path, kind, options, allowance)
            yield [file.name], part


def _format(file: File, options: ReadOptions) -> FileFormat | None:
    """None for text, which must be decoded first."""
    start = first_bytes(file.path)
    found = (kind for magic, kind in _SIGNATURES.items() if start.startswith(magic))
    return options.format or next(found, None)


def _read_part(
    path: Path, kind: FileFormat | None, options: ReadOptions, allowance: Allowance
) -> Part:
    """The libraries for a format are imported only for it, since they are large."""
    if first_bytes(path).startswith(_OLD_EXCEL):
        raise InvalidInput("the file is an old .xls or has a password; save it as a plain xlsx")
    if kind == "xlsx":
        from edgecount.tables.read.workbook import read_workbook

        return read_workbook(path, options, allowance)
    if kind == "npy":
        return read_npy(path, allowance)
    text = read_text(path, options.encoding)
    if kind in ("json", "jsonl") or (not kind and _JSON.match(text.head())):
        from edgecount.tables.read.text.records import read_json

        return read_json(text, allowance)
    if not kind and text.head().lstrip().lower().startswith((b"<?xml", b"<!doctype", b"<html")):
        raise InvalidInput("the file is XML or HTML; save the table as CSV or xlsx")
    return read_delimited(text, options, allowance)


def _with_partitions(part: Part, name: str) -> Part:
    """Writers of partitioned tables move a column into the folders' names, as in `year=2024/`."""
    steps = (unquote(step).partition("=") for step in PurePosixPath(name).parent.parts)
    taken = {column.name for column in part.columns}
    moved = [
        RawColumn(key, pl.repeat("" if value == _NO_PARTITION else value, part.rows, eager=True))
        for key, equals, value in steps
        if equals and key not in taken
    ]
    return replace(part, columns=[*part.columns, *moved])


@contextmanager
def _explained(file: File, kind: str, *, several: bool) -> Iterator[None]:
    which = f"{quoted(file.name)}: " if several else ""
    try:
        yield
    except InvalidInput as error:
        raise type(error)(f"{which}{error}") from None
    except (Exception, pl.exceptions.PanicException) as error:
        # Each library has errors of its own for a damaged file. A full disk or memory is not one.
        if isinstance(error, MemoryError) or getattr(error, "errno", None):
            raise
        if isinstance(error, UnicodeError) and kind in ("text", "csv", "tsv", "json", "jsonl"):
            raise InvalidInput(f"{which}{not_text()}") from None
        damaged = f"{which}the file is damaged, cut short or not {kind}; save it again"
        raise InvalidInput(damaged) from error
