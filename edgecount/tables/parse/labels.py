"""Text as categories, and the spellings of a missing cell."""

import re

import numpy as np
import polars as pl
import xxhash

from edgecount.base.arrays import Floats
from edgecount.tables.table import MAX_TEXT

MISSING = frozenset(
    [
        *["", "na", "n/a", "n.a.", "nan", "-nan", "nat", "<na>", "null", "(null)", "none", "nil"],
        *["missing", "(blank)", "\\n", ".", "..", "?", "-", "--", "---", "\u2013", "\u2014"],
        *["#n/a", "#na", "#null!", "#div/0!", "#value!", "#num!", "#ref!", "#name?"],
    ]
)
"""Among numbers, dates and booleans, in lower case."""
_WORDS = r"^((?i:none|nil|missing)|Na|Nan|Nat|NAT|Null)$"
_CODE = re.compile(r"\d|^(?:([a-z])\1)+$", re.IGNORECASE)
_MANY_KEYS = 100_000


def tidied(text: pl.Series) -> pl.Series:
    """Without the differences that cannot be seen: kinds of space, and decomposed accents."""
    if not text.str.contains(r"[^ -~]|^ | $|  ").any():
        return text
    visible = text.str.replace_all("[\0\u00ad\u200b\u200e\u200f\u2060\ufeff]", "")
    return visible.str.replace_all(r"\s{2,}|[^\S ]", " ").str.strip_chars().str.normalize("NFC")


def spelled_as(text: pl.Series, spellings: frozenset[str] | list[str]) -> pl.Series:
    short = text.str.len_bytes() <= max((len(word.encode()) for word in spellings), default=0)
    found = text.str.to_lowercase().is_in(list(spellings)) if short.any() else short
    return found.fill_null(False)


def blanked(text: pl.Series, where: pl.Series) -> pl.Series:
    return text.set(where, None) if where.any() else text


def missing_labels(text: pl.Series, absent: pl.Series, declared: bool) -> pl.Series:
    """Those of the `absent` cells that are no plausible label. See `may_mean_namibia`."""
    if not absent.any():
        return absent
    others, plausible = text.filter(~absent).drop_nulls(), _WORDS
    if declared and may_mean_namibia(text):
        plausible += "|^NA$"
    if others.str.contains(r"^\++$").any():
        plausible += "|^-+$"
    return absent & ~text.str.contains(plausible).fill_null(False)


def may_mean_namibia(text: pl.Series) -> bool:
    """NA among codes of two capitals. It is a label only in a column declared to hold labels."""
    codes = text.filter(text != "")
    return bool(
        (codes == "NA").any() and codes.str.contains("^[A-Z]{2}$").all() and (codes != "NA").any()
    )


def as_categories(text: pl.Series) -> tuple[tuple[str, ...], Floats]:
    """The labels, and the code of each cell."""
    too_long = text.filter(text.str.len_chars() > MAX_TEXT).unique()
    if len(too_long):
        text = text.replace(too_long, [_shortened(label) for label in too_long])
    if len(text) > _MANY_KEYS and not text.has_nulls() and text.hash().n_unique() == len(text):
        return tuple(text.to_list()), np.arange(len(text), dtype=np.float64)  # not worth sorting
    text = _one_spelling(text)
    codes = text.rank("dense").cast(pl.Float64) - 1
    return tuple(text.drop_nulls().unique().sort().to_list()), codes.to_numpy()


def _shortened(label: str) -> str:
    """It still differs from every other label."""
    ending = f"... {xxhash.xxh3_64_hexdigest(label.encode())}"
    return label[: MAX_TEXT - len(ending)] + ending


def _one_spelling(text: pl.Series) -> pl.Series:
    """NORTH becomes North, if both occur. Codes such as Aa and AA stay apart."""
    found = text.filter(text.str.contains(r"^[\p{L} -]{4,}$|[^\x00-\x7f]")).unique().sort()
    labels = found.to_list()
    keys = [label if _CODE.search(label) else label.lower() for label in labels]
    spelling = dict(zip(keys, labels, strict=True))
    usual = [spelling[key] for key in keys]
    return text if usual == labels else text.replace(found, usual)
