"""Rows that occur in more than one sample, and whether they look copied.

Take any distinct row that occurs at least twice. Whatever the distributions and the sample sizes,
if the samples are independent it has exactly one of its occurrences in x at most half of the time.
A row that was copied from x always has, however often it was pasted. So a binomial test counts
those, for each sample as the source.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import bdtrc

from edgecount.base.arrays import Floats, Indices, Longs, Words
from edgecount.design.columns.profile import tally

COPY_LEVEL = 0.01
_TIE_FREE_ROWS = 20
"""So many values without a tie show that a column is continuous."""
_PROBED_COLUMNS = 8
_FEW_REPEATS = 0.02


class SharedRows(NamedTuple):
    shared: int = 0
    """Rows with a twin of their own in another sample, counted once per pair."""
    repeated: int = 0
    """Distinct rows that occur more than once."""
    like_copies: int = 0
    """Those of them with a single original, in the sample that has most such."""
    p_value: float = 1.0
    suspicious: bool = False
    own: Longs | None = None
    """If rows were copied, and few repeat otherwise: those that only one sample has."""


def find_shared_rows(
    hashes: Words, group_of_row: Indices, points: Floats | None, *, paired: bool
) -> SharedRows:
    ordered = np.sort(hashes)
    repeated = np.unique(ordered[1:][ordered[1:] == ordered[:-1]])
    if not len(repeated):
        return SharedRows()
    place, sizes = _places_among(repeated, hashes), np.bincount(group_of_row)
    counts = tally(place, group_of_row, len(sizes))
    shared = int(np.sum(counts.sum(axis=0) - counts.max(axis=0)))
    like_copies = int(np.count_nonzero(counts == 1, axis=1).max())
    p_value = min(len(sizes) * float(bdtrc(like_copies - 1, len(repeated), 0.5)), 1.0)
    if np.all(counts == counts[0]) and counts.sum() == len(hashes):
        p_value = min(p_value, _chance_of_equal_tables(counts[0]))
    if paired and 2 * shared < sizes.min():
        return SharedRows(shared)  # some subjects did not change
    certain = counts.max() == 1 and points is not None and _has_continuous_column(points, shared)
    suspicious, own = bool(certain or p_value <= COPY_LEVEL), None
    # Where rows repeat by chance, what is left of two samples differs by construction.
    if suspicious and np.sum((counts - 1).clip(0), axis=1).min() <= _FEW_REPEATS * sizes.min():
        in_several = np.count_nonzero(counts, axis=0) > 1
        own = np.flatnonzero((place < 0) | ~in_several[place])
    return SharedRows(shared, len(repeated), like_copies, p_value, suspicious, own)


def _places_among(repeated: Words, hashes: Words) -> Longs:
    """-1 for the others, most of which a table of the leading bits rules out unsearched."""
    shift = np.uint64(64 - len(hashes).bit_length())
    possible = np.zeros(1 << len(hashes).bit_length(), np.bool_)
    possible[repeated >> shift] = True
    rows, places = np.flatnonzero(possible[hashes >> shift]), np.full(len(hashes), -1)
    found = np.minimum(np.searchsorted(repeated, hashes[rows]), len(repeated) - 1)
    places[rows] = np.where(repeated[found] == hashes[rows], found, -1)
    return places


def _chance_of_equal_tables(counts: Longs) -> float:
    """That 2m equal rows split evenly is about 1 / sqrt(pi m), and the sizes fix one split."""
    logs = np.log(np.pi * counts.sum()) - np.sum(np.log(np.pi * counts))
    return float(np.exp(min(logs / 2, 0)))


def _has_continuous_column(points: Floats, shared: int) -> bool:
    """Where no value ties but in the shared rows, even one of those is no accident."""
    return len(points) >= _TIE_FREE_ROWS and any(
        len(np.unique(column)) == len(points) - shared for column in points.T[:_PROBED_COLUMNS]
    )
