"""The cells of a workbook's sheets, at a cost in proportion to those that are filled."""

import zipfile
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import partial, reduce
from itertools import islice
from string import ascii_uppercase
from typing import Any, BinaryIO, NamedTuple

import polars as pl
from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from edgecount.base.errors import InvalidInput
from edgecount.tables.limits import Allowance, Spread

MAX_WORKBOOK_BYTES = 2 << 30
"""Of a workbook once unpacked."""

_BLOCK = 1 << 24
_LAST_ROW = 1 << 20
_FREE_EMPTY_CELLS = 500_000

Grid = list[Sequence[Any]]
"""The columns of a sheet, with None for an empty cell."""


class Sheet(NamedTuple):
    name: str
    visible: bool
    grid: Callable[[int], Grid]
    """Loads the cells below a number of rows."""


def open_sheets(file: BinaryIO, allowance: Allowance) -> list[Sheet]:
    """With calamine, which is several times as fast as openpyxl, wherever it can be used."""
    with zipfile.ZipFile(file) as archive:
        size = sum(member.file_size for member in archive.infolist())
        if size > MAX_WORKBOOK_BYTES:
            raise InvalidInput("the workbook unpacks to over 2 GB; save it as CSV or Parquet")
        allowance.take_bytes(size)
        if _is_compact(archive, allowance):
            with suppress(CalamineError):  # It refuses the zip headers of some writers.
                return _dense_sheets(file)
    return _streamed_sheets(file, allowance)


def _dense_sheets(file: BinaryIO) -> list[Sheet]:
    def grid(name: str, skip: int) -> Grid:
        sheet = book.get_sheet_by_name(name, load_merged_cells=False)
        rows = sheet.to_python(skip_empty_area=False, empty_as_none=True)
        return list(zip(*rows[skip:], strict=True))

    file.seek(0)
    book = CalamineWorkbook.from_filelike(file)
    return [
        Sheet(sheet.name, sheet.visible == SheetVisibleEnum.Visible, partial(grid, sheet.name))
        for sheet in book.sheets_metadata
        if sheet.typ == SheetTypeEnum.WorkSheet
    ]


def _streamed_sheets(file: BinaryIO, allowance: Allowance) -> list[Sheet]:
    from openpyxl import load_workbook

    def grid(sheet: Any, skip: int) -> Grid:
        sheet.reset_dimensions()
        return _filled_part(islice(sheet.values, skip, _LAST_ROW), allowance)

    return [
        Sheet(sheet.title, sheet.sheet_state == "visible", partial(grid, sheet))
        for sheet in load_workbook(file, read_only=True, data_only=True).worksheets
    ]


def _is_compact(archive: zipfile.ZipFile, allowance: Allowance) -> bool:
    """Whether calamine is safe. It holds every cell up to the last, and copies all text."""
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
            ends > placed + 10 or bottom * right > 4 * ends + _FREE_EMPTY_CELLS
        ):
            return False
        cells += ends
    return cells * longest <= allowance.most_bytes


def _place(letters: str) -> int:
    """1 for column A, and 27 for AA."""
    return reduce(lambda number, letter: 26 * number + ord(letter) - ord("@"), letters, 0)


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
