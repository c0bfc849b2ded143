"""What one file holds, and several such parts as one sample."""

from dataclasses import dataclass, field, replace

import polars as pl

from edgecount.base.errors import InvalidInput
from edgecount.tables.build import named_apart
from edgecount.tables.parse.numerals import Mark
from edgecount.tables.raw import RawColumn, cell_text
from edgecount.tables.table import name_key, quoted


@dataclass(frozen=True)
class Part:
    columns: list[RawColumn]
    notes: list[str] = field(default_factory=list)
    mark: Mark | None = None
    points_may_group: bool = False
    keyed: bool = False
    """True for records, which leave out a column that has no values."""

    @property
    def rows(self) -> int:
        return len(self.columns[0].cells) if self.columns else 0


NamedPart = tuple[list[str], Part]
"""With the files that it came from."""


def join_parts(files: list[NamedPart]) -> Part:
    """One part's rows after another's. The meaning of a column is then worked out on all of it."""
    files = [(names, part) for names, part in files if part.rows] or files[:1]
    named, parts = [(names[0], part) for names, part in files], [part for _, part in files]
    joined_names = [name for names, _ in files for name in names]
    if len(joined_names) == 1:
        return parts[0]
    notes = [f"Joined {len(joined_names)} files: {quoted(*joined_names)}."]
    keyed: list[dict[str, RawColumn]] = []
    for name, part in named:
        columns, renamed = named_apart(part.columns, quoted(name))
        loose = {name_key(column.name): column for column in columns}
        keyed.append(loose if len(loose) == len(columns) else {c.name: c for c in columns})
        notes += [*part.notes, *renamed]
    every = {key: column.name for columns in reversed(keyed) for key, column in columns.items()}
    for (name, part), own in zip(named, keyed, strict=True):
        if not part.keyed and (lacking := [every[key] for key in every if key not in own]):
            raise InvalidInput(
                f"{quoted(name)} lacks column {quoted(*lacking)}, which another file of the "
                "sample has; give every file the same columns"
            )
    marks = {part.mark for part in parts} - {None}
    joined = [
        _stacked([own.get(key) or _blank(part) for own, part in zip(keyed, parts, strict=True)])
        for key in keyed[0] | every
    ]
    return Part(
        [replace(raw, name=every[key]) for raw, key in zip(joined, keyed[0] | every, strict=True)],
        list(dict.fromkeys(notes)),
        next(iter(marks)) if len(marks) == 1 else None,
        len(marks) != 1 and any(part.points_may_group or part.mark == "," for part in parts),
    )


def _blank(part: Part) -> RawColumn:
    return RawColumn("", pl.repeat(None, part.rows, eager=True))


def _stacked(pieces: list[RawColumn]) -> RawColumn:
    types = {piece.cells.dtype for piece in pieces if piece.cells.count()}
    numbers = None
    if len(types) < 2 or all(dtype.is_numeric() for dtype in types):
        common = types.pop() if len(types) == 1 else pl.Float64()
        cells = [piece.cells.cast(common) for piece in pieces]
    else:
        cells = [cell_text(piece.cells) for piece in pieces]
    if cells[0].dtype == pl.String and any(map(_has_numbers, pieces)):
        numbers = pl.concat(map(_numbers, pieces))
    categorical = any(piece.categorical for piece in pieces)
    problem = next((piece.problem for piece in pieces if piece.problem), None)
    return RawColumn("", pl.concat(cells, rechunk=False), numbers, categorical, problem)


def _has_numbers(piece: RawColumn) -> bool:
    numbers = piece.cells if piece.cells.dtype.is_numeric() else piece.numbers
    return numbers is not None and numbers.count() > 0


def _numbers(piece: RawColumn) -> pl.Series:
    if piece.cells.dtype.is_numeric():
        return piece.cells.cast(pl.Float64)
    nothing = pl.repeat(None, len(piece.cells), dtype=pl.Float64, eager=True)
    return nothing if piece.numbers is None else piece.numbers
