"""Lengths of time and times of day written as text, as seconds."""

from typing import Literal

import polars as pl

from edgecount.tables.parse.dates import read_clock_times

Clock = Literal["h:mm", "m:ss"]

_AMOUNT = r"\d+(?:[.,]\d+)?"
# 1:02:10, and what pandas and Python write: "0 days 00:12:07", "-1 day, 23:00:00".
_COLONS = (
    r"^(?:(?<days>-?\d+) days?,? ?)?(?:(?<sign>[+-])?(?<first>\d+):(?<second>[0-5]\d(?:[.,]\d+)?)"
    r"(?::(?<third>[0-5]\d(?:[.,]\d+)?))?)?$"
)
# ISO 8601's P1DT2H3M, and 1h 2m 3s.
_UNITS = (
    rf"^(?<sign>-)?p?(?:(?<d>{_AMOUNT}) ?d(?:ays?)?,? ?)?t?(?:(?<h>{_AMOUNT}) ?h(?:ours?|rs?)? ?)?"
    rf"(?:(?<m>{_AMOUNT}) ?m(?:in(?:ute)?s?)? ?)?(?:(?<s>{_AMOUNT}) ?s(?:ec(?:ond)?s?)?)?$"
)
_SURELY_UNITS = r"^-?p(\d+d)?t\d|^-?\d+ ?[dhm][a-z]*,? ?\d+ ?[hms]"
_ONE_COLON = r"^[+-]?\d+:[0-5]\d$"


def read_durations(text: pl.Series, clock: Clock) -> pl.Series | None:
    """Seconds for each cell, or null. None if the column shows no sign of holding times."""
    lower = text.str.to_lowercase()
    if lower.str.contains(r"\d:\d\d ?([ap]m|z)$").any():
        return read_clock_times(lower.str.strip_suffix("z"))
    sign = pl.when(pl.col("sign") == "-").then(-1).otherwise(1)
    readings = []
    if lower.str.contains(r"\d:\d\d").any():
        in_minutes = pl.col("second").str.contains("[.,]") | (clock == "m:ss")
        pair = _amount("first") * 60 + _amount("second")
        time = pl.when(pl.col("third").is_null() & in_minutes).then(pair)
        seconds = _amount("days") * 86400 + sign * time.otherwise(pair * 60 + _amount("third"))
        readings.append(_where_matched(lower, _COLONS, seconds))
    if lower.str.contains(_SURELY_UNITS).any():
        minutes = (_amount("d") * 24 + _amount("h")) * 60 + _amount("m")
        readings.append(_where_matched(lower, _UNITS, sign * (minutes * 60 + _amount("s"))))
    return pl.select(pl.coalesce(readings)).to_series() if readings else None


def _where_matched(text: pl.Series, pattern: str, seconds: pl.Expr) -> pl.Series:
    parts = text.str.extract_groups(pattern).struct.unnest()
    found = pl.any_horizontal(pl.exclude("sign").is_not_null())
    return parts.select(pl.when(found).then(seconds)).to_series()


def clock_of(text: pl.Series) -> Clock | None:
    """What the cells with one colon mean, or None if the column leaves that open."""
    short = text.filter(text.str.contains(_ONE_COLON))
    leading = short.str.extract(r"(\d+):").cast(pl.Float64)
    past_midnight = ((leading > 23) & (short != "24:00")).any()
    if len(short) and text.str.contains(r"^\d+:\d\d:\d\d").any():
        # Race times leave out the hour only when it is 0. Times of day stay under 24.
        drops_hour = (leading < 60).all() and not text.str.contains(r"^0+:\d\d:").any()
        return "m:ss" if past_midnight and drops_hour else None
    if text.str.contains(r"^\d+:\d\d[.,]\d").any():
        return "m:ss"
    return None if past_midnight else "h:mm"


def _amount(name: str) -> pl.Expr:
    return pl.col(name).str.replace(",", ".").cast(pl.Float64, strict=False).fill_null(0.0)
