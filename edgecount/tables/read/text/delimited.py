"""CSV and its relatives. The first rows settle the dialect, and polars reads the rest."""

import csv
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

import polars as pl

from edgecount.base.errors import InvalidInput
from edgecount.tables.limits import Allowance
from edgecount.tables.options import ReadOptions
from edgecount.tables.parse.labels import MISSING
from edgecount.tables.parse.numerals import Mark, decimal_mark
from edgecount.tables.raw import RawColumn
from edgecount.tables.read.layout import HEAD_ROWS, find_layout, trim
from edgecount.tables.read.part import Part
from edgecount.tables.read.text.aligned import is_aligned, with_tabs
from edgecount.tables.read.text.delimiters import find_delimiter, split
from edgecount.tables.read.text.encoding import Text
from edgecount.tables.table import MAX_COLUMNS, MAX_TEXT, check_size, name_key

_HEAD_CHARACTERS = 1 << 18
_FEWEST_HEAD_LINES = 12
_LONGEST_LINE = 64 * MAX_COLUMNS
_PLAIN = r"[+-]?(\d{1,15}|\d*MARK\d+|\d+MARK)([eE][+-]?\d+)?"


def read_delimited(text: Text, options: ReadOptions, allowance: Allowance) -> Part:
    try:
        return _read(text, options, allowance)
    except csv.Error:
        raise InvalidInput(
            f"a quotation mark is never closed, or a cell is past the limit of "
            f"{csv.field_size_limit():,} characters"
        ) from None


def _read(text: Text, options: ReadOptions, allowance: Allowance) -> Part:
    skip = options.skip_rows or 0
    lines = _head(text, skip)
    delimiter = options.delimiter or ("\t" if options.format == "tsv" else find_delimiter(lines))
    spaced = delimiter == " "
    if aligned := spaced and is_aligned(lines):
        text, delimiter = with_tabs(text, lines), "\t"
        lines = _head(text, skip)
    rows, starts = split(lines, delimiter)
    check_size("the file", len(rows), max(map(len, rows)))
    layout = find_layout(rows, options)
    body, width = rows[layout.start :], len(layout.names)
    allowance.take_cells(max(text.count(b"\n")[0] - 1, 0), width)
    mark = options.decimal or decimal_mark(islice((cell for row in body for cell in row), 20_000))
    unsure = mark is None and delimiter == ";"
    numeric = {} if unsure else _plain_numbers(body, layout.names, mark or ".", options)
    # With only spaces between cells, a short row does not say which of them it lacks.
    complete = aligned or (spaced and all(map(all, body)))
    if complete and width - 1 in numeric:
        numeric[width - 1] = ""
    reader = _Reader(text, delimiter, skip + starts[layout.start], width)
    padded_quotes = not spaced and any(f'{delimiter} "' in line for line in lines)
    frame = reader.line_by_line() if padded_quotes else reader.read(numeric, mark)
    columns, dropped = trim(list(map(RawColumn, layout.names, frame)), layout)
    if complete and columns[-1].cells.has_nulls():
        raise InvalidInput(
            f"row {columns[-1].cells.is_null().arg_max()} (counting from 0) has fewer cells than "
            f"the table's {width}, and spaces do not show which it lacks; write missing cells as "
            "NA and put quotes around text with spaces, or set the option delimiter or skip_rows"
        )
    commas = ["Numbers have decimal commas."] if mark == "," else []
    return Part(columns, [*text.notes, *layout.notes, *commas, *dropped], mark, unsure)


def _head(text: Text, skip: int) -> list[str]:
    lines: list[str] = []
    size = 0
    with text.lines() as file:
        for line in islice(iter(lambda: file.readline(_LONGEST_LINE), ""), skip, None):
            if len(line) == _LONGEST_LINE:
                raise InvalidInput(
                    f"a line is too long; the limits are {MAX_COLUMNS:,} columns, and "
                    f"{MAX_TEXT:,} characters in a column's name"
                )
            lines.append(line)
            size += len(line)
            if len(lines) >= (HEAD_ROWS if size < _HEAD_CHARACTERS else _FEWEST_HEAD_LINES):
                break
    if not "".join(lines).strip():
        raise InvalidInput("the file holds no rows")
    return lines


def _plain_numbers(
    body: list[list[str]], names: list[str], mark: Mark, options: ReadOptions
) -> dict[int, str]:
    """The columns that start with plain numbers only, and how each spells a missing cell."""
    plain = re.compile(_PLAIN.replace("MARK", re.escape(mark)))
    labels, spellings = set(map(name_key, options.text or ())), {}
    for j, name in enumerate(names):
        cells = {row[j] for row in body if j < len(row)} - {""}
        odd = {cell for cell in cells if not plain.fullmatch(cell)}
        spelling = next(iter(odd), "NA")
        if len(odd) < min(2, len(cells)) and spelling.lower() in MISSING - {"none", "nil"}:
            spellings[j] = spelling
        if name_key(name) in labels:
            spellings.pop(j, None)
    return spellings


@dataclass(frozen=True)
class _Reader:
    """Reads the rows below the header."""

    text: Text
    delimiter: str
    skip: int
    width: int

    def read(self, numeric: dict[int, str], mark: Mark | None) -> pl.DataFrame:
        """With the `numeric` columns parsed on the way, unless a cell further down forbids it."""
        if numeric and mark != self.delimiter:
            with suppress(pl.exceptions.PolarsError):
                frame = self._scan(numeric, mark == ",").collect()
                if not self._hides_rows(frame):
                    return frame
        with suppress(pl.exceptions.PolarsError):
            return self._scan({}).collect()
        return self.line_by_line()

    def _hides_rows(self, frame: pl.DataFrame) -> bool:
        """A row of NAs is data and a blank row is not, but as numbers both are all null."""
        blank = pl.all_horizontal(pl.all().is_null()).sum()
        found = frame.select(blank).item() if all(map(pl.Series.has_nulls, frame)) else 0
        return bool(found and found > self._scan({}).select(blank).collect().item())

    def _scan(self, numeric: dict[int, str], decimal_comma: bool = False) -> pl.LazyFrame:
        return pl.scan_csv(
            self.text.source,
            has_header=False,
            separator=self.delimiter,
            skip_lines=self.skip,
            schema={str(j): pl.Float64 if j in numeric else pl.String for j in range(self.width)},
            null_values={str(j): word for j, word in numeric.items() if word} or None,
            decimal_comma=decimal_comma,
            glob=False,
        )

    def line_by_line(self) -> pl.DataFrame:
        """For what polars refuses: this either copes, or can say which line is at fault."""
        schema = dict.fromkeys(map(str, range(self.width)), pl.String)
        pieces, rows = [pl.DataFrame(schema=schema)], self._rows()
        while piece := list(islice(rows, 1 + 200_000 // self.width)):
            pieces.append(pl.DataFrame(piece, schema, orient="row"))
        return pl.concat(pieces)

    def _rows(self) -> Iterator[list[str | None]]:
        with self.text.lines() as file:
            lines, padded = islice(file, self.skip, None), self.delimiter != " "
            reader = csv.reader(
                lines, delimiter=self.delimiter, skipinitialspace=padded, strict=True
            )
            for row in reader:
                if any(cell.strip() for cell in row[self.width :]):
                    raise InvalidInput(
                        f"line {self.skip + reader.line_num} has {len(row)} cells where the table "
                        f"has {self.width}; put quotes around cells that hold the delimiter, or "
                        "set the option delimiter or skip_rows"
                    )
                if row == [""] and self.width == 1:  # how a lone missing cell is written
                    row = ["NA"]
                yield [cell or None for cell in (row + [""] * self.width)[: self.width]]
