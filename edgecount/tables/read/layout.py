"""Find the table in a sheet or a text file: below any title, above any totals."""

import itertools
import re
from collections import Counter
from dataclasses import dataclass

import polars as pl

from edgecount.base.errors import InvalidInput
from edgecount.tables.options import ReadOptions
from edgecount.tables.parse.labels import MISSING
from edgecount.tables.raw import RawColumn
from edgecount.tables.table import position_names

_FIGURE = re.compile(r"[-+\u2212($€£]*[.,]?\d[\d\s.,:/'T-]*([eE][+-]?\d+)?[)%€Z]?")
_SUMMARY = r"(?i)^\s*((grand |sub)?totals?|sum|summe|mean|average|gesamt)\s*:?\s*$"
HEAD_ROWS = 200
_FOOTER_ROWS = 10
_UNSURE_OF_HEADER = (
    "the file holds only labels, and the first row resembles those below, so it may be names or "
    "data; set the option header to true or false"
)


@dataclass(frozen=True)
class TableLayout:
    start: int
    """The first row of data."""
    names: list[str]
    notes: list[str]
    sure_of_header: bool
    """False if the first row is taken for names only because nothing says that it is data."""


def find_layout(rows: list[list[str]], options: ReadOptions) -> TableLayout:
    """From the first rows, as stripped cells."""
    filled = [i for i, row in enumerate(rows) if any(row)]
    if not filled:
        raise InvalidInput("the file holds no rows")
    lower = [rows[i] for i in filled[len(filled) // 2 :]]
    numeric = _numeric_columns(lower)
    top = filled[0] if options.skip_rows is not None else _below_title(rows, filled, lower, numeric)
    header = options.header
    below = [rows[i] for i in filled if i > top]
    if header is None and numeric:
        header = _is_header(rows[top], numeric, below or lower)
    elif header is None:
        header = _heads_labels(rows[top], below)
    if not header:
        # With no header to mark the start, a sparse row like those below is data, not a title.
        top = next(i for i in filled if i == top or _is_data(rows[i], below))
    width = Counter(map(len, lower)).most_common(1)[0][0]
    names = rows[top] if header else position_names(max(width, len(rows[top])))
    if len(names) == width - 1 and any(row[-1] for row in lower if len(row) == width):
        # R writes no header cell above its row names. Otherwise the long rows are at fault.
        firsts = [row[0] for row in below]
        names = ["", *names] if len(set(firsts)) == len(firsts) else names
    above = filled.index(top)
    notes = [f"Skipped {above} line(s) above the table."] if above else []
    sure = options.header is not None or bool(numeric) or not header
    if not sure:
        notes.append(
            "The file holds only labels, and its first row was taken for their names. If it is "
            "data, set the option header to false."
        )
    if not header:
        notes.append("The first row is data, so the columns are named 0, 1 and so on.")
    elif top + 1 < len(rows) and _holds_units(rows[top + 1], numeric):
        notes.append("Skipped a row of units below the header.")
        top += 1
    return TableLayout(top + header, names, notes, sure)


def is_figure(cell: str) -> bool:
    return _FIGURE.fullmatch(cell) is not None


def _is_value(cell: str) -> bool:
    return cell.lower() in MISSING or is_figure(cell)


def _is_data(row: list[str], below: list[list[str]]) -> bool:
    return all(_is_value(cell) or _recurs(row, j, below) for j, cell in enumerate(row))


def _holds_units(row: list[str], numeric: list[int]) -> bool:
    words = [j for j, cell in enumerate(row) if cell.lower() not in MISSING]
    if set(row) == {"", "-"}:
        return True  # a dash for "no unit"
    return bool(words) and all(j in numeric and not re.search(r"\b\d", row[j]) for j in words)


def _numeric_columns(rows: list[list[str]]) -> list[int]:
    votes: Counter[int] = Counter()
    for row in rows[:15]:
        for j, cell in enumerate(row):
            if cell.lower() not in MISSING:
                votes[j] += 1 if is_figure(cell) else -1
    return sorted(j for j, vote in votes.items() if vote > 0)


def _below_title(
    rows: list[list[str]], filled: list[int], lower: list[list[str]], numeric: list[int]
) -> int:
    typical = sorted(sum(map(bool, row)) for row in lower)[len(lower) // 2]
    wide = [i for i in filled if _spans_table(rows[i], typical)] or filled
    # A title can be as wide as a narrow table. Then the header is the last of the rows of text.
    for i, below in itertools.pairwise(wide):
        words = [j for j in numeric if j < len(rows[below]) and not _is_value(rows[below][j])]
        set_apart = below > i + 1 and not any(rows[below - 1])
        prose = typical == 1 and " " in rows[i][0]
        narrow = typical == 2 or sum(map(bool, rows[i])) < sum(map(bool, rows[below]))
        if not (numeric and len(words) == len(numeric) and (set_apart or prose or narrow)):
            return i
    return wide[-1]


def _spans_table(row: list[str], typical: int) -> bool:
    count = sum(map(bool, row))
    if row[0].startswith("#") and count < typical:
        return False
    short_by_one = not row[0] or 1 < count == len(row)
    return count >= typical - short_by_one or count > max(2, typical / 2)


def _heads_labels(row: list[str], below: list[list[str]]) -> bool:
    """With no numbers to go by: names do not occur in their own columns, and labels do."""
    others = [other for other in below if other != row]
    recurs = [_recurs(row, j, others) for j, cell in enumerate(row) if cell.lower() not in MISSING]
    if any(recurs) and not all(recurs):
        raise InvalidInput(_UNSURE_OF_HEADER)
    # The runs of digits in each cell that is built like one below it: a date, or a code such as A1.
    runs = [
        _shape(cell).count("0") * any(_shape(one[j]) == _shape(cell) for one in others if one[j:])
        for j, cell in enumerate(row)
    ]
    if set(runs) == {1} and not any(recurs):
        raise InvalidInput(_UNSURE_OF_HEADER)
    return not any(recurs) and max(runs) < 2


def _recurs(row: list[str], j: int, below: list[list[str]]) -> bool:
    """Whether a cell occurs again in its column, other than in a repeat of the whole row."""
    return any(other[j : j + 1] == [row[j]] and other != row for other in below)


def _shape(cell: str) -> str:
    """What 4 Jan 2021 and 12 March 2020 have in common."""
    return re.sub(r"\d+", "0", re.sub(r"[^\W\d]+", "a", cell))


def _is_header(row: list[str], numeric: list[int], below: list[list[str]]) -> bool:
    cells = {j: row[j] for j in numeric if j < len(row) and row[j]}
    if not cells:  # a header that leaves these columns unnamed, or data that lacks them
        return not any(_recurs(row, j, below) for j, cell in enumerate(row) if cell)
    if not all(_is_value(cell) or _recurs(row, j, below) for j, cell in cells.items()):
        return True
    if not all(cell.isdecimal() and len(cell) < 5 for cell in cells.values()):
        return False
    # Whole numbers that count up: the names that pandas gives to columns, or years.
    numbers = [int(cell) for cell in cells.values()]
    steps = {later - earlier for earlier, later in itertools.pairwise(numbers)}
    years = len(numbers) > 2 and min(steps) > 0 and 1800 <= numbers[0] < numbers[-1] <= 2100
    if not (steps <= {1} or years):
        return False
    body = [other[j] for other in below for j in cells if j < len(other) and other[j]]
    fractional = sum(not cell.lstrip("-").isdecimal() for cell in body) > 0.8 * len(body)
    return (fractional and (len(numbers) > 1 or numbers == [0])) or (
        numbers[0] == 0 and (len(numbers) > 3 or not row[0])
    )


def trim(columns: list[RawColumn], layout: TableLayout) -> tuple[list[RawColumn], list[str]]:
    """Drop blank rows, repeats of the header, and totals or remarks below the table."""
    frame = pl.DataFrame({str(j): column.cells for j, column in enumerate(columns)})
    blank = pl.repeat(True, len(frame), eager=True)
    for series in sorted(frame, key=lambda one: (one.dtype == pl.String, one.null_count())):
        if blank.any():
            blank &= _is_blank(series)
    repeat = _repeats_header(frame, layout)
    if repeat.any() and not layout.sure_of_header:
        raise InvalidInput(_UNSURE_OF_HEADER)
    footer = pl.int_range(len(frame), eager=True) >= _end_of_table(frame, blank)
    counts = {
        "blank row(s)": (blank & ~footer).sum(),
        "repeated header row(s)": repeat.sum(),
        "row(s) of totals or remarks below the table": (footer & ~blank).sum(),
    }
    notes = [f"Skipped {count} {what}." for what, count in counts.items() if count]
    keep = ~(blank | repeat | footer)
    return columns if keep.all() else [column.filter(keep) for column in columns], notes


def _is_blank(series: pl.Series) -> pl.Series:
    if series.dtype == pl.String:
        return series.is_null() | series.str.contains(r"^\s+$")
    return series.is_null()


def _repeats_header(frame: pl.DataFrame, layout: TableLayout) -> pl.Series:
    named = layout.names != position_names(frame.width)
    same = pl.repeat(named and set(frame.dtypes) == {pl.String}, len(frame), eager=True)
    for series, name in zip(frame, layout.names, strict=True):
        if same.any():
            same &= series.str.strip_chars().fill_null("") == name
    return same


def _end_of_table(frame: pl.DataFrame, blank: pl.Series) -> int:
    filled = (~blank).arg_true().tail(_FOOTER_ROWS + 1).to_list()
    while len(filled) > 1 and _is_footer(frame, filled[-1], set_apart=filled[-1] > filled[-2] + 1):
        filled.pop()
    return int(filled[-1]) + 1 if filled else 0


def _is_footer(frame: pl.DataFrame, i: int, *, set_apart: bool) -> bool:
    cells = {j: str(cell).strip() for j, cell in enumerate(frame.row(i)) if cell not in (None, "")}
    j, first = next(iter(cells.items()), (0, ""))
    if _is_value(first) or frame.dtypes[j] != pl.String:
        return False
    above = frame.to_series(j).head(i).drop_nulls()
    footer = re.match(_SUMMARY, first) is not None
    if len(cells) == 1 and not footer:
        prose = re.search(r"[^\W\d]{2}\W* |^#|^```", first) is not None
        if _numeric_columns([[cell] for cell in above.tail(15)]):
            footer = prose or set_apart or frame.width > 2
        else:
            footer = frame.width > 1 and (set_apart or (prose and j == 0))
    return footer and not (above.str.strip_chars() == first).any()
