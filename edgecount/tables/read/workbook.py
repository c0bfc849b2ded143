"""Excel workbooks. Each cell keeps its own type, so a remark never rounds the numbers above it."""

import warnings
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

from edgecount.base.errors import InvalidInput
from edgecount.tables.limits import Allowance, Spread
from edgecount.tables.options import ReadOptions
from edgecount.tables.parse.numerals import decimal_mark
from edgecount.tables.raw import from_objects, written
from edgecount.tables.read.layout import HEAD_ROWS, find_layout, trim
from edgecount.tables.read.part import Part
from edgecount.tables.read.sheets import Grid, open_sheets
from edgecount.tables.table import name_key, quoted


def read_workbook(path: Path, options: ReadOptions, allowance: Allowance) -> Part:
    grid, strays = _without_strays(_chosen_sheet(path, options, allowance))
    rows = zip(*(column[:HEAD_ROWS] for column in grid), strict=True)
    layout = find_layout([[(written(c) or "").strip() for c in row] for row in rows], options)
    bodies, spread = [column[layout.start :] for column in grid], Spread("the file")
    raws = [next(from_objects(*pair, spread)) for pair in zip(layout.names, bodies, strict=True)]
    columns, dropped = trim(raws, layout)
    mark = decimal_mark(cell for body in bodies for cell in body[:HEAD_ROWS] if type(cell) is str)
    notes = [f"Skipped {strays} cell(s) apart from the table."] if strays else []
    return Part(columns, [*layout.notes, *notes, *dropped], mark)


def _chosen_sheet(path: Path, options: ReadOptions, allowance: Allowance) -> Grid:
    with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
        sheets = open_sheets(file, allowance)
        grids = {
            sheet.name: sheet.grid(options.skip_rows or 0)
            for sheet in sheets
            if (name_key(sheet.name) == name_key(options.sheet) if options.sheet else sheet.visible)
        }
    grids = {name: grid for name, grid in grids.items() if any(map(_filled, grid))}
    # A cover or a sheet of notes is one column of text.
    grids = {name: grid for name, grid in grids.items() if _holds_table(grid)} or grids
    if len(grids) != 1:
        found = "several sheets hold data" if grids else "found no such sheet with data"
        names = quoted(*(sheet.name for sheet in sheets))
        raise InvalidInput(f"{found}; set the option sheet to one of {names}")
    [grid] = grids.values()
    allowance.take_cells(len(grid[0]), len(grid))
    return grid


def _filled(column: Sequence[Any]) -> int:
    return len(column) - column.count(None)


def _holds_table(grid: Grid) -> bool:
    used = [column for column in grid if _filled(column)]
    return len(used) > 1 or sum(isinstance(cell, int | float) for cell in used[0]) > 1


def _without_strays(grid: Grid) -> tuple[Grid, int]:
    """Drop empty columns, and a lone cell with an empty column on either side."""
    blocks = [list(run) for used, run in groupby(grid, lambda one: _filled(one) > 0) if used]
    tables = [block for block in blocks if sum(map(_filled, block)) > 1] or blocks
    return [column for block in tables for column in block], len(blocks) - len(tables)
