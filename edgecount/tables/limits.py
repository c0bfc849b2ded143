"""Limits on what a small input may grow into. They are checked before the memory is taken."""

from dataclasses import dataclass, field
from threading import Lock

from edgecount.base.errors import InvalidInput
from edgecount.tables.table import check_size

SMALL_FILE_BYTES = 2048
SMALL_FILE_CELLS = 500_000
CELLS_PER_FURTHER_BYTE = 1000
BYTES_PER_CELL = 5
"""So a file may unpack to more bytes than gzip can reach."""
COLUMN_COST = 100
"""A column takes as much memory as this many cells, however few rows it has."""
SPARSE_CELLS = 1_000_000
CELLS_PER_FILLED_CELL = 50

_REMEDY = "if it is meant to be so repetitive, save it as uncompressed CSV with every cell written"


class UnpacksTooLarge(InvalidInput):
    """The files unpack to more than the caller's `max_bytes`."""


@dataclass
class Allowance:
    """What the files of one sample may still become."""

    packed: int
    max_bytes: int | None = None
    """A limit on the files that come out of archives."""
    extracted: int = 0
    unpacked: int = 0
    rows: int = 0
    cells: int = 0
    _lock: Lock = field(default_factory=Lock)
    """Several threads may read files."""

    @property
    def most_bytes(self) -> int:
        return BYTES_PER_CELL * self.most_cells

    @property
    def most_cells(self) -> int:
        return SMALL_FILE_CELLS + CELLS_PER_FURTHER_BYTE * max(self.packed - SMALL_FILE_BYTES, 0)

    def take_bytes(self, count: int) -> None:
        with self._lock:
            self.unpacked += count
        self._check(self.unpacked, self.most_bytes, "bytes")

    def take_extracted(self, count: int) -> None:
        self.extracted += count
        if self.max_bytes is not None and self.extracted > self.max_bytes:
            raise UnpacksTooLarge(
                f"the file unpacks to more than the limit of {self.max_bytes:,} bytes; "
                "send fewer rows, or Parquet"
            )
        self.take_bytes(count)

    def take_cells(self, rows: int, columns: int) -> None:
        with self._lock:
            self.rows += rows
        check_size("the file", self.rows, columns)
        self.take_values(max(rows, COLUMN_COST) * columns)

    def take_values(self, count: int) -> None:
        with self._lock:
            self.cells += count
        self._check(self.cells, self.most_cells, "cells")

    def _check(self, count: int, limit: int, what: str) -> None:
        if count > limit:
            raise InvalidInput(
                f"the file unpacks to too many {what}; the limit is {limit:,} for a file of "
                f"{self.packed:,} bytes; {_REMEDY}"
            )


@dataclass
class Spread:
    """Counts the cells that records and lists spread into, most of which may be empty."""

    source: str
    excess: int = 0

    def add(self, rows: int, columns: int, filled: int) -> None:
        check_size(self.source, rows, columns)
        self.excess += rows * columns - CELLS_PER_FILLED_CELL * filled
        if self.excess > SPARSE_CELLS:
            raise InvalidInput(
                f"{self.source} would spread {filled:,} values over {rows:,} rows and "
                f"{columns:,} columns; the limit is {CELLS_PER_FILLED_CELL} cells for each value. "
                "Give the rows the same keys"
            )
