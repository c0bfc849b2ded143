"""Subjects that are in more than one sample: with one row in each, or with several."""

from dataclasses import replace

import numpy as np

from edgecount.design.columns.profile import Profile
from edgecount.design.gather import Gathered
from edgecount.design.readings import (
    INDEPENDENT,
    Reading,
    Structure,
    Trial,
    dependence_notice,
    settled,
)
from edgecount.design.rows.aligned import are_aligned, are_ordered
from edgecount.design.rows.blocks import block_length, is_long
from edgecount.design.rows.clusters import in_clusters, stranded_rows, without
from edgecount.design.rows.memory import Memory, find_memory
from edgecount.design.rows.order import labels_look_dealt
from edgecount.design.rows.scores import are_alike, probed_columns, row_scores
from edgecount.design.rows.units import Grouping, alone_if_missing, combined
from edgecount.design.summary import Settling
from edgecount.tables.names import ends_in_id, is_bare_id, names_a_unit
from edgecount.tables.table import quoted

_TOO_FEW_TO_TELL = 30
"""With fewer pairs, even a correlation of 0.7 is often missed, so the name must do."""
_MANY_SUBJECTS = 10
"""With fewer values, a column called `child` or `student` is more often a count or a category."""
_AS_MANY = 1.5
"""Within this ratio of rows per id, a subject's parts may trade labels under either design."""
_PROBE = 2048
_STRANDED = 0.05
_SHARE_FOR_STRANDED = 0.2


def find_pairs(rows: Gathered, plain: Trial, profiles: list[Profile]) -> Structure | None:
    """An id that occurs once in each sample."""
    for profile in _best_named_first(profiles):
        keyed = profile.whole or profile.column.type == "date"
        if not (keyed and profile.unique and profile.shared):
            continue
        others = without(plain, [profile.position])
        if plain.columns and not others.columns:
            continue
        partnered = np.count_nonzero(profile.counts, axis=0) > 1
        codes = np.where(np.append(partnered, False)[profile.codes], profile.codes, -1)
        if are_alike(rows, others.columns, codes) and not _is_periodic(rows, others, profile):
            return _paired(rows, plain, profile, sure=True)
        if not names_a_unit(profile.name) or 2 * profile.shared < min(rows.sizes):
            continue
        if not _numbers_the_rows(profile):
            return _paired(rows, plain, profile, sure=True)
        # Swapping row numbers is valid, unless both samples were sorted before they got them.
        bare, ordered = is_bare_id(profile.name), are_ordered(rows, others.columns)
        if partnered.all() and not (bare and (ordered or profile.shared >= _TOO_FEW_TO_TELL)):
            return _paired(rows, plain, profile, sure=not ordered)
    return None


def _best_named_first(profiles: list[Profile]) -> list[Profile]:
    return sorted(profiles, key=lambda p: (not names_a_unit(p.name), p.hint == "none", p.name))


def _numbers_the_rows(profile: Profile) -> bool:
    rising = all(np.all(np.diff(own) > 0) for own in profile.rows.by_sample(profile.codes))
    return rising and profile.consecutive


def _is_periodic(rows: Gathered, trial: Trial, profile: Profile) -> bool:
    """Whether a row is as like one a few places from its partner, as when the sexes alternate."""
    if not _numbers_the_rows(profile):
        return False
    scores = row_scores(rows, probed_columns(rows, trial.columns))
    first, second = (scores[own[:_PROBE]] for own in _partners(profile))
    return not are_aligned(first, second, errors=1)


def _paired(rows: Gathered, plain: Trial, profile: Profile, *, sure: bool) -> Structure:
    """Partners agree in the column, so it does no harm if it is also compared."""
    name, subjects = quoted(profile.name), (profile.position,)
    pairs = in_clusters(rows, plain, profile.name, profile.codes)
    notice = (
        f"{profile.shared:,} values of {name} are in more than one sample, so their rows were "
        "taken as paired. Set block_size 1 if the rows are independent."
    )
    declared = Settling(cluster_column=profile.name)
    if not sure:
        readings = (
            Reading((plain,), f"{name} only numbers the rows of two sorted samples", INDEPENDENT),
            Reading((pairs,), f"{name} pairs the rows", declared),
        )
        return Structure(readings, dependence_notice(notice), subjects)
    trials = _with_stranded(rows, pairs, plain)
    if (memory := _memory_of_differences(rows, plain, profile)) is None:
        return settled(*trials, notice=notice, subjects=subjects)
    length = block_length(memory, profile.shared)
    notice += f" Their differences are alike from row to row, so {length:,} were swapped at a time."
    blocks = in_clusters(rows, plain, profile.name, _blocks_of_pairs(profile, length))
    in_blocks = _with_stranded(rows, blocks, plain)
    if not is_long(memory.overall, [profile.shared]):
        return settled(*in_blocks, notice=notice, subjects=subjects)
    readings = (
        Reading(in_blocks, "neighbouring pairs depend on each other", Settling(block_size=length)),
        Reading(trials, "the pairs are independent of each other", declared),
    )
    return Structure(readings, dependence_notice(notice), subjects)


def _with_stranded(rows: Gathered, pairs: Trial, unpaired: Trial) -> tuple[Trial, ...]:
    """Rows that only one sample has would never be looked at, so an unpaired test is added."""
    if stranded_rows(rows, pairs.grouping) < _STRANDED * len(rows.group_of_row):
        return (pairs,)
    shares = 1 - _SHARE_FOR_STRANDED, _SHARE_FOR_STRANDED
    return replace(pairs, share=shares[0]), replace(unpaired, share=shares[1])


def _partners(profile: Profile) -> tuple[np.ndarray, np.ndarray]:
    """The rows of the first two samples that have a partner, in the first one's order."""
    first, second = (
        own[profile.codes[own] >= 0]
        for own in profile.rows.by_sample(np.arange(len(profile.codes)))[:2]
    )
    row_of_code = np.full(len(profile.values), -1)
    row_of_code[profile.codes[second]] = second
    partner = row_of_code[profile.codes[first]]
    return first[partner >= 0], partner[partner >= 0]


def _memory_of_differences(rows: Gathered, trial: Trial, profile: Profile) -> Memory | None:
    first, second = _partners(profile)
    scores = row_scores(rows, probed_columns(rows, trial.columns))
    return find_memory([scores[first] - scores[second]])


def _blocks_of_pairs(profile: Profile, length: int) -> np.ndarray:
    first, _ = _partners(profile)
    block_of_code = len(first) + np.arange(len(profile.values))
    block_of_code[profile.codes[first]] = np.arange(len(first)) // length
    return np.append(block_of_code, -1)[profile.codes]


def find_shared_subjects(rows: Gathered, plain: Trial, profiles: list[Profile]) -> Structure | None:
    """A subject with several rows in each sample: a stratum, or one cluster in each."""
    dealt = labels_look_dealt(rows)
    for profile in _best_named_first(profiles):
        if not profile.whole or profile.unique or profile.values_per_sample.min() < 2:
            continue
        others = without(plain, [profile.position])
        if profile.shared < 2 or (plain.columns and not others.columns):
            continue
        balanced = _is_balanced(profile)
        if names_a_unit(profile.name):
            if balanced or ends_in_id(profile.name) or len(profile.values) >= _MANY_SUBJECTS:
                return _shared(
                    rows, plain, profile, dealt=dealt and profile.adjacent and not balanced
                )
        elif profile.shared >= _MANY_SUBJECTS and (balanced or (not dealt and profile.adjacent)):
            halves = combined(rows.group_of_row.astype(np.int64), profile.codes)
            if are_alike(rows, others.columns, halves):
                return _shared(rows, plain, profile, dealt=False)
    return None


def _is_balanced(profile: Profile) -> bool:
    """Whether each sample gives all of several values the same number of rows, as a plan would."""
    return profile.shared > 3 and all(np.ptp(own[own > 0]) == 0 for own in profile.counts)


def _ids_restart(rows: Gathered, others: Trial, profile: Profile) -> bool:
    """A stratum's rows would be alike in all the samples, if they are in one.

    Rows dealt one by one would also leave gaps in a sample's ids, or fewer rows for each.
    """
    rows_each = profile.counts.sum(axis=1) / profile.values_per_sample
    gapless = all(own[: np.count_nonzero(own)].all() for own in profile.counts)
    if not gapless or rows_each.max() > _AS_MANY * rows_each.min():
        return False
    halves = combined(rows.group_of_row.astype(np.int64), profile.codes)
    one_each = np.full(len(halves), -1)
    firsts = np.unique(halves, return_index=True)[1]
    one_each[firsts] = profile.codes[firsts]
    return (
        profile.consecutive
        and (profile.adjacent or _is_balanced(profile))
        and are_alike(rows, others.columns, halves)
        and not are_alike(rows, others.columns, one_each)
    )


def _shared(rows: Gathered, plain: Trial, profile: Profile, *, dealt: bool) -> Structure:
    name, subjects = quoted(profile.name), (profile.position,)
    others, codes = without(plain, subjects), alone_if_missing(profile.codes)
    if (declared := plain.grouping.stratum_of_row) is not None:
        codes = combined(codes, declared)
    # The plain test sees whether the samples draw on the same subjects.
    within = replace(others, grouping=Grouping(None, codes), share=0.5)
    one_by_one = replace(plain, share=0.5), within
    if dealt:
        return settled(*one_by_one)
    halves = in_clusters(rows, others, profile.name, profile.codes)
    if _ids_restart(rows, others, profile):
        notice = (
            f"Rows with one value of {name} are alike within each sample but not across them, as "
            "when ids restart, so they were permuted whole. Set block_size 1 if the rows are "
            "independent."
        )
        return settled(halves, notice=notice, subjects=subjects)
    readings = (
        Reading(
            (halves,),
            f"the rows of one {name} in one sample belong together, as those of a visit do",
            Settling(cluster_column=profile.name),
        ),
        Reading(
            one_by_one,
            f"the rows of each {name} went to the samples one by one",
            Settling(strata_column=profile.name),
        ),
    )
    notice = (
        f"{profile.shared:,} values of {name} have rows in more than one sample. Set "
        "cluster_column to it if a subject's rows in a sample belong together, or strata_column "
        "if they went to the samples one by one."
    )
    return Structure(readings, dependence_notice(notice), subjects)
