"""The embedded store: SQLite for records and indexes, and a file for each blob."""

import errno
import json
import mmap
import os
import sqlite3
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from edgecount.base.errors import InvalidInput
from edgecount_worker.errors import StoreFull, StoreUnavailable
from edgecount_worker.stores.base import BLOB_LOST, FORMAT, Batch, Buffer, Store
from edgecount_worker.stores.folder import DiskReserve, FolderLock

MAPPED_BYTES = 1 << 20
ELSEWHERE = "set EDGECOUNT_DATA_DIR to another folder"

SCHEMA = f"""
PRAGMA journal_mode = WAL;
BEGIN;
CREATE TABLE fields (record TEXT, field TEXT, value BLOB, PRIMARY KEY (record, field));
CREATE TABLE totals (name TEXT PRIMARY KEY, value INTEGER) WITHOUT ROWID;
CREATE TABLE entries (
    name TEXT, member TEXT, score REAL, size INTEGER, PRIMARY KEY (name, member)
) WITHOUT ROWID;
CREATE INDEX entries_by_score ON entries (name, score);
CREATE TRIGGER entry_added AFTER INSERT ON entries WHEN new.size BEGIN
    INSERT INTO totals VALUES (new.name, new.size)
    ON CONFLICT (name) DO UPDATE SET value = value + new.size;
END;
CREATE TRIGGER entry_removed AFTER DELETE ON entries WHEN old.size BEGIN
    UPDATE totals SET value = value - old.size WHERE name = old.name;
END;
PRAGMA user_version = {FORMAT};
COMMIT;
"""


class SqliteStore(Store):
    """Safe to share between threads, and between any number of processes on one machine."""

    def __init__(self, directory: Path) -> None:
        self._blobs = directory / "blobs"
        path = directory / "store.sqlite"
        try:
            self._blobs.mkdir(mode=0o700, parents=True, exist_ok=True)
            path.touch(mode=0o600)
        except OSError as error:
            raise InvalidInput(f"cannot use {directory} ({error.strerror}); {ELSEWHERE}") from None
        self._threads = threading.Lock()
        self._writers = FolderLock(self._blobs)
        self._reserve = DiskReserve(directory / "reserve")
        with translated_errors():
            self._db = sqlite3.connect(path, 2, isolation_level=None, check_same_thread=False)
        with self._turn():
            [(version,)] = self._db.execute("PRAGMA user_version")
            if version not in (0, FORMAT):
                raise InvalidInput(
                    f"{directory} holds data in format {version}, and this version reads format "
                    f"{FORMAT}; {ELSEWHERE}"
                )
            self._db.executescript("PRAGMA synchronous = NORMAL; PRAGMA secure_delete = ON;")
            if version == 0:
                self._db.executescript(SCHEMA)
            self._reserve.restore()

    @contextmanager
    def _turn(self) -> Iterator[None]:
        """Queue for the right to write. SQLite's own lock is polled, with milliseconds of sleep."""
        with translated_errors(), self._writers.held(), self._threads:
            yield

    def _rows(self, query: str, *arguments: object) -> list[Any]:
        with self._threads, translated_errors():
            return self._db.execute(query, arguments).fetchall()

    def _column(self, query: str, *arguments: object) -> list[Any]:
        return [value for (value,) in self._rows(query, *arguments)]

    def ping(self) -> None:
        if not os.access(self._blobs, os.W_OK):
            raise StoreUnavailable("the data folder cannot be written to")
        with self._turn():
            self._db.execute("SELECT 1 FROM totals LIMIT 1").fetchall()
            self._reserve.restore()

    def set_clock(self) -> None:
        """All processes read one clock."""

    def now(self) -> float:
        return time.time()

    def confirm(self, record: str, *, erased: bool = False) -> None:
        """There are no replicas."""

    def commit(self, batch: Batch) -> bool:
        if not all((self._blobs / name).exists() for name in batch.blobs):
            raise StoreUnavailable(BLOB_LOST)
        if batch.frees:  # SQLite logs a deletion like any other write, so it needs room too.
            return self._reserve.lend(lambda: self._commit(batch))
        return self._commit(batch)

    def _commit(self, batch: Batch) -> bool:
        with self._turn(), self._db:
            self._db.execute("BEGIN IMMEDIATE")
            for place, expected in batch.expect.items():
                query = "SELECT value FROM fields WHERE record = ? AND field = ?"
                if (self._db.execute(query, place).fetchone() or [None])[0] != expected:
                    return False
            self._apply(batch)
        return True

    def _apply(self, batch: Batch) -> None:
        run, now = self._db.executemany, self.now()
        run("DELETE FROM fields WHERE record = ?", [(record,) for record in batch.erase])
        run(
            "INSERT OR REPLACE INTO fields VALUES (?, ?, ?)",
            [(*place, value) for place, value in batch.put.items()],
        )
        run(
            "DELETE FROM entries WHERE name = ? AND member = ?",
            batch.unindex + [entry[:2] for entry in batch.index],
        )
        run(
            "INSERT INTO entries VALUES (?1, ?2, coalesce(?3, ?5), ?4)",
            [(*entry, now) for entry in batch.index],
        )
        run("INSERT OR IGNORE INTO entries VALUES (?, ?, 0, 0)", batch.enrol)
        run(
            "INSERT INTO totals VALUES (?, 1) ON CONFLICT (name) DO UPDATE SET value = value + 1",
            [(name,) for name in batch.count],
        )

    def read(self, record: str, fields: Sequence[str]) -> list[bytes | None]:
        query = """
            SELECT fields.value FROM json_each(?) AS wanted
            LEFT JOIN fields ON record = ? AND field = wanted.value ORDER BY wanted.key
        """
        return self._column(query, json.dumps(fields), record)

    def read_each(self, records: Sequence[str], field: str) -> list[bytes | None]:
        query = """
            SELECT fields.value FROM json_each(?) AS wanted
            LEFT JOIN fields ON record = wanted.value AND field = ? ORDER BY wanted.key
        """
        return self._column(query, json.dumps(records), field)

    def scores(
        self, index: str, *, below: float, limit: int, descending: bool = False
    ) -> dict[str, float]:
        query = "SELECT member, score FROM entries WHERE name = ? AND score < ? ORDER BY score"
        order = "DESC" if descending else "ASC"
        return dict(self._rows(f"{query} {order} LIMIT ?", index, below, limit))

    def totals(self, names: Sequence[str]) -> list[int]:
        query = """
            SELECT coalesce(totals.value, 0) FROM json_each(?) AS wanted
            LEFT JOIN totals ON name = wanted.value ORDER BY wanted.key
        """
        return self._column(query, json.dumps(names))

    def write_blob(self, name: str, parts: Sequence[Buffer], ttl: float | None = None) -> None:
        # The draft's name is fixed, so that erasing the blob also finds one left by a crash.
        draft = self._blobs / f"{name}.draft"
        # Only cache entries are written by two processes at once, and they carry a checksum.
        with translated_errors(), suppress(FileExistsError, FileNotFoundError):
            draft.unlink(missing_ok=True)
            with draft.open("xb") as file:
                file.writelines(parts)
            draft.replace(self._blobs / name)

    def read_blob(self, name: str) -> Buffer | None:
        path = self._blobs / name
        with translated_errors(), suppress(FileNotFoundError), path.open("rb") as file:
            if os.fstat(file.fileno()).st_size < MAPPED_BYTES:
                return file.read()
            return memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
        return None

    def erase_blob(self, name: str) -> None:
        with translated_errors():
            (self._blobs / f"{name}.draft").unlink(missing_ok=True)
            (self._blobs / name).unlink(missing_ok=True)

    def scrub(self) -> None:
        def checkpoint() -> None:
            with self._turn():
                self._db.execute("PRAGMA wal_checkpoint(TRUNCATE)")

        self._reserve.lend(checkpoint)

    def room(self) -> float:
        with translated_errors():
            return self._reserve.room()

    def risks(self) -> list[str]:
        return []


@contextmanager
def translated_errors() -> Iterator[None]:
    try:
        yield
    except sqlite3.OperationalError as error:
        if error.sqlite_errorcode == sqlite3.SQLITE_FULL:
            raise StoreFull from error
        raise StoreUnavailable(f"SQLite reports {error.sqlite_errorname}") from error
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise StoreFull from error
        raise StoreUnavailable(f"the disk reports: {error.strerror}") from error
