"""Decide what each column is for. No rule here looks at the order of the rows.

A column is left out only if its values say nothing about the distribution: ids, and dates that
stamp the rows. Where that is in doubt, the test is read both with the column and without it.
"""

import itertools
import re
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from edgecount.base.errors import InvalidInput
from edgecount.design.columns.profile import Profile
from edgecount.design.gather import Gathered
from edgecount.design.options import SampleOptions
from edgecount.design.summary import Reason
from edgecount.tables.names import ends_in_id, is_unnamed, names_a_unit
from edgecount.tables.table import quoted

Role = Literal["measurement", "category", "text", "category_and_text", "maybe_id"]

_FEWEST_TO_TELL = 10
"""Fewer rows can look like a numbering, or like a series of dates, by chance."""
_LONGEST_SCALE = 100
"""Summary tables have a row for each age or score, but such scales end at about 100 values."""
_MANY_PHRASES = 20
"""With fewer labels that occur once, they may be rare categories."""
_LONG_TAIL = 0.2
"""If this share of the rows have a label of their own, categories alone would miss those rows."""
EPOCH_NUMBERS = 1e8
"""Larger numbers in a column that is named like a time are seconds, or less, since 1970."""
_UNEVEN_MONTHS = 1.11
_PROBE = 200
_KEY = re.compile(r"(?=\S*\d)[\w#.:-]{1,64}")


@dataclass
class Roles:
    """By the position of a column."""

    compared: dict[int, Role] = field(default_factory=dict)
    left_out: dict[int, Reason] = field(default_factory=dict)
    profiles: dict[int, Profile] = field(default_factory=dict)
    """The columns whose use the options leave open. They may tell which rows go together."""
    subject: Profile | None = None
    stratum: Profile | None = None


def assign_roles(rows: Gathered, options: SampleOptions) -> Roles:
    roles = Roles()
    categorical = set(rows.find(options.categorical, "categorical"))
    chosen = set(rows.find(options.columns, "columns"))
    excluded = set(rows.find(options.exclude, "exclude"))
    roles.subject = _declared(rows, roles, options.cluster_column, "cluster_column", "subject")
    roles.stratum = _declared(rows, roles, options.strata_column, "strata_column", "stratum")
    for j, column in enumerate(rows.columns):
        if j == rows.group_position or j in roles.left_out:
            continue
        if rows.named and column.type != "empty" and j not in chosen | categorical:
            roles.profiles[j] = Profile(rows, j)
        if j in excluded or (chosen and j not in chosen):
            roles.left_out[j] = "excluded"
        elif column.type == "empty":
            roles.left_out[j] = "empty"
        elif j in categorical:
            roles.compared[j] = "category"
        elif j not in roles.profiles:
            roles.compared[j] = _as_asked(Profile(rows, j)) if column.labels else "measurement"
        elif (role := _role(roles.profiles[j])) in ("id", "time_index"):
            roles.left_out[j] = role
        else:
            roles.compared[j] = role
    if rows.distances is not None:
        roles.left_out |= dict.fromkeys(roles.compared, "excluded")
        roles.compared = {}
        return roles
    _keep_a_lone_column(roles)
    _check(rows, roles)
    return roles


def _declared(
    rows: Gathered, roles: Roles, name: str | None, option: str, reason: Reason
) -> Profile | None:
    if name is None:
        return None
    [position] = rows.find([name], option)
    if position == rows.group_position or position in roles.left_out:
        raise InvalidInput("group_column, cluster_column and strata_column must all differ")
    roles.left_out[position] = reason
    return Profile(rows, position)


def _as_asked(profile: Profile) -> Role:
    return "measurement" if profile.column.problem or not profile.text else _text_role(profile)


def _role(profile: Profile) -> Role | Literal["id", "time_index"]:
    if profile.column.type == "date":
        return "time_index" if _stamps_rows(profile) else "measurement"
    if _counts_from_1970(profile) and _stamps_rows(profile):
        return "time_index"
    if is_unnamed(profile.name) or profile.name == "rownames":
        return "id" if profile.unique or profile.apart else _as_asked(profile)
    if not profile.whole:
        return "measurement"
    if profile.hint in ("subject", "id", "counter"):
        return _role_of_named_id(profile)
    if profile.column.problem:
        is_key = ends_in_id(profile.name) and profile.unique  # such as 8002756 beside S121864
        return "id" if is_key else "measurement"  # and so refused
    if profile.text:
        many = len(profile.cells) >= 2 * _FEWEST_TO_TELL or not profile.shared
        return "id" if many and profile.unique and all(_keys(profile)) else _text_role(profile)
    return _role_of_whole_numbers(profile)


def _role_of_named_id(profile: Profile) -> Role | Literal["id"]:
    """Values that recur across the samples are categories, whatever the column is called."""
    if profile.unique:
        return "text" if profile.text and len(set(_keys(profile))) > 1 else "id"
    if profile.apart and (names_a_unit(profile.name) or profile.hint == "counter"):
        return "id"
    if len(profile.values) == len(profile.counts) and np.all(profile.values_per_sample == 1):
        return "maybe_id"  # such as batch_id, which only says which sample this is
    if profile.hint != "counter" or profile.text:
        return "category"
    return "id" if np.all(2 * profile.values_per_sample > profile.rows.sizes) else "measurement"


def _role_of_whole_numbers(profile: Profile) -> Role | Literal["id"]:
    """Independent draws do not fill their range once each, but row numbers and scales do."""
    head = profile.head(min(_PROBE, profile.rows.sizes[0]))
    if len(profile.cells) < _FEWEST_TO_TELL or 2 * len(np.unique(head)) < len(head):
        return "measurement"
    if profile.missing or profile.counts.max() > 1 or not profile.consecutive:
        return "measurement"
    if len(profile.values) >= _LONGEST_SCALE:
        return "id"
    return "measurement" if profile.counts.all() else "maybe_id"


def _text_role(profile: Profile) -> Role:
    own = int(np.count_nonzero(profile.counts.sum(axis=0) == 1))
    if own < max(_MANY_PHRASES, _LONG_TAIL * len(profile.cells)):
        return "category"
    return "text" if profile.unique else "category_and_text"


def _keys(profile: Profile) -> list[bool]:
    """For each sample that has labels, whether they are keys such as AB-0042, or UUIDs."""
    labels, verdicts = profile.column.labels, []
    for own in profile.counts:
        if len(values := profile.values[own > 0]):
            probe = values[:: 1 + len(values) // _PROBE]
            keys = sum(_KEY.fullmatch(labels[int(value)]) is not None for value in probe)
            verdicts.append(keys >= 0.9 * len(probe))
    return verdicts


def _counts_from_1970(profile: Profile) -> bool:
    named = profile.hint == "time" and not profile.column.labels
    return named and bool(np.all(profile.values > EPOCH_NUMBERS))


def _stamps_rows(profile: Profile) -> bool:
    """Whether dates say only when each row was taken: a regular series, or a log's clock."""
    series = [profile.values[own > 0] for own in profile.counts]
    if min(map(len, series)) == 0 or len(profile.cells) < _FEWEST_TO_TELL:
        return False
    if profile.hint == "time":
        series.sort(key=lambda values: values[0])
        if all(a[-1] <= b[0] for a, b in itertools.pairwise(series)):
            return True
    steps = [np.diff(values) for values in series]
    regular = all(len(step) and step.max() <= _UNEVEN_MONTHS * step.min() for step in steps)
    return bool(regular and profile.counts.max() == 1)


def _keep_a_lone_column(roles: Roles) -> None:
    """If nothing else is left, a column that only looked like a numbering is the measurement."""
    if set(roles.compared.values()) - {"maybe_id"}:
        return
    roles.compared = dict.fromkeys(roles.compared, "measurement")
    for j, profile in roles.profiles.items():
        if roles.left_out.get(j) in ("id", "time_index") and profile.hint in ("none", "time"):
            del roles.left_out[j]
            roles.compared[j] = "text" if profile.text else "measurement"


def _check(rows: Gathered, roles: Roles) -> None:
    for j, role in roles.compared.items():
        problem = rows.columns[j].problem
        if problem and (role == "measurement" or not rows.columns[j].labels):
            raise InvalidInput(
                f"{problem}. Or list the column in the option categorical or exclude"
            )
    if not roles.compared and "empty" not in roles.left_out.values():
        ids = [rows.columns[j].name for j, reason in roles.left_out.items() if reason == "id"]
        advice = f"; {quoted(*ids)} looks like an id, so name it in the option columns to use it"
        raise InvalidInput("no column is left to compare" + (advice if ids else ""))
