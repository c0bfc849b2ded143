"""Units nested in the samples: a column whose values repeat, each within one sample.

Such a column is either a unit, like a cage, or a measurement, like a city. Only a name settles it.
"""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from edgecount.base.arrays import Indices, Longs
from edgecount.design.columns.profile import Profile, tally
from edgecount.design.gather import Gathered
from edgecount.design.readings import (
    INDEPENDENT,
    Reading,
    Structure,
    Trial,
    dependence_notice,
    settled,
)
from edgecount.design.rows.clusters import in_clusters, without
from edgecount.design.rows.order import runs_score
from edgecount.design.rows.scores import are_alike
from edgecount.design.rows.units import alone_if_missing, combined
from edgecount.design.summary import Settling
from edgecount.tables.names import names_a_unit
from edgecount.tables.table import quoted

_BY_CHANCE = 0.01
"""How often labels that were dealt at random may leave some column looking nested."""
_PURE = 0.9
"""The share of repeated rows that must stay in one sample. A few subjects change sides."""
_REPEATED = 0.3
"""If fewer rows than this share a value, the ties are those of a rounded measurement."""
_FEWEST_VALUES = 6
"""Fewer, such as two doses in each arm, are the study's conditions and not its units."""
_SEPARATE_RANGES = -2.0
"""As a standard score of how often the sample changes along the sorted values."""
_SMOOTH = 0.4
"""Steps from row to row, over distances from the mean. Unordered rows give about 1.4."""
_PROBE = 512


class _Candidate(NamedTuple):
    profile: Profile
    codes: Longs
    named: bool
    """True if its name settles that it is a unit."""


def find_nested(rows: Gathered, plain: Trial, profiles: list[Profile]) -> Structure | None:
    level = _BY_CHANCE / max(len(profiles), 1)
    candidates = [found for p in profiles if (found := _candidate(p, plain, profiles, level))]
    chain = _fine_to_coarse(rows, candidates, level)
    if not chain:
        return None
    coarsest, known = chain[-1], [link for link in chain if link.named][-1:]
    second_ids = [
        other.profile.position
        for other in candidates
        if other.profile is not coarsest.profile and other.profile.consecutive
    ]
    cautious = _trial(rows, plain, coarsest)
    if plain.columns and not cautious.columns:
        return None  # the only column is the measurement
    name, count = quoted(coarsest.profile.name), len(np.unique(coarsest.codes))
    notice = (
        f"Each value of {name} stays in one sample, as a subject's id does, so its {count:,} "
        "subjects were permuted whole. Set cluster_column to choose another column, or block_size "
        "1 if the rows are independent."
    )
    subjects = (coarsest.profile.position,)
    if coarsest.named:
        return replace(
            settled(cautious, notice=notice, subjects=subjects), maybe_ids=tuple(second_ids)
        )
    bold, options = plain, INDEPENDENT
    for link in known:
        bold, options = _trial(rows, plain, link), Settling(cluster_column=link.profile.name)
    readings = (
        Reading(
            (without(cautious, second_ids),),
            f"{name} names units, such as subjects, that were sampled whole",
            Settling(cluster_column=coarsest.profile.name),
        ),
        Reading((bold,), f"{name} is a measurement", options),
    )
    return Structure(readings, dependence_notice(notice), subjects)


def other_numberings(profiles: list[Profile]) -> tuple[int, ...]:
    """Beside a declared subject: columns that may be further ids, numbered sample by sample."""
    return tuple(
        profile.position
        for profile in profiles
        if profile.consecutive and profile.apart and len(profile.values) >= _FEWEST_VALUES
    )


def _trial(rows: Gathered, plain: Trial, unit: _Candidate) -> Trial:
    """A column with fractions is no id, so it is still compared, as a property of its unit."""
    dropped = [unit.profile.position] if unit.profile.whole else []
    return in_clusters(rows, without(plain, dropped), unit.profile.name, unit.codes)


def _moves_smoothly(profile: Profile) -> bool:
    """As a rounded temperature does, which comes back to its values without being a unit's."""
    samples = [own[~np.isnan(own)] for own in profile.rows.by_sample(profile.cells)]
    steps = sum(np.abs(np.diff(own)).sum() for own in samples)
    return bool(steps < _SMOOTH * sum(np.abs(own - own.mean()).sum() for own in samples))


def _candidate(
    profile: Profile, plain: Trial, profiles: list[Profile], level: float
) -> _Candidate | None:
    rows, named = profile.rows, names_a_unit(profile.name) and profile.whole
    if not profile.whole:
        head = profile.head(_PROBE)
        if len(np.unique(head)) > (1 - _REPEATED / 4) * len(head):
            return None
    if profile.values_per_sample.min() < 2 or profile.counts.max() < 2:
        return None
    if not profile.whole and not profile.adjacent and _moves_smoothly(profile):
        return None
    if named and profile.apart:
        # Ids that repeat in one sample only may be a fault of that sample.
        return _Candidate(profile, profile.codes, bool(profile.counts.max(axis=1).min() > 1))
    if _is_nested(profile.counts, level):
        is_unit = profile.text or profile.hint != "none" or _is_no_measurement(profile, plain)
        return _Candidate(profile, profile.codes, named) if is_unit else None
    if profile.hint in ("subject", "id"):
        for centre in profiles:
            if centre.whole and centre is not profile and 2 * centre.shared > len(centre.values):
                codes = combined(centre.codes, profile.codes)
                if _is_nested(tally(codes, rows.group_of_row, len(rows.sizes)), level, 2 / 3):
                    return _Candidate(profile, codes, False)  # ids restart in each centre
    return None


def _is_nested(counts: Longs, level: float, repeated_share: float = _REPEATED) -> bool:
    """Whether repeated values stay in one sample more often than random labels would have it."""
    sizes = counts.sum(axis=0)
    values = np.count_nonzero(counts, axis=1)
    repeated, pure = sizes > 1, counts.max(axis=0, initial=0) == sizes
    rows = sizes[repeated].sum()
    if values.min() < 2 or values.sum() < _FEWEST_VALUES or rows < repeated_share * sizes.sum():
        return False
    if sizes[repeated & pure].sum() < _PURE * rows:
        return False
    shares = counts.sum(axis=1, keepdims=True) / sizes.sum()
    staying = np.sum(shares ** sizes[repeated], axis=0)
    mixed, expected = np.count_nonzero(~pure), float(np.sum(1 - staying))
    if mixed == 0:
        return bool(np.log(np.maximum(staying, 1e-300)).sum() < math.log(level))
    # Chernoff's bound on so few mixed values.
    tail = mixed - expected + mixed * math.log(max(expected, 1e-9) / mixed)
    return bool(mixed < expected and tail < math.log(level))


def _is_no_measurement(profile: Profile, plain: Trial) -> bool:
    """Numbers that differ plainly between the samples look nested too.

    But then each sample has its own range. And a value's rows are scattered, vary in number as
    independent draws do, and are no more alike than those of the next value.
    """
    owners = profile.counts.argmax(axis=0)
    if profile.whole and runs_score(owners) > _SEPARATE_RANGES:
        return True
    sizes = profile.counts[profile.counts > 0]
    if profile.adjacent or (sizes.min() > 1 and sizes.var() < sizes.mean() / 3):
        return True
    return are_alike(profile.rows, without(plain, [profile.position]).columns, profile.codes)


def _fine_to_coarse(rows: Gathered, candidates: list[_Candidate], level: float) -> list[_Candidate]:
    """A column is a level above the last only if it is still nested with one row for each unit."""
    chain: list[_Candidate] = []
    for found in sorted(candidates, key=_fineness):
        if chain and not found.named:
            firsts = np.unique(alone_if_missing(chain[-1].codes), return_index=True)[1]
            if not _is_nested(_counts(found.codes[firsts], rows.group_of_row[firsts]), level):
                continue
        chain.append(found)
    return chain


def _fineness(found: _Candidate) -> tuple[int, bool, bool, str]:
    return -int(found.codes.max()), not found.named, not found.profile.whole, found.profile.name


def _counts(codes: Longs, group_of_row: Indices) -> Longs:
    return tally(codes, group_of_row, int(group_of_row.max()) + 1)
