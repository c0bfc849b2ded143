"""Work out what a column of text holds. Numbers are never taken for categories in silence."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from edgecount.base.arrays import Floats
from edgecount.tables.parse.dates import may_hold_dates, read_dates, read_timestamps
from edgecount.tables.parse.dialect import Dialect
from edgecount.tables.parse.durations import clock_of, read_durations
from edgecount.tables.parse.labels import (
    MISSING,
    as_categories,
    blanked,
    may_mean_namibia,
    missing_labels,
    spelled_as,
    tidied,
)
from edgecount.tables.parse.numerals import read_numbers
from edgecount.tables.raw import RawColumn
from edgecount.tables.table import Column, quoted

_BOOLEANS = (("false", "true"), ("no", "yes"))
_NUMERAL = r"(?i)^\W*(\d[\d\W]*(e[+-]?\d+)?|inf(inity)?|∞)$"
_MEASURE = r"^[<>~≤≥]?\s*[+-]?[\d.,]*\d\s*[\p{L}°/²³]{0,6}$"
_PROBE = 1000
_LONG_CELL = 100
_MANY = 12
"""With more distinct values than this, cells such as "5 kg" are measurements, not labels."""


@dataclass(frozen=True)
class Parsed:
    column: Column
    values: Floats
    note: str | None = None


def parse_text(raw: RawColumn, dialect: Dialect) -> Parsed:
    if raw.categorical:
        return _Text(raw.name, raw.cells, dialect).categories(raw.problem, declared=True)
    if raw.numbers is not None:
        written = _Text(raw.name, raw.cells.set(raw.numbers.is_not_null(), None), dialect)
        parsed = written.numbers() if written.text.count() else written.empty()
        if parsed and not parsed.column.problem:
            values = np.where(raw.numbers.is_null(), parsed.values, raw.numbers.to_numpy())
            return Parsed(Column(raw.name), values)
    elif not dialect.missing and (seconds := read_timestamps(raw.cells)) is not None:
        return Parsed(Column(raw.name, "date"), seconds.to_numpy())
    if len(raw.cells) > 10 * _PROBE and not _repeats(raw.cells):
        # If rows from all over the column are plainly labels, such as UUIDs, then it is labels.
        probe = _Text(raw.name, raw.cells.gather_every(len(raw.cells) // _PROBE), dialect).parse()
        if len(probe.column.labels) > _MANY and not (probe.note or probe.column.problem):
            return _Text(raw.name, raw.cells, dialect).categories()
    return _Text(raw.name, raw.cells, dialect).parse()


class _Text:
    """One column. Where cells repeat, each distinct one is parsed once."""

    def __init__(self, name: str, cells: pl.Series, dialect: Dialect) -> None:
        self.name, self.dialect, self.codes = name, dialect, None
        if _repeats(cells):
            cells, self.codes = _coded(cells)
        cells = tidied(cells)
        self.written = (
            blanked(cells, spelled_as(cells, dialect.missing)) if dialect.missing else cells
        )
        self.absent = spelled_as(self.written, MISSING)
        self.text = blanked(self.written, self.absent)

    def parse(self) -> Parsed:
        if not self.text.str.contains(r"\d").any():
            return self._booleans() or self.categories()
        return self.numbers() or self._dates() or self._durations() or self._labels_with_digits()

    def empty(self) -> Parsed:
        return Parsed(
            Column(self.name, "empty"), self._by_row(self.text.cast(pl.Float64)).to_numpy()
        )

    def categories(self, cause: str | None = None, *, declared: bool = False) -> Parsed:
        missing = missing_labels(self.written, self.absent, declared)
        labels, codes = as_categories(blanked(self.written, missing))
        problem = cause and f"column {quoted(self.name)}: {cause}"
        note = problem and f"A test cannot use {problem}."
        if not problem and self.absent.sum() > missing.sum():
            words = self.written.filter(self.absent & ~missing).unique()
            note = f"Column {quoted(self.name)}: {quoted(*words.sort())} is a label, not missing."
        elif not (problem or declared) and missing.any() and may_mean_namibia(self.written):
            remedy = self.dialect.remedy("list it in the option text", "make it categorical")
            note = f"Column {quoted(self.name)}: NA is read as missing. If it is a code, {remedy}."
        column = Column(self.name, "category", labels, problem=problem)
        return Parsed(column, self._by_row(pl.Series(codes)).to_numpy(), note)

    def numbers(self) -> Parsed | None:
        text, dialect, given = self.text, self.dialect, self.dialect.options.decimal
        if (given or dialect.mark) != "," and not dialect.points_may_group:
            plain = text.cast(pl.Float64, strict=False)
            if plain.null_count() == text.null_count():
                return self._mostly("number", plain)
        if self._share(text.str.contains(_NUMERAL)) < 0.5:
            return None
        if given:
            return self._mostly("number", read_numbers(text, given))
        point, comma = read_numbers(text, "."), read_numbers(text, ",")
        unsure = dialect.points_may_group or text.str.contains(",", literal=True).any()
        if dialect.mark or not unsure:
            readings = (comma, point) if dialect.mark == "," else (point, comma)
            return self._mostly("number", min(readings, key=pl.Series.null_count))
        remedy = dialect.remedy("set the option decimal to '.' or ','", "give numbers, not text")
        doubt = f"the mark before three digits may be decimal or separate thousands; {remedy}"
        return self._either("number", point, comma, doubt)

    def _booleans(self) -> Parsed | None:
        first = str(self.text.drop_nulls().first()).lower()
        for no, yes in _BOOLEANS:
            if first in (no, yes) and spelled_as(self.text, [no, yes]).sum() == self.text.count():
                values = self._by_row((self.text.str.to_lowercase() == yes).cast(pl.Float64))
                return Parsed(Column(self.name, "boolean", (no, yes)), values.to_numpy())
        return None

    def _dates(self) -> Parsed | None:
        if not may_hold_dates(self.text):
            return None
        order = self.dialect.options.date_order
        first = read_dates(self.text, order or "dmy")
        if order or not self.text.str.contains(r"(^| )\d\d?[-/]\d").any():
            return self._mostly("date", first)
        remedy = self.dialect.remedy(
            "set the option date_order to 'dmy' or 'mdy'", "write dates as 2024-01-31"
        )
        doubt = f"the date can be read day first or month first; {remedy}"
        return self._either("date", first, read_dates(self.text, "mdy"), doubt)

    def _durations(self) -> Parsed | None:
        clock = self.dialect.options.clock or clock_of(self.text)
        first = read_durations(self.text, clock or "h:mm")
        if first is None:
            return None
        second = None if clock else read_durations(self.text, "m:ss")
        remedy = self.dialect.remedy(
            "set the option clock to 'h:mm' or 'm:ss'", "write times as 0:25:10"
        )
        doubt = f"the time may be hours and minutes, or minutes and seconds; {remedy}"
        return self._either("time", first, first if second is None else second, doubt)

    def _labels_with_digits(self) -> Parsed:
        distinct = self.text.drop_nulls().unique()
        if len(distinct) > _MANY and distinct.str.contains(_MEASURE).sum() > len(distinct) / 2:
            if distinct.str.extract(r"(\D*)$").str.strip_chars().n_unique() == 1:
                amounts = self._by_row(self.text.str.replace(r"\s*\D*$", ""))
                if bare := _Text(self.name, amounts, self.dialect).numbers():
                    dropped = f"Column {quoted(self.name)}: the unit after each number was dropped."
                    return replace(bare, note=bare.note or dropped)
            return self.categories(
                "its numbers come with units or signs such as '<'; write plain numbers"
            )
        if distinct.cast(pl.Float64, strict=False).is_finite().any():
            note = f"Column {quoted(self.name)} is mostly text: its numbers were read as labels."
            return replace(self.categories(), note=note)
        return self.categories()

    def _either(self, what: str, one: pl.Series, other: pl.Series, doubt: str) -> Parsed | None:
        """The reading that fits more cells, or a problem if both fit and they disagree."""
        differ = one != other
        if one.count() == other.count() and differ.any() and self._share(one.is_not_null()) >= 0.5:
            return self.categories(f"in {self._first_row(differ)}, {doubt}")
        return self._mostly(what, min(one, other, key=pl.Series.null_count))

    def _mostly(self, what: str, values: pl.Series) -> Parsed | None:
        """The values if every cell has one, a problem if most have, and otherwise None."""
        if values.count() == self.text.count():
            column = Column(self.name, "date" if what == "date" else "number")
            return Parsed(column, self._by_row(values).to_numpy())
        if self._share(values.is_not_null()) < 0.5:
            return None
        if what == "number" and self._is_a_scale(values):
            note = (
                f"Column {quoted(self.name)} has few values, and not all are numbers: it is labels."
            )
            return replace(self.categories(), note=note)
        row = self._first_row(values.is_null() & self.text.is_not_null())
        remedy = self.dialect.remedy("list its spelling in the option missing", "make it null")
        return self.categories(
            f"it holds {what}s, but {row} is not a {what}; correct that cell, or {remedy}"
        )

    def _is_a_scale(self, values: pl.Series) -> bool:
        """Such as 0, 1, 2, 3+. Labels lose little there, and a word that recurs is no slip."""
        numbers = self.text.filter(values.is_not_null())
        words = self._by_row(self.text.set(values.is_not_null(), None)).drop_nulls()
        few = numbers.n_unique() <= _MANY and words.n_unique() <= _MANY
        return bool(few and numbers.str.contains(r"^\d+$").all() and words.is_duplicated().all())

    def _by_row(self, values: pl.Series) -> pl.Series:
        return values if self.codes is None else values.gather(self.codes)

    def _share(self, flags: pl.Series) -> float:
        if not flags.any():
            return 0.0
        return float(self._by_row(flags).sum()) / float(self._by_row(self.text.is_not_null()).sum())

    def _first_row(self, flags: pl.Series) -> str:
        return f"row {self._by_row(flags).arg_true()[0]} (counting from 0)"


def _repeats(cells: pl.Series) -> bool:
    """Long cells count too, since copying one that is shared by many rows would fill the memory."""
    if cells.dtype != pl.String or cells.head(10 * _PROBE).n_unique() < 5 * _PROBE:
        return True
    return bool((cells.str.len_bytes() > _LONG_CELL).any())


def _coded(cells: pl.Series) -> tuple[pl.Series, pl.Series]:
    """The distinct cells as they first occur, and each row's place among them."""
    for seen in (cells.head(10 * _PROBE), cells):  # the first rows usually hold them all
        distinct = seen.drop_nulls().unique(maintain_order=True).cast(pl.String)
        codes = cells.cast(pl.Enum(distinct), strict=False).to_physical()
        if codes.null_count() == cells.null_count():
            break
    return distinct, codes
