"""Work out what a column of text holds. Numbers are never taken for categories in silence."""

import re
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from edgecount.base.arrays import Floats
from edgecount.tables.options import ReadOptions
from edgecount.tables.parse.dates import (
    may_hold_dates,
    read_clock_times,
    read_dates,
    read_timestamps,
)
from edgecount.tables.parse.numerals import Mark, read_numbers
from edgecount.tables.table import Column, ColumnType, quoted

MISSING = frozenset(
    [
        *["", "na", "n/a", "n.a.", "nan", "-nan", "nat", "<na>", "null", "(null)", "none", "nil"],
        *["missing", "(blank)", "\\n", ".", "..", "?", "-", "--", "---", "\u2013", "\u2014"],
        *["#n/a", "#na", "#null!", "#div/0!", "#value!", "#num!", "#ref!", "#name?"],
    ]
)
_BOOLEANS = ({"false", "true"}, {"no", "yes"})
_MEASURE = r"^[<>~≤≥]?\s*[+-]?[\d.,]*\d\s*[\p{L}°/²³]{0,6}$"
_CODE = re.compile(r"\d|^(?:([a-z])\1)+$", re.IGNORECASE)
_LONG = 10_000
_MANY = 12
"""With more distinct values than this, cells such as "5 kg" are measurements, not labels."""


@dataclass(frozen=True)
class Dialect:
    """How one source writes its cells."""

    options: ReadOptions = ReadOptions()  # noqa: RUF009
    mark: Mark | None = None
    """The decimal mark that the rest of the source uses, if it shows one."""
    points_may_group: bool = False
    """True where 1.234 could well mean 1234, as in a file with semicolons."""


@dataclass(frozen=True)
class Parsed:
    column: Column
    values: Floats
    note: str | None = None


def parse_text(name: str, cells: pl.Series, dialect: Dialect, *, as_text: bool = False) -> Parsed:
    if len(cells) > _LONG and cells.head(_LONG).n_unique() < _LONG / 2:
        # Parse each distinct cell once. What is in doubt depends on counts and row numbers.
        distinct = cells.drop_nulls().unique()
        parsed = _parse_cells(name, distinct, dialect, as_text)
        if not (parsed.note or parsed.column.problem):
            codes = (
                cells.cast(pl.Enum(distinct)).to_physical().cast(pl.Int64).fill_null(len(distinct))
            )
            return replace(parsed, values=np.append(parsed.values, np.nan).take(codes.to_numpy()))
    return _parse_cells(name, cells, dialect, as_text)


def _parse_cells(name: str, cells: pl.Series, dialect: Dialect, as_text: bool) -> Parsed:
    if len(cells) and not as_text and (seconds := read_timestamps(cells)) is not None:
        return Parsed(Column(name, "date"), seconds.to_numpy())
    text = _tidied(cells, dialect.options)
    present = len(text) - text.null_count()
    if present == 0:
        return Parsed(Column(name, "empty"), np.full(len(text), np.nan))
    if as_text:
        return _categories(name, text)
    if len(text) > _LONG:
        # If rows from all over the column are plainly labels, such as UUIDs, then it is labels.
        probe = _parse_cells(name, text.gather_every(10 * len(text) // _LONG), dialect, False)
        if probe.column.type == "category" and not (probe.note or probe.column.problem):
            return _categories(name, text)
    if not text.str.contains(r"\d").any():
        return _booleans(name, text) or _categories(name, text)
    parsed = _numbers(name, text, dialect) or _dates(name, text, dialect.options)
    return parsed or _labels_with_digits(name, text, dialect)


def _tidied(cells: pl.Series, options: ReadOptions) -> pl.Series:
    text = cells.str.strip_chars()
    spellings = MISSING.union(word.strip().lower() for word in options.missing or ())
    if (text.str.len_bytes() > max(len(word.encode()) for word in spellings)).all():
        return text
    absent = text.str.to_lowercase().is_in(list(spellings))
    return pl.select(pl.when(~absent).then(text)).to_series()


def _categories(name: str, text: pl.Series) -> Parsed:
    if len(text) > 10 * _LONG and not text.has_nulls() and text.hash().n_unique() == len(text):
        keys = Column(name, "category", tuple(text.to_list()))  # not worth sorting
        return Parsed(keys, np.arange(len(text), dtype=np.float64))
    text = _one_spelling(text)
    order = text.arg_sort(nulls_last=True).head(len(text) - text.null_count())
    ordered = text.gather(order)
    first = ordered.ne_missing(ordered.shift())
    codes = np.full(len(text), np.nan)
    codes[order.to_numpy()] = first.cum_sum().to_numpy() - 1
    return Parsed(Column(name, "category", tuple(ordered.filter(first).to_list())), codes)


def _one_spelling(text: pl.Series) -> pl.Series:
    """NORTH becomes North, if both occur. Codes such as Aa and AA stay apart."""
    found = text.filter(text.str.contains(r"^[\p{L} -]{4,}$|[^\x00-\x7f]")).unique().sort()
    composed = found.str.normalize("NFC").to_list()
    keys = [label if _CODE.search(label) else label.lower() for label in composed]
    spelling = dict(zip(keys, composed, strict=True))
    usual = [spelling[key] for key in keys]
    return text if usual == found.to_list() else text.replace(found, usual)


def _booleans(name: str, text: pl.Series) -> Parsed | None:
    lower = text.str.to_lowercase()
    for words in _BOOLEANS:
        if lower.is_in(list(words)).all():
            no, yes = sorted(words)
            values = (lower == yes).cast(pl.Float64).to_numpy()
            return Parsed(Column(name, "boolean", (no, yes)), values)
    return None


def _numbers(name: str, text: pl.Series, dialect: Dialect) -> Parsed | None:
    given = dialect.options.decimal
    if (given or dialect.mark) != "," and not dialect.points_may_group:
        plain = text.cast(pl.Float64, strict=False)
        if plain.null_count() == text.null_count():
            return Parsed(Column(name), plain.to_numpy())
    if _share(text, text.str.contains(r"^\W*\d[\d\W]*([eE][+-]?\d+)?$").replace(False, None)) < 0.5:
        return None
    if given:
        return _mostly(name, "number", text, read_numbers(text, given))
    point, comma = read_numbers(text, "."), read_numbers(text, ",")
    if point.null_count() != comma.null_count():
        return _mostly(name, "number", text, min(point, comma, key=pl.Series.null_count))
    unsure = dialect.points_may_group or text.str.contains(",", literal=True).any()
    if dialect.mark is None and unsure and _share(text, point) >= 0.5 and (point != comma).any():
        return _troubled(
            name,
            text,
            f"in row {(point != comma).arg_max()} (counting from 0), the mark before the last "
            "three digits may be decimal or separate thousands; set the option decimal to "
            "'.' or ','",
        )
    return _mostly(name, "number", text, comma if dialect.mark == "," else point)


def _dates(name: str, text: pl.Series, options: ReadOptions) -> Parsed | None:
    if not may_hold_dates(text):
        clock = text.str.contains(":", literal=True).any()
        return _mostly(name, "number", text, read_clock_times(text)) if clock else None
    first = read_dates(text, options.date_order or "dmy")
    if options.date_order or not text.str.contains(r"^(\w+,? )?\d\d?[-/]\d").any():
        return _mostly(name, "date", text, first)
    second = read_dates(text, "mdy")
    if first.null_count() == second.null_count() and (first != second).any():
        return _troubled(
            name,
            text,
            f"the date in row {(first != second).arg_max()} (counting from 0) can be read day "
            "first or month first; set the option date_order to 'dmy' or 'mdy'",
        )
    return _mostly(name, "date", text, min(first, second, key=pl.Series.null_count))


def _labels_with_digits(name: str, text: pl.Series, dialect: Dialect) -> Parsed:
    parsed = _categories(name, text)
    labels = pl.Series(parsed.column.labels)
    measures = labels.str.contains(_MEASURE)
    if len(labels) > _MANY and measures.sum() > len(labels) / 2:
        units = labels.str.extract(r"(\D*)$").str.strip_chars().unique()
        if len(units) == 1 and (bare := _numbers(name, text.str.replace(r"\s*\D*$", ""), dialect)):
            return replace(
                bare, note=f"Column {quoted(name)}: the unit after each number was dropped."
            )
        return _troubled(
            name, text, "its numbers come with units or signs such as '<'; write plain numbers"
        )
    if labels.cast(pl.Float64, strict=False).is_not_null().any():
        note = f"Column {quoted(name)} holds some numbers but mostly text: read as categories."
        return replace(parsed, note=note)
    return parsed


def _share(text: pl.Series, values: pl.Series) -> float:
    return (len(values) - values.null_count()) / (len(text) - text.null_count())


def _mostly(name: str, type_: ColumnType, text: pl.Series, values: pl.Series) -> Parsed | None:
    """The values if every cell has one, a problem if most have, and otherwise None."""
    share = _share(text, values)
    if share == 1:
        return Parsed(Column(name, type_), values.to_numpy())
    if share < 0.5:
        return None
    row = (values.is_null() & text.is_not_null()).arg_max()
    return _troubled(
        name,
        text,
        f"it holds {type_}s, but row {row} (counting from 0) is not a {type_}; correct that "
        "cell, or list its spelling in the option missing",
    )


def _troubled(name: str, text: pl.Series, cause: str) -> Parsed:
    parsed = _categories(name, text)
    column = replace(parsed.column, problem=f"column {quoted(name)}: {cause}")
    return replace(parsed, column=column)
