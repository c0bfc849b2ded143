"""Dates written as text, as Unix seconds. A time with no zone is taken as UTC."""

import re
from typing import Literal

import polars as pl

DateOrder = Literal["dmy", "mdy"]

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_WEEKDAY = r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*[.,]? "
_CLOCK = (
    r"(?:t|,? |^)(\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)? ?(?:[ap]m)?) ?(?:z|utc|gmt)?"
    r"([+-]\d\d(?::?\d\d)?\b)?"
)
# The parser takes "24" for a year of four digits, so each format states the shape that it is for.
_CALENDARS = {
    r"\d{4}[-/.]\d\d?[-/.]\d\d?": "%Y %m %d",
    r"\d{4}[-/]\d\d": "%Y %m",
    r"\d\d?/\d{4}": "%m %Y",
    rf"\d{{4}}\W*{_MONTH}\W*\d\d?": "%Y %B %d",
    rf"\d\d?\W*{_MONTH}\W*\d{{4}}": "%d %B %Y",
    rf"\d\d?\W*{_MONTH}\W*\d\d": "%d %B %y",
    rf"{_MONTH}\W*\d\d?\W+\d{{4}}": "%B %d %Y",
    rf"{_MONTH}\W*\d\d?\W+\d\d": "%B %d %y",
    rf"{_MONTH}\W+\d{{4}}": "%B %Y",
}
_ORDERED = {
    "dmy": {r"\d\d?[-/.]\d\d?[-/.]\d{4}": "%d %m %Y", r"\d\d?[-/.]\d\d?[-/.]\d\d": "%d %m %y"},
    "mdy": {r"\d\d?[-/]\d\d?[-/]\d{4}": "%m %d %Y", r"\d\d?[-/]\d\d?[-/]\d\d": "%m %d %y"},
}
_CLOCKS = ("%H:%M:%S%.f", "%H:%M", "%I:%M:%S%.f %p", "%I:%M %p")
_PROBE = 200


def may_hold_dates(text: pl.Series) -> bool:
    probe = text.drop_nulls().head(_PROBE)
    if probe.str.contains(r"^\d{4}[-/]\d\d$").all():  # 2010-11 and 2011-12 are seasons
        following = (probe.str.head(4).cast(pl.Int32, strict=False) + 1) % 100
        return not (following == probe.str.tail(2).cast(pl.Int32, strict=False)).all()
    return bool(probe.str.contains(rf"(?i)\d[-/.]\d\d?[-/.]\d|\d/\d{{4}}|{_MONTH}\W*\d").any())


def read_dates(text: pl.Series, order: DateOrder) -> pl.Series:
    """Seconds for each cell, or null. `order` settles dates such as 01/02/2024."""
    lower = text.str.to_lowercase().str.replace(_WEEKDAY, "")
    days = lower.str.replace(_CLOCK, " ").str.replace(r"(\d)(?:st|nd|rd|th)\b", "$1")
    moments = _per_value(days.str.strip_chars(), order)
    if lower.str.contains(":", literal=True).any():
        clock, zone = lower.str.extract_groups(_CLOCK).struct.unnest()
        moments += read_clock_times(clock.fill_null("0:00"), zone)
    return moments


def read_clock_times(clock: pl.Series, zone: pl.Series | None = None) -> pl.Series:
    """Seconds since midnight for cells such as 2:30 pm, or null."""
    offset = "+00" if zone is None else zone.fill_null("+00")
    full = "1970-01-01 " + clock.str.strip_chars().str.replace(",", ".", literal=True) + offset
    seconds = pl.repeat(None, len(clock), dtype=pl.Float64, eager=True)
    for form in _CLOCKS:
        if seconds.null_count() > clock.null_count():
            seconds = seconds.fill_null(_seconds(full, f"%Y-%m-%d {form}%#z"))
    return seconds


def read_timestamps(text: pl.Series) -> pl.Series | None:
    """A quick way for a column that is all ISO 8601 with a time of day, as logs are."""
    first = text.drop_nulls().first()
    if not re.fullmatch(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d[\d.:+Z-]*", str(first)):
        return None
    try:
        seconds = _seconds(text, None)
    except pl.exceptions.PolarsError:
        return None
    return seconds if seconds.null_count() == text.null_count() else None


def _per_value(days: pl.Series, order: DateOrder) -> pl.Series:
    """Midnight of each day. Many rows share a day, so each is parsed once."""
    distinct = days.unique()
    words = distinct.str.replace_all(r"\W+", " ").str.replace(r"sept\b", "sep")
    seconds = pl.repeat(None, len(distinct), dtype=pl.Float64, eager=True)
    for shape, form in (_CALENDARS | _ORDERED[order]).items():
        if seconds.count() == distinct.count():
            break
        fits = distinct.str.contains(f"^{shape}$").fill_null(False)
        if fits.any():
            cells = words.set(~fits, None) + ("" if "%d" in form else " 1")
            seconds = seconds.fill_null(_seconds(cells, form if "%d" in form else f"{form} %d"))
    return days.replace_strict(distinct, seconds, return_dtype=pl.Float64)


def _seconds(text: pl.Series, form: str | None) -> pl.Series:
    moments = text.str.to_datetime(form, time_unit="us", time_zone="UTC", strict=False, cache=False)
    return pl.Series(moments.dt.epoch("us").to_numpy() / 1e6, nan_to_null=True)
