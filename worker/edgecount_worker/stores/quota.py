"""The store's quota: what is kept until it expires, and whether more will fit."""

import math
import threading
import time
from collections.abc import Collection, Sequence
from contextlib import suppress

import msgspec

from edgecount_worker.errors import ShareFull, StoreFull, StoreUnavailable
from edgecount_worker.stores.base import Batch, Buffer, Entry, Store
from edgecount_worker.stores.shares import set_aside_for_others

KEPT = "kept"
"""The index of job and data set records by expiry. Its total is the bytes that they hold."""
CACHED = "cache"
"""The same for cache entries."""
OLD_CACHE = "cached"
"""Entries of version 0.1.0, under names that only the code that wrote them can work out."""

ORPHAN_SECONDS = 3600
STRAGGLER_SECONDS = 2.0
"""A write that timed out may still be carried out for this long after the store is back."""
ESTIMATE_SECONDS = 1.0


class _Owned(msgspec.Struct):
    owner: str


def held_index(owner: str) -> str:
    """One owner's part of KEPT."""
    return f"held-{owner}"


def kept_entries(owner: str, record: str, expires_at: float, size: int) -> list[Entry]:
    return [Entry(index, record, expires_at, size) for index in (KEPT, held_index(owner))]


class Quota:
    def __init__(self, store: Store, max_bytes: int, owners: Collection[str] = ()) -> None:
        self._store = store
        self._max_bytes = max_bytes
        self._owners = owners
        self._free = 0.0
        """What any key can surely take."""
        self._measured_at = 0.0
        self.blobs_begun = 0

    def admit(self, size: int, owner: str = "") -> None:
        """Refuse what does not fit, or takes another key's room. Cache entries give way first."""
        if size > self._free or time.monotonic() > self._measured_at + ESTIMATE_SECONDS:
            self._free = 0
            (kept, cached), room = self._store.totals([KEPT, CACHED]), self._store.room()
            all_inside = math.isinf(self._store.largest_inside)
            limit = min(self._max_bytes, kept + cached + room if all_inside else math.inf)
            if size > limit - kept:
                raise StoreFull
            aside = limit / 2 if len(self._owners) > 1 else 0
            if aside and size > limit - kept - self._set_aside(limit, owner):
                raise ShareFull
            if size > room and not self.make_room(size):
                raise StoreFull
            self._free, self._measured_at = min(limit - kept - aside, room), time.monotonic()
        self._free -= size

    def _set_aside(self, limit: float, owner: str) -> int:
        return set_aside_for_others(self._store, limit, owner, self._owners, held_index)

    def make_room(self, size: int) -> bool:
        """Evict cache entries until the disk or memory can take this much, if that can help."""
        size = int(min(size, self._store.largest_inside))
        while size > (room := self._store.room()):
            if size > room + self._store.total(CACHED) or not self.evict(limit=4):
                return False
        return True

    def write_blob(self, record: str, parts: Sequence[Buffer]) -> None:
        """Write the blob of a record to come. If the record never comes, the blob expires."""
        self.blobs_begun += 1
        entry = Entry(KEPT, record, self._store.now() + ORPHAN_SECONDS, sum(map(len, parts)))
        self._store.commit(Batch(index=[entry]))
        try:
            self._store.write_blob(record, parts)
        except StoreFull:
            self.erase(record)
            raise
        except StoreUnavailable:
            self.abandon(record)
            raise

    def abandon(self, record: str) -> None:
        """Have a blob swept as soon as the store answers, unless its record did arrive."""

        def expire() -> None:
            for _ in range(ORPHAN_SECONDS):
                with suppress(StoreUnavailable, StoreFull):
                    entry = Entry(KEPT, record, self._store.now() + STRAGGLER_SECONDS)
                    self._store.commit(Batch(expect={(record, "state"): None}, index=[entry]))
                    return
                time.sleep(1)

        threading.Thread(target=expire, name="abandoned blob", daemon=True).start()

    def erase(self, record: str) -> None:
        [state] = self._store.read(record, ["state"])
        owners = [msgspec.json.decode(state, type=_Owned).owner] if state else self._owners
        places = [(index, record) for index in (KEPT, *map(held_index, owners))]
        self._store.erase_blob(record)
        self._store.commit(Batch(erase=[record], unindex=places))

    def evict(
        self, *, limit: int, expiring_before: float = float("inf"), index: str = CACHED
    ) -> bool:
        """Drop the oldest cache entries, and say whether there were any."""
        names = self._store.members(index, below=expiring_before, limit=limit)
        self.drop_cached(names, index)
        return bool(names)

    def drop_old_cache(self) -> None:
        while self.evict(limit=1000, index=OLD_CACHE):
            pass

    def drop_cached(self, names: Sequence[str], index: str = CACHED) -> None:
        for name in names:
            self._store.erase_blob(name)
        if names:
            self._store.commit(Batch(unindex=[(index, name) for name in names]))
