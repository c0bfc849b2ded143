"""What separates the cells of a text file, as its first lines show."""

import csv
import re

import polars as pl

from edgecount.tables.parse.dates import read_dates
from edgecount.tables.parse.durations import read_durations
from edgecount.tables.read.layout import is_figure

NO_DELIMITER = "\x1f"
_DECIMAL_COMMA = re.compile(r"[+-]?[\d.]+,\d+([eE][+-]?\d+)?")
_FRACTION = re.compile(r"[+-]?\d*[.,]\d+([eE][+-]?\d+)?")
_QUOTED = re.compile(r'(?<!\S)"(?:[^"]|"")*"(?!\S)')
_WORD = re.compile(rf"{_QUOTED.pattern}|\S+")
_WIDE_GAP = r"\s{2,}|\t"


def split(lines: list[str], delimiter: str) -> tuple[list[list[str]], list[int]]:
    """Rows of stripped cells, and the line on which each starts."""
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=delimiter != " ")
    rows, starts = [], [0]
    for row in reader:
        rows.append([cell.strip() for cell in row])
        starts.append(reader.line_num)
    return rows, starts


def find_delimiter(lines: list[str]) -> str:
    lines = content_lines(lines)
    lower = [_QUOTED.sub("", line) for line in _lower(lines)]
    for delimiter in "\t;|,":
        if any(delimiter in line for line in lower) and not _is_content(delimiter, lines):
            widths = [len(row) for row in split(lines, delimiter)[0]]
            widths = widths[len(widths) // 2 :]
            if sum(width > 1 for width in widths) >= 0.6 * len(widths):
                return delimiter
    return " " if lines and _is_spaced(lines) else NO_DELIMITER


def words(line: str) -> list[str]:
    """Text in quotes counts as one."""
    return _WORD.findall(line)


def content_lines(lines: list[str]) -> list[str]:
    """Without blank lines and comments, unless nothing else is there."""
    filled = [line for line in lines if line.strip()]
    return [line for line in filled if not line.startswith("# ")] or filled


def _lower(lines: list[str]) -> list[str]:
    """Lines that are most likely data."""
    return lines[len(lines) // 2 :][:20]


def _is_content(delimiter: str, lines: list[str]) -> bool:
    """Whether it only occurs within spaced text, or is a comma that is only a decimal mark."""
    unquoted = (re.sub('"[^"]*"', "", line) for line in _lower(lines))
    aligned = all(re.search(r"\d {2,}[+-]?\d", line) for line in unquoted)
    absent_above = delimiter not in lines[0]
    if delimiter == "\t":
        return aligned
    if absent_above and (aligned or _has_regular_words(lines) or _is_padded(lines)):
        return True
    marked = (word for line in lines for word in line.split() if "," in word)
    several = len(re.findall(r"\d,\d+(?:\s|$)", lines[0])) > 1
    decimal = delimiter == "," and (absent_above or several)
    return decimal and all(map(_DECIMAL_COMMA.fullmatch, marked))


def _has_regular_words(lines: list[str]) -> bool:
    counts = {len(words(line)) for line in lines}
    return len(lines) > 4 and len(counts) == 1 and counts != {1}


def _is_padded(lines: list[str]) -> bool:
    """As a printed table is: every line, the names too, ends in the same place."""
    even = len({len(line.rstrip()) for line in lines}) == 1
    return even and (lines[0].startswith(" ") or "  " in lines[0].rstrip())


def _is_spaced(lines: list[str]) -> bool:
    """Whether spaces separate columns, and not the words of a single one."""
    lower = [line.strip() for line in _lower(lines)]
    rows = [words(line) for line in lower]
    whole = pl.Series(lower)
    times = (read_dates(whole, "dmy"), read_dates(whole, "mdy"), read_durations(whole, "h:mm"))
    if 2 * sum(len(row) > 1 for row in rows) <= len(rows):
        return False
    if any(seconds is not None and 2 * seconds.count() > len(rows) for seconds in times):
        return False
    if 2 * sum(bool(re.search(_WIDE_GAP, line)) or line[0] == '"' for line in lower) > len(rows):
        return True
    if _is_padded(lines) or _has_regular_words(lines):
        return True
    fractions = min(sum(bool(_FRACTION.fullmatch(word)) for word in row) for row in rows)
    if fractions < 2 and len(lines[0].split()) == 1:
        return False
    figures = [[is_figure(word) for word in row] for row in rows]
    regular = len(set(map(len, rows))) == 1 and any(map(all, zip(*figures, strict=True)))
    return regular or fractions > 0 or 2 * sum(map(sum, figures)) > sum(map(len, rows))
