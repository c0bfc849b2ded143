"""What separates the cells of a text file, as its first lines show."""

import csv
import io
import re

import polars as pl

from edgecount.tables.parse.dates import read_dates
from edgecount.tables.parse.durations import read_durations
from edgecount.tables.read.encoding import Text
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
    lines = _filled(lines)
    lower = [_QUOTED.sub("", line) for line in _lower(lines)]
    for delimiter in "\t;|,":
        if any(delimiter in line for line in lower) and not _is_content(delimiter, lines):
            widths = [len(row) for row in split(lines, delimiter)[0]]
            widths = widths[len(widths) // 2 :]
            if sum(width > 1 for width in widths) >= 0.6 * len(widths):
                return delimiter
    return " " if lines and _is_spaced(lines) else NO_DELIMITER


def is_aligned(lines: list[str]) -> bool:
    """False if each single space is a delimiter, so that two in a row enclose an empty cell."""
    rows = split(_filled(lines), " ")[0]
    irregular = len(set(map(len, rows))) > 1 or "\t" in "".join(lines)
    return irregular or not all(cell for row in rows[:1] for cell in row) or lines[0][0] == "#"


def gaps_as_tabs(text: Text, lines: list[str]) -> Text:
    """Aligned text with a tab between its cells."""
    filled = _filled(lines)
    words = [_WORD.findall(line) for line in filled]
    pieces = [re.split(_WIDE_GAP, line.strip()) for line in filled]
    # Names and labels may hold single spaces if wider gaps set all the columns apart.
    wide = len(set(map(len, words))) > 1 and len(set(map(len, pieces))) == 1 < len(pieces[0])
    wide &= not any(re.search(r"\d\.\d+ [+-]?\d", line) for line in filled)
    line = pl.col("line").str.strip_chars("\ufeff \t\r")
    comments = [one.strip() for one in lines[: lines.index(filled[0])] if one.strip()]
    if (
        comments
        and len(comments[-1].split()) == len(words[0]) + 1
        and all(map(is_figure, words[0]))
    ):
        line = line.replace(comments[-1], comments[-1].lstrip("# "))  # numpy's header
    cells = line.str.replace_all(_WIDE_GAP if wide else r"\s+", "\t")
    tabbed = io.BytesIO()
    pl.scan_lines(text.source, name="line", glob=False).select(
        pl.when(line.str.starts_with("# ")).then(line).otherwise(cells)
    ).sink_csv(tabbed, include_header=False, quote_style="never")
    return Text(tabbed.getvalue(), text.notes)


def _filled(lines: list[str]) -> list[str]:
    """Without blank lines and comments, unless nothing else is there."""
    filled = [line for line in lines if line.strip()]
    return [line for line in filled if not line.startswith("# ")] or filled


def _lower(lines: list[str]) -> list[str]:
    """Lines that are most likely data."""
    return lines[len(lines) // 2 :][:20]


def _is_content(delimiter: str, lines: list[str]) -> bool:
    """Whether commas are only decimal marks, or tabs only some of the gaps in aligned text."""
    if delimiter == "\t":
        return all(re.search(r"\d {2,}[+-]?\d", line) for line in _lower(lines))
    words = (word for line in lines for word in line.split() if "," in word)
    several = len(re.findall(r"\d,\d+(?:\s|$)", lines[0])) > 1
    named = "," not in lines[0]
    return delimiter == "," and (named or several) and all(map(_DECIMAL_COMMA.fullmatch, words))


def _is_spaced(lines: list[str]) -> bool:
    """Whether spaces separate columns, and not the words of a single one."""
    lower = [line.strip() for line in _lower(lines)]
    rows = [_WORD.findall(line) for line in lower]
    whole = pl.Series(lower)
    times = (read_dates(whole, "dmy"), read_dates(whole, "mdy"), read_durations(whole, "h:mm"))
    if 2 * sum(len(row) > 1 for row in rows) <= len(rows):
        return False
    if any(seconds is not None and 2 * seconds.count() > len(rows) for seconds in times):
        return False
    if all(re.search(_WIDE_GAP, line) or line.startswith('"') for line in lower):
        return True
    fractions = min(sum(bool(_FRACTION.fullmatch(word)) for word in row) for row in rows)
    if fractions < 2 and len(lines[0].split()) == 1:
        return False
    figures = [[is_figure(word) for word in row] for row in rows]
    regular = len(set(map(len, rows))) == 1 and any(map(all, zip(*figures, strict=True)))
    return regular or fractions > 0 or 2 * sum(map(sum, figures)) > sum(map(len, rows))
