"""Numbers as people write them: 1.234,5 or 1,234.5, 12 %, $5, (3.2), a typographic minus."""

from collections.abc import Iterable
from typing import Literal

import polars as pl

Mark = Literal[".", ","]

_CURRENCY = "[$€£¥₹]"
_GAP = "[ \u00a0\u202f\u2009'\u2019]"
_INFINITY = r"(?i)^[+-]?inf(inity)?$"
_LOOKALIKES = {chr(ord(plain) + 0xFEE0): plain for plain in "0123456789.,+-%"}  # full-width
_LOOKALIKES |= {"\u2212": "-", "\u2013": "-", "∞": "inf"}


def _pattern(mark: Mark) -> str:
    point, other = (r"\.", ",") if mark == "." else (",", r"\.")
    grouped = rf"[1-9]\d{{0,2}}(?:{other}\d\d)*(?:(?:{other}|{_GAP})\d{{3}})+"
    return rf"^[+-]?(?:(?:{grouped}|\d+)(?:{point}\d*)?|{point}\d+)(?:[eE][+-]?\d+)?$"


def read_numbers(text: pl.Series, mark: Mark) -> pl.Series:
    """The value of each cell under this decimal mark, or null."""
    bare = (
        text.str.replace_many(_LOOKALIKES)
        .str.replace(r"^\((.*)\)$", "-$1")
        .str.replace(rf"^'|{_CURRENCY}\s*|\s*{_CURRENCY}$", "")
        .str.replace(r"^([\d.,]+)-$", "-$1")
    )
    percent = bare.str.ends_with("%")
    bare = bare.str.replace(r"\s*%$", "")
    digits = bare.str.replace_all(_GAP + ("|," if mark == "." else r"|\."), "")
    digits = digits.str.replace(",", ".", literal=True)
    # Shifting the exponent, unlike dividing by 100, gives the same float as the plain spelling.
    shifted = pl.when(percent).then(digits + "e-2").otherwise(digits)
    valid = bare.str.contains(f"{_pattern(mark)}|{_INFINITY}")
    return pl.select(pl.when(valid).then(shifted.cast(pl.Float64, strict=False))).to_series()


def decimal_mark(cells: Iterable[str]) -> Mark | None:
    """The mark under which alone some cell is a number, unless the other has such a cell too."""
    text = pl.Series(list(cells), dtype=pl.String).str.strip_chars()
    with_comma = text.str.contains(",", literal=True)
    if not with_comma.any() and text.str.contains(r"^[+-]?((0|\d{4,})\.\d+|\d*\.\d\d?)$").any():
        return "."
    point, comma = read_numbers(text, ".").is_null(), read_numbers(text, ",").is_null()
    only_point, only_comma = (comma & ~point).any(), (point & ~comma).any()
    return None if only_point == only_comma else "." if only_point else ","
