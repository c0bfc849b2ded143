"""Match the columns of two tables by name, and give their categories one set of codes."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from edgecount.base.arrays import Floats
from edgecount.base.errors import InvalidInput
from edgecount.design.options import SampleOptions
from edgecount.design.summary import LeftOut
from edgecount.tables.names import name_hint
from edgecount.tables.table import Column, Table, as_codes, name_key, position_names, quoted

_MANY_KEYS = 100_000
_INITIALS = {"true": "y", "t": "y", "yes": "y", "false": "n", "f": "n", "no": "n"}


def _is_positional(table: Table) -> bool:
    return table.header is None or (
        [column.name for column in table.header] == position_names(len(table.header))
    )


def match_columns(
    first: Table, second: Table, options: SampleOptions
) -> tuple[list[tuple[int, int]], list[LeftOut]]:
    """Positions of the same column in each table, and the columns that need no partner."""
    widths = first.values.shape[1], second.values.shape[1]
    if widths[0] == widths[1] and (_is_positional(first) or _is_positional(second)):
        return [(j, j) for j in range(widths[0])], []
    if first.header is None or second.header is None:
        raise InvalidInput(
            f"x has {widths[0]} columns and y has {widths[1]}; a matrix is matched by position, "
            "so every row of both samples needs the same columns"
        )
    # Letter case tells columns apart only where one table has both spellings.
    clashes = {
        key
        for header in (first.header, second.header)
        for key, count in Counter(name_key(column.name) for column in header).items()
        if count > 1
    }
    ours, theirs = (
        {c.name if name_key(c.name) in clashes else name_key(c.name): j for j, c in enumerate(h)}
        for h in (first.header, second.header)
    )
    lone = {
        "x": [first.header[j] for key, j in ours.items() if key not in theirs],
        "y": [second.header[j] for key, j in theirs.items() if key not in ours],
    }
    pairs = [(j, theirs[key]) for key, j in ours.items() if key in theirs]
    return pairs, _excuse_lone_columns(lone, options)


def _excuse_lone_columns(lone: dict[str, list[Column]], options: SampleOptions) -> list[LeftOut]:
    """A column that one table lacks is an error, unless it would not have been used."""
    excluded = set(map(name_key, options.exclude or ()))
    needed = set(
        map(
            name_key,
            [*(options.columns or ()), options.cluster_column or "", options.strata_column or ""],
        )
    )
    left_out, complaints = [], []
    for side, columns in lone.items():
        unexcused = []
        for column in columns:
            key = name_key(column.name)
            if key not in needed and (options.columns or key in excluded):
                left_out.append(LeftOut(column.name, "excluded"))
            elif key not in needed and (key == "id" or name_hint(column.name) == "counter"):
                left_out.append(LeftOut(column.name, "id"))
            else:
                unexcused.append(column.name)
        if unexcused:
            complaints.append(f"only {side} has column {quoted(*unexcused)}")
    if complaints:
        raise InvalidInput(
            f"{', and '.join(complaints)}; give both tables the same columns, or choose with "
            "the option columns or exclude"
        )
    return left_out


def stack_tables(first: Table, second: Table, pairs: list[tuple[int, int]]) -> Table:
    kind = np.result_type(first.values, second.values)
    values = np.empty((len(first) + len(second), len(pairs)), kind, order="F")
    ours, theirs, joined = first.columns, second.columns, []
    for k, (i, j) in enumerate(pairs):
        top, bottom = values[: len(first), k], values[len(first) :, k]
        top[:], bottom[:] = first.values[:, i], second.values[:, j]
        name = theirs[j].name if ours[i].name == str(i) else ours[i].name
        joined.append(replace(_join(ours[i], top, theirs[j], bottom), name=name))
    return Table(values, tuple(joined))


def _join(ours: Column, top: Floats, theirs: Column, bottom: Floats) -> Column:
    """One description for both halves of a column, whose codes are rewritten to fit it."""
    problem = f"x: {ours.problem}" if ours.problem else theirs.problem and f"y: {theirs.problem}"
    types = {ours.type, theirs.type} - {"empty"}
    if "category" not in types or "empty" in (ours.type, theirs.type):
        kept = theirs if ours.type in ("empty", "boolean") and theirs.type != "empty" else ours
        if types == {"date", "number"} or types == {"date", "boolean"}:
            problem = _mismatch(ours, theirs)
        return replace(kept, single=ours.single or theirs.single, problem=problem)
    left, right = (as_codes(*half) for half in ((ours, top), (theirs, bottom)))
    if not types <= {"category", "boolean"}:
        # Values that are all among the other side's labels are those labels.
        values, known = (right, left) if ours.labels else (left, right)
        problem = problem or (None if set(values) <= set(known) else _mismatch(ours, theirs))
    if len(left) == len(top) and len(right) == len(bottom) and len(left) > _MANY_KEYS:
        labels = list(dict.fromkeys((*left, *right)))  # keys, which are not worth sorting
    else:
        right = _respelled(right, left, _fold_boolean if "boolean" in types else str.casefold)
        labels = sorted({*left, *right})
    code = dict(zip(labels, range(len(labels)), strict=True))
    for own, cells in ((left, top), (right, bottom)):
        lookup = np.append(np.fromiter(map(code.__getitem__, own), np.float64, len(own)), np.nan)
        cells[:] = lookup[np.nan_to_num(cells, nan=-1).astype(np.int64)]
    return Column(ours.name, "category", tuple(labels), problem=problem)


def _mismatch(ours: Column, theirs: Column) -> str:
    return (
        f"column {quoted(ours.name)} has type {ours.type} in x but {theirs.type} in y; "
        "write it the same way in both"
    )


def _fold_boolean(label: str) -> str:
    return _INITIALS.get(label.casefold(), label.casefold())


def _respelled(
    labels: tuple[str, ...], others: tuple[str, ...], fold: Callable[[str], str]
) -> tuple[str, ...]:
    """MALE becomes the other table's male, unless letter case tells labels apart in either."""
    spelling = {fold(label): label for label in others}
    folded = [fold(label) for label in labels]
    if len(spelling) < len(others) or len(set(folded)) < len(labels):
        return labels
    return tuple(map(spelling.get, folded, labels))
