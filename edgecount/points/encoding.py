"""Turn the compared columns into points. Only the merging of float32 values sees the samples.

- A number, a date or a column of two levels is one coordinate, and is scaled.
- Missing numbers take the pooled median, and add a coordinate that is 1 where they were missing.
- A category of L > 2 levels is one-hot, with missing as a level. It is scaled as a whole, to a
  total variance of sqrt(L - 1), at most 3: it then adds as much chance variation to the distance
  between the samples' means as one standardised number does.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from edgecount.base.arrays import Flags, Floats, Longs, Points
from edgecount.design.columns.derived import Derived
from edgecount.design.columns.text import COORDINATES
from edgecount.design.gather import Gathered
from edgecount.design.summary import Filled
from edgecount.points.float32 import merge_roundings
from edgecount.points.options import Scale
from edgecount.points.pooled import Source
from edgecount.points.scaling import column_moments, disregard_wild_cells, scale_into
from edgecount.tables.table import Column, check_size, name_key
from edgecount.work import Work, row_slices

_ONE_HOT_LEVELS = 24
"""With more levels, each gets a corner of a cube of this dimension."""
_INDICATOR_SPREAD = 0.3
"""Marks of missing cells are scaled as if at least a tenth were missing, so a few weigh little."""
_LARGEST_VARIANCE = 3.0
_CHARACTERS_WEIGHT = math.sqrt(_LARGEST_VARIANCE / COORDINATES)
"""A text's n-grams together vary as much as a category of many levels."""


@dataclass(frozen=True)
class Encoded:
    points: Points
    source: Source
    filled: list[Filled]
    merged: list[int]


@dataclass
class _Parts:
    """Coordinates to be scaled and categories to be spread out, with the column of each."""

    owners: list[int] = field(default_factory=list)
    numbers: list[Points] = field(default_factory=list)
    indicators: list[int] = field(default_factory=list)
    """Which of the numbers mark missing cells."""
    categories: dict[int, Longs] = field(default_factory=dict)
    filled: list[Filled] = field(default_factory=list)


def encode(
    rows: Gathered,
    compared: Sequence[int],
    scale: Scale,
    work: Work,
    *,
    from_zero: bool,
    compact: bool,
) -> Encoded:
    """Constant columns are left out, unless they count because distances are `from_zero`.

    If `compact`, float32 data stay float32.
    """
    parts = _split(rows, compared) if rows.named else _Parts(list(compared))
    single = [rows.columns[j].single for j in parts.owners]
    narrow = (
        compact
        and scale in ("standard", "none")
        and all(p.dtype == np.float32 for p in rows.pieces)
    )
    numbers = _stack(rows, parts, np.float32 if narrow else np.float64, work)
    rounded_ones = (
        () if narrow else merge_roundings(numbers, rows.group_of_row, len(rows.sizes), single)
    )
    merged = [parts.owners[k] for k in rounded_ones]
    moments = column_moments(numbers)
    # Ordering coordinates by content makes the result independent of the order of the columns.
    order = np.lexsort((moments.mean / moments.unit, moments.deviation / moments.unit))
    useful = (moments.deviation > 0) | (from_zero & (moments.mean != 0))
    chosen = order[useful[order]]
    if scale == "standard":
        disregard_wild_cells(numbers, moments)
    for k in parts.indicators:
        moments.deviation[k] = max(moments.deviation[k], _INDICATOR_SPREAD * moments.unit[k])
    categories = sorted(parts.categories, key=lambda j: name_key(rows.columns[j].name))
    codebooks = [_codebook(np.bincount(parts.categories[j]), scale) for j in categories]
    width = len(chosen) + sum(book.shape[1] for book in codebooks)
    check_size("the encoded table", len(numbers), width)
    points = (
        numbers
        if width == numbers.shape[1] > 0
        else np.zeros((len(numbers), max(width, 1)), numbers.dtype)
    )
    scale_into(points, numbers, chosen, moments, scale, work)
    grams = [_is_characters(rows.columns[parts.owners[k]]) for k in chosen]
    points[:, np.flatnonzero(grams)] *= _CHARACTERS_WEIGHT

    def spell_out(own: slice) -> None:
        start = len(chosen)
        for j, book in zip(categories, codebooks, strict=True):
            points[own, start : start + book.shape[1]] = book.take(parts.categories[j][own], axis=0)
            start += book.shape[1]

    work.map(spell_out, row_slices(points) if categories else [])
    positions = list(dict.fromkeys([parts.owners[k] for k in chosen] + categories))
    if from_zero and not (categories or moments.deviation.any()):
        points = np.ones((len(numbers), 1))
    rounded: Flags = np.array([j in merged for j in positions], np.bool_)
    columns = tuple(rows.columns[j] for j in positions)
    source = Source(rows.pieces, np.array(positions, np.int64), columns, rounded)
    return Encoded(points, source, parts.filled, merged)


def _is_characters(column: Column) -> bool:
    return isinstance(column, Derived) and column.aspect == "characters"


def _split(rows: Gathered, compared: Sequence[int]) -> _Parts:
    parts = _Parts()
    for j in sorted(compared, key=lambda j: name_key(rows.columns[j].name)):
        column, cells = rows.columns[j], rows.pieces[0][:, j]
        missing = np.isnan(cells)
        count = int(np.count_nonzero(missing))
        if count == len(cells):
            continue
        median, coordinates = None, [cells]
        if column.labels:
            codes = np.where(missing, len(column.labels), cells).astype(np.int64)
            used = np.bincount(codes) > 0
            codes = (np.cumsum(used) - 1)[codes]
            if used.sum() > 2:
                parts.categories[j] = codes
            coordinates = [] if j in parts.categories else [codes.astype(np.float64)]
        elif count:
            # The lower median is a value that occurs, so filling adds no new one.
            middle = (len(cells) - count - 1) // 2
            median = float(np.partition(cells[~missing], middle)[middle])
            coordinates = [np.where(missing, median, cells), missing.astype(np.float64)]
            parts.indicators.append(len(parts.numbers) + 1)
        parts.owners += [j] * len(coordinates)
        parts.numbers += coordinates
        parts.filled += (
            [Filled(column.name, count, None if isinstance(column, Derived) else median)]
            if count
            else []
        )
    return parts


def _stack(rows: Gathered, parts: _Parts, kind: type[np.floating[Any]], work: Work) -> Points:
    """A new C-ordered matrix of the coordinates to be scaled."""
    numbers = np.empty((len(rows.group_of_row), len(parts.owners)), kind)
    if rows.named:
        for_rows = row_slices(numbers) if parts.owners else []
        work.map(lambda own: np.copyto(numbers[own].T, [c[own] for c in parts.numbers]), for_rows)
        return numbers
    kept = slice(None) if len(parts.owners) == len(rows.columns) else parts.owners
    targets = np.split(numbers, np.cumsum([len(piece) for piece in rows.pieces[:-1]], dtype=int))
    both = zip(targets, rows.pieces, strict=True)
    copies = [(target[own], piece[own]) for target, piece in both for own in row_slices(piece)]
    few = len(copies) == len(targets)
    (Work() if few else work).map(lambda pair: np.copyto(pair[0], pair[1][:, kept]), copies)
    return numbers


def _codebook(counts: Longs, scale: Scale) -> Floats:
    """The coordinates of each level, from its number of rows."""
    book = np.eye(len(counts)) if len(counts) <= _ONE_HOT_LEVELS else _corners(len(counts))
    if scale == "none":
        return book
    shares = counts @ book / counts.sum()
    variance = min(math.sqrt(len(counts) - 1), _LARGEST_VARIANCE)
    # A short mantissa keeps tied distances tied.
    return book * float(np.float16(math.sqrt(variance / np.sum(shares * (1 - shares)))))


def _corners(levels: int) -> Floats:
    # Each step maps 24-bit words one to one, so no two levels share a corner.
    corner: Longs = np.arange(levels)
    for multiplier in (0x9E3779, 0x85EBCB, 0xC2B2AF):
        corner = ((corner + 1) * multiplier) & ((1 << _ONE_HOT_LEVELS) - 1)
        corner ^= corner >> (_ONE_HOT_LEVELS // 2)
    return ((corner[:, None] >> np.arange(_ONE_HOT_LEVELS)) & 1).astype(np.float64)
