"""Dates and times written as text, as Unix seconds. A time with no zone is taken as UTC."""

import re
from typing import Literal

import polars as pl

DateOrder = Literal["dmy", "mdy"]

_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_MONTH = rf"(?:{'|'.join(_MONTHS)})[a-z]*"
_CLOCK = (
    r"(?<hour>\d\d?):(?<minute>\d\d)(?::(?<second>\d\d(?:[.,]\d+)?))?\s*(?<half>[ap]m)?"
    r"\s*(?:z|utc|gmt)?(?:(?<zone>[+-]\d\d):?(?<zone_minute>\d\d)?)?"
)
_YEAR = r"(?<year>\d{4}|\d\d)"
_DAY = r"(?<day>\d\d?)(?:st|nd|rd|th)?"
_UNAMBIGUOUS = [
    r"(?<year>\d{4})[-/.](?<month>\d\d?)[-/.](?<day>\d\d?)",
    rf"{_DAY}[-/. ]*(?<month>{_MONTH})[-/., ]*{_YEAR}",
    rf"(?<month>{_MONTH})[-/. ]*{_DAY}[-/, ]+{_YEAR}",
]
_ORDERED = {
    "dmy": rf"{_DAY}[-/.](?<month>\d\d?)[-/.]{_YEAR}",
    "mdy": rf"(?<month>\d\d?)[-/]{_DAY}[-/]{_YEAR}",
}
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_PROBE = 200


def read_dates(text: pl.Series, order: DateOrder) -> pl.Series:
    """Seconds for each cell, or null. `order` settles dates such as 01/02/2024."""
    lower = text.str.to_lowercase()
    seconds = pl.repeat(None, len(text), dtype=pl.Float64, eager=True)
    for calendar in (*_UNAMBIGUOUS, _ORDERED[order]):
        pattern = rf"^{_WEEKDAY}{calendar}(?:(?:t|,?\s+){_CLOCK})?$"
        if lower.str.contains(pattern).any():
            parts = lower.str.extract_groups(pattern).struct.unnest()
            seconds = seconds.fill_null(parts.select(_midnight() + _clock()).to_series())
        if seconds.null_count() == text.null_count():
            break
    return seconds


def read_timestamps(text: pl.Series) -> pl.Series | None:
    """A quick way for a column that is all ISO 8601 with a time of day, as logs are."""
    if not re.fullmatch(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d[\d.:+Z-]*", text[0] or ""):
        return None
    try:
        moments = text.str.to_datetime(time_unit="us", time_zone="UTC", cache=False)
    except pl.exceptions.PolarsError:
        return None
    return pl.Series(moments.dt.epoch("us").to_numpy() / 1e6)


def read_clock_times(text: pl.Series) -> pl.Series:
    """Seconds since midnight for cells such as 14:30, or null."""
    parts = text.str.to_lowercase().str.extract_groups(f"^{_CLOCK}$").struct.unnest()
    return parts.select(pl.when(pl.col("hour").is_not_null()).then(_clock())).to_series()


def may_hold_dates(text: pl.Series) -> bool:
    probe = text.drop_nulls().head(_PROBE)
    return bool(probe.str.contains(rf"(?i)\d[-/.]\d\d?[-/.]\d|{_MONTH}[-/., ]*\d").any())


def _number(name: str) -> pl.Expr:
    return pl.col(name).str.replace(",", ".").cast(pl.Float64).fill_null(0.0)


def _midnight() -> pl.Expr:
    year = pl.col("year").cast(pl.Int32)
    year = year + pl.when(year < 69).then(2000).when(year < 100).then(1900).otherwise(0)
    numbers = {name: str(number) for number, name in enumerate(_MONTHS, 1)}
    month = pl.col("month").str.head(3).replace(numbers)
    date = pl.format("{}-{}-{}", year, month, "day").str.to_date("%Y-%m-%d", strict=False)
    return date.cast(pl.Float64) * 86400.0


def _clock() -> pl.Expr:
    hour, half = _number("hour"), pl.col("half")
    hour = pl.when(half.is_null()).then(hour).otherwise(hour % 12 + 12 * (half == "pm"))
    west = pl.col("zone").str.starts_with("-").fill_null(False)
    zone = _number("zone") * 60 + _number("zone_minute") * (1 - 2 * west.cast(pl.Int32))
    return (hour * 60 + _number("minute") - zone) * 60 + _number("second")
