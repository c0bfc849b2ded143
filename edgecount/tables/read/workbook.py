"""Excel workbooks. Each cell keeps its own type, so a remark never rounds the numbers above it."""

import warnings
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from functools import reduce
from itertools import groupby, islice
from pathlib import Path
from string import ascii_uppercase
from typing import Any

import polars as pl
from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from edgecount.base.errors import InvalidInput
from edgecount.tables.limits import FREE_CELLS, Allowance, Spread
from edgecount.tables.options import ReadOptions
from edgecount.tables.parse.numerals import decimal_mark
from edgecount.tables.raw import from_objects, written
from edgecount.tables.read.layout import HEAD_ROWS, find_layout, trim
from edgecount.tables.read.part import Part
from edgecount.tables.table import name_key, quoted

MAX_WORKBOOK_BYTES = 2 << 30
"""Of a workbook once unpacked."""

_BLOCK = 1 << 24
_LAST_ROW = 1 << 20
Grid = list[Sequence[Any]]
"""The columns of a sheet, with None for an empty cell."""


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
    with zipfile.ZipFile(path) as archive:
        size = sum(member.file_size for member in archive.infolist())
        if size > MAX_WORKBOOK_BYTES:
            raise InvalidInput("the workbook unpacks to over 2 GB; save it as CSV or Parquet")
        allowance.take_bytes(size)
        compact = _is_compact(archive, allowance)
    with path.open("rb") as file:  # Given a path, the readers would go by the suffix.
        book = CalamineWorkbook.from_filelike(file)
    grids, wanted, skip = {}, options.sheet, options.skip_rows or 0
    for sheet in book.sheets_metadata:
        visible = sheet.visible == SheetVisibleEnum.Visible
        asked = visible if wanted is None else name_key(sheet.name) == name_key(wanted)
        if asked and sheet.typ == SheetTypeEnum.WorkSheet:
            if compact:
                cells = book.get_sheet_by_name(sheet.name, load_merged_cells=False)
                rows = cells.to_python(skip_empty_area=False, empty_as_none=True)
                grid: Grid = list(zip(*rows[skip:], strict=True))
            else:
                grid = _filled_part(islice(_streamed_rows(path, sheet.name), skip, None), allowance)
            if any(map(_filled, grid)):
                grids[sheet.name] = grid
    # A cover or a sheet of notes is one column of text.
    grids = {name: grid for name, grid in grids.items() if _holds_table(grid)} or grids
    if len(grids) != 1:
        found = "several sheets hold data" if grids else "found no such sheet with data"
        raise InvalidInput(f"{found}; set the option sheet to one of {quoted(*book.sheet_names)}")
    [grid] = grids.values()
    allowance.take_cells(len(grid[0]), len(grid))
    return grid


def _is_compact(archive: zipfile.ZipFile, allowance: Allowance) -> bool:
    """Whether the quick reader is safe. It holds every cell up to the last, and copies all text."""
    longest = cells = 0
    for name in filter(lambda name: name.endswith(".xml"), archive.namelist()):
        placed = ends = bottom = right = 0
        with archive.open(name) as xml:
            while block := xml.read(_BLOCK):
                if "sharedstrings" in name.lower():
                    longest = max(longest, *map(len, block.split(b"si>")))
                    continue
                text = pl.Series([block.decode(errors="replace")])
                places = text.str.extract_all(r"""\sr=["'][A-Z]+\d{1,9}""").explode().drop_nulls()
                letters = places.str.slice(4).str.strip_chars_end("0123456789").unique()
                rows = places.str.slice(4).str.strip_chars_start(ascii_uppercase).cast(pl.Int64)
                bottom, right = max([bottom, *rows.top_k(1)]), max([right, *map(_place, letters)])
                placed, ends = placed + len(places), ends + block.count(b"c>")
        if "worksheets" in name and (
            ends > placed + 10 or bottom * right > 4 * ends + FREE_CELLS / 6
        ):
            return False
        cells += ends
    return cells * longest <= allowance.most_bytes


def _place(letters: str) -> int:
    """1 for column A, and 27 for AA."""
    return reduce(lambda number, letter: 26 * number + ord(letter) - ord("@"), letters, 0)


def _streamed_rows(path: Path, name: str) -> Iterator[Sequence[Any]]:
    from openpyxl import load_workbook

    with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
        sheet = load_workbook(file, read_only=True, data_only=True)[name]
        sheet.reset_dimensions()
        yield from islice(sheet.values, _LAST_ROW)


def _filled_part(rows: Iterable[Sequence[Any]], allowance: Allowance) -> Grid:
    """The sheet with each run of empty rows or columns cut to one."""
    kept: list[dict[int, Any]] = []
    for row in rows:
        cells = {j: cell for j, cell in enumerate(row) if cell not in (None, "")}
        allowance.take_bytes(sum(len(cell) for cell in cells.values() if type(cell) is str))
        if cells or (kept and kept[-1]):
            kept.append(cells)
    used = set().union(*kept)
    positions = sorted(used | {j + 1 for j in used})
    Spread("the sheet").add(len(kept), len(positions), sum(map(len, kept)))
    return [[cells.get(j) for cells in kept] for j in positions]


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
