"""CSV and its relatives. The first rows settle the dialect, and polars reads the rest."""

import csv
import io
import re
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np
import polars as pl

from edgecount.base.errors import InvalidInput
from edgecount.tables.frames import build_table
from edgecount.tables.options import ReadOptions
from edgecount.tables.parse.numerals import decimal_marks
from edgecount.tables.parse.text import MISSING, Dialect
from edgecount.tables.read.layout import find_layout, trim
from edgecount.tables.table import MAX_CELLS, MAX_COLUMNS, MAX_ROWS, Table, check_size, name_key

_HEAD_LINES = 200
_HEAD_CHARACTERS = 1 << 18
_FEWEST_HEAD_LINES = 12
_LONGEST_LINE = 64 * MAX_COLUMNS
_DELIMITERS = "\t;|,"
_USUAL_MISSING = {"NA", "N/A", "n/a", "null", "NULL", "None", "#N/A"}
_NO_DELIMITER = "\x1f"
_PLAIN = r"[+-]?(\d{1,15}|\d*MARK\d+|\d+MARK)([eE][+-]?\d+)?"
_NOT_TEXT = (
    "the file is not {} text, Parquet, Arrow, .npy or xlsx; save it as UTF-8, or set the option "
    "encoding (such as cp1252 or utf-16)"
)

Source = Path | bytes


def read_delimited(path: Path, options: ReadOptions) -> Table:
    try:
        source = path.read_bytes().decode(options.encoding).encode() if options.encoding else path
        return _read(source, options)
    except UnicodeError:
        raise InvalidInput(_NOT_TEXT.format(options.encoding or "UTF-8")) from None
    except LookupError as error:
        if type(error) is not LookupError:
            raise
        raise InvalidInput("encoding is not known; try utf-8, cp1252 or utf-16") from None
    except csv.Error:
        raise InvalidInput("a cell is too long, or a quotation mark is never closed") from None


def _open(source: Source) -> io.TextIOWrapper:
    stream = source.open("rb") if isinstance(source, Path) else io.BytesIO(source)
    return io.TextIOWrapper(stream, "utf-8-sig", newline="")


def _head(source: Source, skip: int) -> list[str]:
    lines: list[str] = []
    size = 0
    with _open(source) as text:
        for line in islice(iter(lambda: text.readline(_LONGEST_LINE), ""), skip, None):
            if "\0" in line:
                raise UnicodeError
            if len(line) == _LONGEST_LINE:
                raise InvalidInput(f"a line is too long; the limit is {MAX_COLUMNS:,} columns")
            lines.append(line)
            size += len(line)
            if len(lines) >= (_HEAD_LINES if size < _HEAD_CHARACTERS else _FEWEST_HEAD_LINES):
                break
    return lines


def _check_size(source: Source, width: int) -> None:
    """Short lines under a wide header would fill far more memory than the file does."""
    lines, size = 0, len(source) if isinstance(source, bytes) else source.stat().st_size
    if size * width > MAX_CELLS or size > MAX_ROWS:
        block = np.empty(1 << 18, np.uint8)
        with _open(source) as text:
            while count := text.buffer.readinto(block):  # type: ignore[attr-defined]
                lines += int(np.count_nonzero(block[:count] == ord("\n")))
    check_size("the file", max(lines - 1, 0), width)


def _split(lines: list[str], delimiter: str) -> tuple[list[list[str]], list[int]]:
    """Rows of stripped cells, and the line on which each starts."""
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=delimiter != " ")
    rows, starts = [], [0]
    for row in reader:
        rows.append([cell.strip() for cell in row])
        starts.append(reader.line_num)
    return rows, starts


def _delimiter(lines: list[str]) -> str:
    lines = [line for line in lines if line.strip()]
    lower = lines[len(lines) // 2 :][:20]
    for delimiter in _DELIMITERS:
        if not any(delimiter in line for line in lower):
            continue
        widths = [len(row) for row in _split(lines, delimiter)[0]]
        widths = widths[len(widths) // 2 :]
        if sum(width > 1 for width in widths) >= 0.6 * len(widths):
            lone_name = "," not in lines[0] and all(
                re.fullmatch(r"\s*[+-]?[\d.]+(,\d+)?\s*", line) for line in lines[1:]
            )
            return _NO_DELIMITER if lone_name and delimiter == "," else delimiter
    cells = [line.strip().split(" ") for line in lower]
    spaced = all(len(row) > 1 and any("." in cell for cell in row[:-1]) for row in cells)
    return " " if spaced and len(set(map(len, cells))) == 1 else _NO_DELIMITER


def _read(source: Source, options: ReadOptions) -> Table:
    skip = options.skip_rows or 0
    lines = _head(source, skip)
    if "".join(lines[:1]).lstrip().startswith(("{", "[{", "[[", "<?xml", "<!DOCTYPE", "<html")):
        raise InvalidInput("the file looks like JSON or markup; use CSV, Parquet, .npy or xlsx")
    delimiter = options.delimiter or ("\t" if options.format == "tsv" else _delimiter(lines))
    rows, starts = _split(lines, delimiter)
    layout = find_layout(rows, options)
    _check_size(source, len(layout.names))
    body = rows[layout.start :]
    marks = decimal_marks(islice((cell for row in body for cell in row), 20_000))
    mark = options.decimal or (marks.pop() if len(marks) == 1 else None)
    dialect = Dialect(options, mark, points_may_group=mark is None and delimiter == ";")
    reader = _Reader(source, delimiter, skip + starts[layout.start], len(layout.names), lines)
    frame = reader.typed(layout.names, body, dialect)
    frame, dropped = trim(reader.text() if frame is None else frame, layout.names)
    table = build_table(list(zip(layout.names, frame, strict=True)), "the file", dialect)
    commas = ["Numbers have decimal commas."] if mark == "," else []
    return replace(table, notes=(*layout.notes, *commas, *dropped, *table.notes))


class _Reader:
    """Reads the rows below the header, as quickly as their state allows."""

    def __init__(self, source: Source, delimiter: str, skip: int, width: int, head: list[str]):
        self.source, self.delimiter, self.skip, self.width = source, delimiter, skip, width
        self.line_end = "\r" if head[0].endswith("\r") else "\n"
        self.padded_quotes = delimiter != " " and any(f'{delimiter} "' in line for line in head)

    def typed(
        self, names: list[str], body: list[list[str]], dialect: Dialect
    ) -> pl.DataFrame | None:
        """With columns parsed straight to numbers where the first rows hold nothing else."""
        mark = dialect.mark or "."
        if dialect.points_may_group or self.padded_quotes or mark == self.delimiter:
            return None
        plain = re.compile(_PLAIN.replace("MARK", re.escape(mark)))
        text = set(map(name_key, dialect.options.text or ()))
        types: list[type[pl.DataType]] = []
        spellings: set[str] = set()
        for j, name in enumerate(names):
            odd = {row[j] for row in body if j < len(row) and not plain.fullmatch(row[j])}
            numeric = all(cell.lower() in MISSING for cell in odd) and name_key(name) not in text
            numeric &= len(odd) < len({row[j] for row in body if j < len(row)})
            types.append(pl.Float64 if numeric else pl.String)
            spellings |= odd - {""} if numeric else set()
        # The second attempt is for missing cells that first occur further down.
        for missing in (spellings, spellings | _USUAL_MISSING):
            with suppress(pl.exceptions.PolarsError):
                frame = self._scan(types, sorted(missing), mark == ",").collect()
                return self._keep_missing_rows(frame) if missing or self.width == 1 else frame
        return None

    def _keep_missing_rows(self, frame: pl.DataFrame) -> pl.DataFrame | None:
        """A row of NAs is data and a blank row is not, but so far both are all null."""
        if not all(series.has_nulls() for series in frame):
            return frame
        if self.width == 1:
            return None
        written = self._scan([pl.String] * self.width, [], False).select("0").collect()["0"]
        stand_in = pl.lit("NA" if frame.dtypes[0] == pl.String else float("nan"))
        return frame.with_columns(pl.col("0").fill_null(pl.when(written != "").then(stand_in)))

    def text(self) -> pl.DataFrame:
        if not self.padded_quotes and self.width > 1:
            with suppress(pl.exceptions.PolarsError):
                return self._scan([pl.String] * self.width, [], False).collect()
        return self._line_by_line()

    def _scan(
        self, types: list[type[pl.DataType]], missing: list[str], decimal_comma: bool
    ) -> pl.LazyFrame:
        return pl.scan_csv(
            self.source,
            has_header=False,
            separator=self.delimiter,
            skip_lines=self.skip,
            schema={str(j): dtype for j, dtype in enumerate(types)},
            null_values=missing or None,
            decimal_comma=decimal_comma,
            eol_char=self.line_end,
            glob=False,
        )

    def _line_by_line(self) -> pl.DataFrame:
        """For what polars refuses: this either copes, or can say which line is at fault."""
        schema = dict.fromkeys(map(str, range(self.width)), pl.String)
        pieces = [pl.DataFrame(schema=schema)]
        with _open(self.source) as text:
            lines = islice(text, self.skip, None)
            reader = csv.reader(lines, delimiter=self.delimiter, skipinitialspace=True, strict=True)
            rows = (self._fitted(row, self.skip + reader.line_num) for row in reader)
            while piece := list(islice(rows, 1 + 1_000_000 // self.width)):
                pieces.append(pl.DataFrame(piece, schema, orient="row"))
        return pl.concat(pieces)

    def _fitted(self, row: list[str], line: int) -> list[str | None]:
        if any(cell.strip() for cell in row[self.width :]):
            raise InvalidInput(
                f"line {line} has {len(row)} cells where the table has {self.width}; put quotes "
                "around cells that hold the delimiter, or set the option delimiter or skip_rows"
            )
        if row == [""]:  # how a missing cell is written when it is the only one in its row
            return ["NA" if self.width == 1 else None] * self.width
        return [cell or None for cell in (row + [""] * self.width)[: self.width]]
