"""The store's quota: what is kept until it expires, and whether more will fit."""

import time
from collections.abc import Sequence

from edgecount_worker.errors import StoreFull
from edgecount_worker.stores.base import Batch, Buffer, Entry, Store

KEPT = "kept"
"""The index of job and data set records by expiry. Its total is the bytes that they hold."""
CACHED = "cached"
"""The same for cache entries."""

ORPHAN_SECONDS = 3600
ESTIMATE_SECONDS = 1.0


class Quota:
    def __init__(self, store: Store, max_bytes: int) -> None:
        self._store = store
        self._max_bytes = max_bytes
        self._free = 0.0
        self._measured_at = 0.0

    def admit(self, size: int) -> None:
        """Refuse what does not fit. Cache entries give way first."""
        if size > self._free or time.monotonic() > self._measured_at + ESTIMATE_SECONDS:
            allowed = self._max_bytes - self._store.total(KEPT)
            if size > allowed or not self.make_room(size):
                self._free = 0
                raise StoreFull
            self._free, self._measured_at = min(allowed, self._store.room()), time.monotonic()
        self._free -= size

    def make_room(self, size: int) -> bool:
        """Evict cache entries until the disk or memory can take this much, if that can help."""
        while size > (room := self._store.room()):
            if size > room + self._store.total(CACHED) or not self.evict(limit=4):
                return False
        return True

    def write_blob(self, record: str, parts: Sequence[Buffer]) -> None:
        """Write the blob of a record to come. If the record never comes, the blob expires."""
        entry = Entry(KEPT, record, self._store.now() + ORPHAN_SECONDS, sum(map(len, parts)))
        self._store.commit(Batch(index=[entry]))
        try:
            self._store.write_blob(record, parts)
        except StoreFull:
            self.erase(record)
            raise

    def erase(self, record: str) -> None:
        self._store.erase_blob(record)
        self._store.commit(Batch(erase=[record], unindex=[(KEPT, record)]))

    def evict(self, *, limit: int, expiring_before: float = float("inf")) -> bool:
        """Drop the oldest cache entries, and say whether there were any."""
        names = self._store.members(CACHED, below=expiring_before, limit=limit)
        self.drop_cached(names)
        return bool(names)

    def drop_cached(self, names: Sequence[str]) -> None:
        for name in names:
            self._store.erase_blob(name)
        if names:
            self._store.commit(Batch(unindex=[(CACHED, name) for name in names]))
