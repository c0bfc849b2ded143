"""The one decision on what each column is for and which rows go together."""

from dataclasses import asdict, dataclass, replace

import numpy as np

from edgecount.base.errors import InvalidInput
from edgecount.base.notice import Notice
from edgecount.design.columns.derived import Aspects, derive_columns
from edgecount.design.columns.profile import Profile
from edgecount.design.columns.roles import Roles, assign_roles
from edgecount.design.gather import Gathered
from edgecount.design.options import SampleOptions
from edgecount.design.readings import Reading, Structure, Trial, settled
from edgecount.design.rows.aligned import find_aligned
from edgecount.design.rows.blocks import declared_blocks
from edgecount.design.rows.clusters import in_clusters, without
from edgecount.design.rows.crossed import find_pairs, find_shared_subjects
from edgecount.design.rows.nested import find_nested, other_numberings
from edgecount.design.rows.series import find_series
from edgecount.design.rows.units import Grouping
from edgecount.design.summary import IdColumn, LeftOut, Settling, Strata
from edgecount.tables.table import quoted

_IGNORED = (
    "The rows look dependent, but calibration 'asymptotic' treats them as independent, so "
    "the p-value may be too small. Calibration 'auto' allows for the dependence."
)


@dataclass(frozen=True)
class Design:
    rows: Gathered
    """With the derived columns that trials refer to."""
    readings: tuple[Reading, ...]
    """The cautious one first. A verdict holds only if they all agree."""
    left_out: list[LeftOut]
    """By every reading."""
    subjects: list[str]
    ids: list[IdColumn]
    strata: Strata | None
    notices: list[Notice]


def choose_design(rows: Gathered, options: SampleOptions, *, relabels: bool) -> Design:
    """A test that never `relabels` overrides dependence that was only detected."""
    roles = assign_roles(rows, options)
    strata = None if roles.stratum is None else roles.stratum.codes + 1
    plain = Trial(tuple(roles.compared), Grouping(None, strata))
    notices = _check_strata(roles.stratum)
    structure = _declared(rows, roles, plain, options) or _detected(rows, roles, plain, relabels)
    maybe_ids = [j for j, role in roles.compared.items() if role == "maybe_id"]
    maybe_ids += [j for j in structure.maybe_ids if j in roles.compared]
    readings = _with_and_without(rows, structure.readings, maybe_ids, options)
    ids = [
        profile
        for j, profile in roles.profiles.items()
        if roles.left_out.get(j) == "id" or (j in structure.subjects and j in roles.compared)
    ]
    aspects = derive_columns(
        rows, roles, [] if rows.distances is not None else [p.position for p in ids]
    )
    names = [column.name for column in rows.columns]
    reasons = roles.left_out.copy()
    reasons.update((j, "subject") for j in structure.subjects if j in reasons)
    counted = [IdColumn(p.name, p.missing, p.shared) for p in ids if _identifies(p)]
    return Design(
        aspects.rows,
        tuple(_on_aspects(reading, aspects) for reading in readings),
        [*rows.left_out, *(LeftOut(names[j], reason) for j, reason in sorted(reasons.items()))],
        [names[j] for j in structure.subjects],
        counted,
        Strata(roles.stratum.name, len(np.unique(roles.stratum.codes))) if roles.stratum else None,
        [*notices, *_shared_ids(counted), *structure.notices],
    )


def _check_strata(stratum: Profile | None) -> list[Notice]:
    if stratum is None:
        return []
    lone = int(stratum.counts[:, np.count_nonzero(stratum.counts, axis=0) == 1].sum())
    if lone == len(stratum.cells):
        raise InvalidInput(
            f"no value of strata_column {quoted(stratum.name)} is in more than one sample, which "
            "leaves nothing to compare; if it names subjects, use cluster_column"
        )
    message = f"{lone:,} row(s) are in a stratum that has no other sample to compare them with."
    return [Notice("lone_strata", message)] if lone else []


def _declared(
    rows: Gathered, roles: Roles, plain: Trial, options: SampleOptions
) -> Structure | None:
    if (subject := roles.subject) is not None:
        if subject.values_per_sample.max() == 1 and not subject.missing:
            raise InvalidInput(
                f"cluster_column {quoted(subject.name)} has one subject in each sample, which "
                "leaves nothing to permute; name the column that identifies subjects"
            )
        trial = in_clusters(rows, plain, subject.name, subject.codes, declared=True)
        return replace(settled(trial), maybe_ids=other_numberings(list(roles.profiles.values())))
    if options.block_size is None:
        return None
    if options.block_size == 1:
        return settled(plain)
    return declared_blocks(rows, plain, options.block_size)


def _detected(rows: Gathered, roles: Roles, plain: Trial, relabels: bool) -> Structure:
    profiles = list(roles.profiles.values())
    sortable = [
        j
        for j in range(len(rows.columns))
        if j in roles.compared or roles.left_out.get(j) == "excluded"
    ]
    found = (
        find_nested(rows, plain, profiles)
        or find_pairs(rows, plain, profiles)
        or find_shared_subjects(rows, plain, profiles)
        or find_series(rows, plain, sortable)
        or (find_aligned(rows, plain) if relabels else None)
    )
    if found is None:
        return settled(plain)
    if relabels:
        return found
    columns = found.readings[0].trials[0].columns
    return settled(replace(plain, columns=columns), notice=_IGNORED, subjects=found.subjects)


def _with_and_without(
    rows: Gathered, readings: tuple[Reading, ...], maybe_ids: list[int], options: SampleOptions
) -> tuple[Reading, ...]:
    """The cautious reading leaves out the columns that may be ids, and the bold one has them."""
    cautious, bold = readings[0], readings[-1]
    maybe_ids = [j for j in bold.trials[0].columns if j in maybe_ids]
    if not maybe_ids or not without(cautious.trials[0], maybe_ids).columns:
        return readings
    names = [rows.columns[j].name for j in maybe_ids]
    trials = tuple(without(trial, maybe_ids) for trial in cautious.trials)
    every = [rows.columns[j].name for j in bold.trials[0].columns]
    return (
        _and(
            replace(cautious, trials=tuple(trial for trial in trials if trial.columns)),
            f"{quoted(*names)} only numbers or labels the rows",
            Settling(exclude=[*(options.exclude or ()), *names]),
        ),
        _and(bold, f"{quoted(*names)} was measured", Settling(columns=every)),
    )


def _and(reading: Reading, assumes: str, options: Settling) -> Reading:
    added = {name: value for name, value in asdict(options).items() if value is not None}
    clauses = " and ".join(filter(None, [reading.assumes, assumes]))
    return replace(reading, assumes=clauses, options=replace(reading.options, **added))


def _on_aspects(reading: Reading, aspects: Aspects) -> Reading:
    def positions(trial: Trial) -> tuple[int, ...]:
        marks = [mark for j, mark in aspects.of_presence.items() if j not in trial.columns]
        return (*(k for j in trial.columns for k in aspects.of_values[j]), *marks)

    trials = tuple(replace(trial, columns=positions(trial)) for trial in reading.trials)
    return replace(reading, trials=trials)


def _identifies(profile: Profile) -> bool:
    """Row numbers that restart in each sample are the same by construction."""
    restarts = profile.consecutive and profile.counts[:, 0].all() and profile.values[0] <= 1
    return profile.whole and not (restarts and profile.hint in ("counter", "none"))


def _shared_ids(ids: list[IdColumn]) -> list[Notice]:
    return [
        Notice(
            "shared_ids",
            f"{entry.shared:,} value(s) of {quoted(entry.column)} occur in more than one sample.",
        )
        for entry in ids
        if entry.shared
    ]
