"""Turn the compared columns into points, without regard to which sample a row is in.

- A number, a date or a column of two levels is one coordinate, and is scaled.
- Missing numbers take the pooled median, and add a coordinate that is 1 where they were missing.
- A category of L > 2 levels is one-hot, with missing as a level. It is scaled as a whole, to a
  total variance of sqrt(L - 1), at most 3: it then adds as much chance variation to the distance
  between the samples' means as one standardised number does.
"""

import math
from dataclasses import dataclass, field, replace

import numpy as np

from edgecount.base.arrays import Flags, Floats, Longs
from edgecount.design.gather import Gathered
from edgecount.design.roles import Roles
from edgecount.design.summary import Filled
from edgecount.points.float32 import merge_roundings
from edgecount.points.options import Scale
from edgecount.points.pooled import Source
from edgecount.points.scaling import column_moments, scale_into
from edgecount.tables.table import as_codes, check_size, name_key
from edgecount.work import spans

_ONE_HOT_LEVELS = 24
"""With more levels, each gets a corner of a cube of this dimension."""
_INDICATOR_SPREAD = 0.3
"""Marks of missing cells are scaled as if at least a tenth were missing, so a few weigh little."""
_LARGEST_VARIANCE = 3.0
_CELLS_AT_ONCE = 1 << 15


@dataclass(frozen=True)
class Encoded:
    points: Floats
    source: Source
    filled: list[Filled]
    merged: list[int]


@dataclass
class _Parts:
    """Coordinates to be scaled and categories to be spread out, with the column of each."""

    owners: list[int] = field(default_factory=list)
    numbers: list[Floats] = field(default_factory=list)
    indicators: list[int] = field(default_factory=list)
    """Which of the numbers mark missing cells."""
    categories: dict[int, Longs] = field(default_factory=dict)
    filled: list[Filled] = field(default_factory=list)


def recode_categories(rows: Gathered, roles: Roles) -> Gathered:
    """Make categories of the compared columns that hold numbers but stand for labels."""
    positions = [j for j in roles.compared if j in roles.categorical and not rows.columns[j].labels]
    if not positions:
        return rows
    values = np.empty((len(rows.group_of_row), len(rows.columns)), order="F")
    np.concatenate(rows.pieces, out=values)
    columns = list(rows.columns)
    for j in positions:
        columns[j] = replace(columns[j], type="category", labels=as_codes(columns[j], values[:, j]))
    return replace(rows, pieces=(values,), columns=tuple(columns), named=True)


def encode(rows: Gathered, roles: Roles, scale: Scale, *, angular: bool) -> Encoded:
    """Constant columns go to `roles.left_out`, unless they count because angles are measured."""
    parts = _split(rows, roles) if rows.named else _Parts(list(roles.compared))
    numbers = _stack(rows, parts)
    single = [rows.columns[j].single for j in parts.owners]
    merged = [
        parts.owners[k]
        for k in merge_roundings(numbers, rows.group_of_row, len(rows.sizes), single)
    ]
    moments = column_moments(numbers)
    # Ordering coordinates by content makes the result independent of the order of the columns.
    order = np.lexsort((moments.mean / moments.unit, moments.deviation / moments.unit))
    useful = (moments.deviation > 0) | (angular & (moments.mean != 0))
    chosen = order[useful[order]]
    for k in parts.indicators:
        moments.deviation[k] = max(moments.deviation[k], _INDICATOR_SPREAD * moments.unit[k])
    categories = sorted(parts.categories, key=lambda j: name_key(rows.columns[j].name))
    codebooks = [_codebook(np.bincount(parts.categories[j]), scale) for j in categories]
    width = len(chosen) + sum(book.shape[1] for book in codebooks)
    check_size("the encoded table", len(numbers), width)
    points = numbers if width == numbers.shape[1] > 0 else np.zeros((len(numbers), max(width, 1)))
    scale_into(points, numbers, chosen, moments, scale)
    start = len(chosen)
    for j, book in zip(categories, codebooks, strict=True):
        points[:, start : start + book.shape[1]] = book[parts.categories[j]]
        start += book.shape[1]
    positions = list(dict.fromkeys([parts.owners[k] for k in chosen] + categories))
    for j in set(roles.compared).difference(positions):
        roles.left_out.setdefault(j, "constant")
    roles.compared = sorted(positions)
    if angular and not (categories or moments.deviation.any()):
        points = np.ones((len(numbers), 1))
    rounded: Flags = np.array([j in merged for j in positions], np.bool_)
    columns = tuple(rows.columns[j] for j in positions)
    source = Source(rows.pieces, np.array(positions, np.int64), columns, rounded)
    return Encoded(points, source, parts.filled, merged)


def _split(rows: Gathered, roles: Roles) -> _Parts:
    parts = _Parts()
    for j in sorted(roles.compared, key=lambda j: name_key(rows.columns[j].name)):
        column, cells = rows.columns[j], rows.cells(j)
        missing = np.isnan(cells)
        count = int(np.count_nonzero(missing))
        if count == len(cells):
            roles.left_out[j] = "empty"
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
        parts.filled += [Filled(column.name, count, median)] if count else []
    return parts


def _stack(rows: Gathered, parts: _Parts) -> Floats:
    """A new C-ordered matrix of the coordinates to be scaled."""
    size, width = len(rows.group_of_row), len(parts.owners)
    numbers = np.empty((size, width))
    if not rows.named:
        everything = width == len(rows.columns)
        pieces = [piece if everything else piece[:, parts.owners] for piece in rows.pieces]
        np.concatenate(pieces, out=numbers)
    elif width:
        for begin, end in spans(size, max(1024, _CELLS_AT_ONCE // width)):
            numbers[begin:end] = np.array([cells[begin:end] for cells in parts.numbers]).T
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
