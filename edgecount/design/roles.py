"""Decide what each column is for: a measurement, a category, an id, or the subject of its row.

No rule here looks at the order of the rows.
"""

import itertools
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from edgecount.base.arrays import Floats, Longs
from edgecount.base.errors import InvalidInput
from edgecount.design.gather import Gathered
from edgecount.design.options import SampleOptions
from edgecount.design.summary import Reason
from edgecount.tables.names import name_hint
from edgecount.tables.table import quoted

_ENOUGH = 10
"""Fewer rows or subjects than this can look like a numbering by chance."""
_FEW_LEVELS = {"subject": 5, "id": 19}
"""An id with no more values than this, shared by the samples, is a category such as store_id."""
_DENSE = 0.8
"""Row numbers still fill this share of their range after some rows were removed."""
_PROBE = 64


@dataclass
class Roles:
    """Positions of columns."""

    compared: list[int] = field(default_factory=list)
    categorical: set[int] = field(default_factory=set)
    left_out: dict[int, Reason] = field(default_factory=dict)
    subject: int | None = None


class _Profile:
    """Facts about one column, each worked out only if a rule asks."""

    def __init__(self, rows: Gathered, position: int) -> None:
        self.rows, self.position = rows, position
        self.column = rows.columns[position]
        self.hint = name_hint(self.column.name)
        self.text = self.column.type == "category"

    @cached_property
    def cells(self) -> Floats:
        return self.rows.cells(self.position)

    @cached_property
    def whole(self) -> bool:
        return self.column.type in ("category", "number") and not any(
            np.any(np.floor(part) < part) for part in (self.cells[:_PROBE], self.cells)
        )

    @cached_property
    def tallies(self) -> list[tuple[Floats, Longs]]:
        """For each sample, its distinct values and how often each occurs."""
        samples = self.rows.by_sample(self.cells)
        return [np.unique(cells[~np.isnan(cells)], return_counts=True) for cells in samples]

    @cached_property
    def distinct(self) -> Floats:
        return np.unique(np.concatenate([values for values, _ in self.tallies]))

    @cached_property
    def units(self) -> int:
        """Distinct values, counted in each sample separately."""
        return sum(len(values) for values, _ in self.tallies)

    @property
    def repeats(self) -> bool:
        return any(counts.max(initial=0) > 1 for _, counts in self.tallies)

    @property
    def nested(self) -> bool:
        """Whether hardly any value occurs in two samples."""
        return self.units <= 1.05 * len(self.distinct)

    @property
    def balanced(self) -> bool:
        return all(len(counts) and counts.min() == counts.max() for _, counts in self.tallies)

    @property
    def consecutive(self) -> bool:
        """Whether the values leave few gaps, in each sample or in all together."""
        return _dense(self.distinct) or all(_dense(values) for values, _ in self.tallies)


def _dense(values: Floats) -> bool:
    return (
        len(values) > 1 and float(values[-1]) - float(values[0]) < len(values) / _DENSE - 1 + 1e-9
    )


def assign_roles(rows: Gathered, options: SampleOptions) -> Roles:
    roles = Roles(categorical=set(rows.find(options.categorical, "categorical")))
    chosen = set(rows.find(options.columns, "columns"))
    excluded = set(rows.find(options.exclude, "exclude"))
    if options.cluster_column is not None:
        [roles.subject] = rows.find([options.cluster_column], "cluster_column")
        if roles.subject == rows.group_position:
            raise InvalidInput("cluster_column and group_column must be different columns")
    suspects = []
    for j, column in enumerate(rows.columns):
        if j == rows.group_position:
            continue
        wanted = j not in excluded and (not chosen or j in chosen)
        reason: Reason | None = None if wanted else "excluded"
        if j == roles.subject:
            reason = "subject"
        elif column.type == "empty":
            reason = reason or "empty"
        elif rows.named and j not in chosen | roles.categorical:
            profile = _Profile(rows, j)
            if wanted:
                reason = _reason_to_omit(profile, roles)
            if _may_be_subject(profile):
                suspects.append(profile)
        if reason is None:
            roles.compared.append(j)
        else:
            roles.left_out[j] = reason
    _keep_a_lone_column(rows, roles)
    if roles.subject is None and options.block_size is None:
        _detect_subject(suspects, rows, roles)
    _check(rows, roles)
    return roles


def _reason_to_omit(profile: _Profile, roles: Roles) -> Reason | None:
    if profile.column.type == "date":
        return "time_index" if _stamps_rows(profile) else None
    if not profile.whole:
        return None
    size = len(profile.cells)
    if profile.hint in _FEW_LEVELS:
        few = len(profile.distinct) <= _FEW_LEVELS[profile.hint]
        if few and profile.repeats and not profile.nested:
            roles.categorical.add(profile.position)
            return None
        return "id"
    if profile.hint == "counter":
        return "id" if profile.units > size / 2 or profile.nested else None
    if profile.text and profile.column.problem is None:
        unique = len(profile.column.labels) > size / 4 and profile.units >= 0.95 * size
        return "id" if unique and (size >= 2 * _ENOUGH or profile.nested) else None
    if profile.text or size < _ENOUGH:
        return None
    first = profile.rows.by_sample(profile.cells)[0][: 16 * _PROBE]
    counts_rows = len(np.unique(first)) == len(first) and profile.units == size
    return "id" if counts_rows and profile.consecutive else None


def _stamps_rows(profile: _Profile) -> bool:
    """Whether dates say only when each row was taken: a regular series, or a log's clock."""
    series = [values for values, _ in profile.tallies]
    if min(map(len, series)) == 0 or len(profile.cells) < _ENOUGH:
        return False
    if profile.hint == "time":
        series.sort(key=lambda values: values[0])
        if all(a[-1] <= b[0] for a, b in itertools.pairwise(series)):
            return True
    steps = [np.diff(values) for values in series]
    return not profile.repeats and all(len(s) and s.max() <= 1.11 * s.min() for s in steps)


def _may_be_subject(profile: _Profile) -> bool:
    if not profile.whole:
        return False
    if profile.hint in _FEW_LEVELS:
        return profile.repeats and profile.units > len(profile.rows.sizes)
    if not profile.text:
        first = profile.rows.by_sample(profile.cells)[0]
        if len(first) < _ENOUGH or len(first) % max(int(np.sum(first == first[0])), 1):
            return False
    # With no help from the name: many values that each own a few rows, as a design would have it.
    present = sum(int(counts.sum()) for _, counts in profile.tallies)
    many = all(len(values) >= _ENOUGH for values, _ in profile.tallies)
    if not many or present < len(profile.cells) or present < 1.5 * profile.units:
        return False
    if profile.text:
        return profile.nested or profile.balanced
    return profile.balanced and profile.consecutive and (profile.nested or profile.distinct[0] <= 1)


def _keep_a_lone_column(rows: Gathered, roles: Roles) -> None:
    """If nothing else is left, a column that only looked like a numbering is the measurement."""
    if not roles.compared:
        for j, reason in list(roles.left_out.items()):
            hint = name_hint(rows.columns[j].name)
            plain = rows.columns[j].type != "category" and hint in ("none", "time")
            if reason in ("id", "time_index") and plain:
                del roles.left_out[j]
                roles.compared.append(j)


def _detect_subject(suspects: list[_Profile], rows: Gathered, roles: Roles) -> None:
    """Take the best-named suspect, and of those the one with the largest clusters."""
    rank = {"subject": 0, "id": 1}
    suspects.sort(key=lambda p: (rank.get(p.hint, 2), not p.nested, p.units, p.column.name))
    for profile in suspects:
        others = [j for j in roles.compared if j != profile.position]
        if profile.position in roles.categorical or not others:
            continue
        # Permuting a few large clusters costs much power, so they must show that they matter.
        sure = profile.units >= (_ENOUGH if profile.hint == "subject" else 4 * _ENOUGH)
        if (
            (sure and profile.hint in rank)
            or (sure and profile.nested)
            or _clustered(profile, others)
        ):
            roles.subject, roles.compared = profile.position, others
            roles.left_out[profile.position] = "subject"
            return


def _clustered(profile: _Profile, positions: list[int]) -> bool:
    """Whether rows of one subject are alike: an F test on ranks within samples, in any column."""
    from scipy.special import fdtrc

    from edgecount.kernels.ranks import centred_ranks

    rows, p_values = profile.rows, []
    owners = [np.unique(part, return_inverse=True)[1] for part in rows.by_sample(profile.cells)]
    freedom = sum(int(owner.max()) for owner in owners)
    rest = len(profile.cells) - freedom - len(owners)
    for j in sorted(positions, key=lambda j: rows.columns[j].name)[:_PROBE]:
        between = total = 0.0
        for owner, cells in zip(owners, rows.by_sample(rows.cells(j)), strict=True):
            ranks = centred_ranks(np.nan_to_num(cells, nan=np.inf))
            between += float(np.sum(np.bincount(owner, ranks) ** 2 / np.bincount(owner)))
            total += float(ranks @ ranks)
        if total > 0 and freedom > 0 and rest > 0:
            ratio = between / freedom / max((total - between) / rest, 1e-12 * total)
            p_values.append(fdtrc(freedom, rest, ratio))
    return bool(p_values) and min(p_values) * len(p_values) < 0.01


def _check(rows: Gathered, roles: Roles) -> None:
    for j in roles.compared:
        problem = rows.columns[j].problem
        if problem and j not in roles.categorical:
            raise InvalidInput(
                f"{problem}. Or list the column in the option categorical or exclude"
            )
    if not roles.compared and "empty" not in roles.left_out.values():
        ids = [rows.columns[j].name for j, reason in roles.left_out.items() if reason == "id"]
        advice = f"; {quoted(*ids)} looks like an id, so name it in the option columns to use it"
        raise InvalidInput("no column is left to compare" + (advice if ids else ""))
