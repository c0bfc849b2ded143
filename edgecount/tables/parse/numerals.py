"""Numbers as people write them: 1.234,5 or 1,234.5, 12 %, $5, (3.2), a typographic minus."""

from collections.abc import Iterable
from typing import Literal

import polars as pl

Mark = Literal[".", ","]

_CURRENCY = "[$€£¥₹]"
_GAP = "[ \u00a0\u202f\u2009'\u2019]"


def _pattern(mark: Mark) -> str:
    point, other = (r"\.", ",") if mark == "." else (",", r"\.")
    grouped = rf"[1-9]\d{{0,2}}(?:{other}\d\d)*(?:(?:{other}|{_GAP})\d{{3}})+"
    return rf"^[+-]?(?:(?:{grouped}|\d+)(?:{point}\d*)?|{point}\d+)(?:[eE][+-]?\d+)?$"


def read_numbers(text: pl.Series, mark: Mark) -> pl.Series:
    """The value of each cell under this decimal mark, or null."""
    bare = (
        text.str.replace_all("[\u2212\u2013]", "-")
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
    value = pl.when(bare.str.contains(_pattern(mark))).then(shifted.cast(pl.Float64, strict=False))
    return pl.select(value).to_series()


def decimal_marks(cells: Iterable[str]) -> set[Mark]:
    """The marks for which some cell is a number under that mark alone."""
    text = pl.Series(list(cells), dtype=pl.String).str.strip_chars()
    with_comma = text.str.contains(",", literal=True)
    if not with_comma.any() and text.str.contains(r"^[+-]?(0|\d{4,})\.\d+$|\.\d\d?$").any():
        return {"."}
    point, comma = read_numbers(text, ".").is_null(), read_numbers(text, ",").is_null()
    evidence: dict[Mark, pl.Series] = {".": comma & ~point, ",": point & ~comma}
    return {mark for mark, found in evidence.items() if found.any()}
