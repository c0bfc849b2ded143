"""A store that keeps its data sets and large blobs in a bucket, and all else in another store.

That other store stays the truth. A value's key is listed there before its first object is written
and until its last is deleted, so whatever a crash or an outage leaves behind is swept.
"""

import logging
import math
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from edgecount_worker.errors import StoreFull, StoreUnavailable
from edgecount_worker.stores.base import OBJECTS, Batch, Buffer, Entry, Store
from edgecount_worker.stores.datasets import PREFIX as DATASET
from edgecount_worker.stores.ids import new_id
from edgecount_worker.stores.objects.bucket import SILENCE_SECONDS, Bucket, Key
from edgecount_worker.stores.quota import ORPHAN_SECONDS, STRAGGLER_SECONDS

log = logging.getLogger(__name__)

LARGE_BYTES = 1 << 20
DELETED = "objects-deleted"
"""Keys to delete once more, since a write that timed out may have been carried out meanwhile."""
NEVER = 1e18
BATCH = 1000
PROBE_SECONDS = 1.0
LISTING_SECONDS = 6 * 3600

_FOLDER, _LISTED_AT = ("object_store", "folder"), ("object_store", "listed_at")
_VERSIONED = "the bucket keeps old versions, so deleting does not erase; turn versioning off"
_FULL = "the object store is full"


def _draft(name: str) -> str:
    """The record with the key of a value that is being written."""
    return f"object-draft-{name}"


def _pointer(name: str) -> str:
    return f"object-{name}"


def _key(stored: bytes | str) -> Key:
    key = Key.parse(stored if isinstance(stored, str) else stored.decode())
    assert key is not None
    return key


class ObjectStore(Store):
    largest_inside = LARGE_BYTES

    def __init__(self, inner: Store, url: str) -> None:
        self._inner = inner
        self._bucket = Bucket(url)
        self._risks: list[str] = []
        self._probed_at = self._failed_at = -math.inf

    def write_blob(self, name: str, parts: Sequence[Buffer], ttl: float | None = None) -> None:
        size = sum(map(len, parts))
        if size < LARGE_BYTES and not name.startswith(DATASET):
            self._inner.write_blob(name, parts, ttl)
            return self._erase_objects(name)
        key = Key(self._folder(), name, new_id(), size)
        self._point(_draft(name), key, self.now() + ORPHAN_SECONDS, Batch())
        try:
            self._bucket.write(key, parts)
        except (StoreFull, StoreUnavailable) as error:
            if isinstance(error, StoreUnavailable):
                self._failed_at = time.monotonic()
            self._discard(key)
            raise
        drafted = Batch({(_draft(name), "key"): str(key).encode()}, erase=[_draft(name)])
        drafted.put[_pointer(name), "evictable"] = b"" if ttl is None else b"yes"
        if self._point(_pointer(name), key, NEVER if ttl is None else self.now() + ttl, drafted):
            return self._inner.erase_blob(name)
        return self._discard(key)  # It was erased, or written anew, in the meantime.

    def read_blob(self, name: str) -> Buffer | None:
        if (inside := self._inner.read_blob(name)) is not None:
            return inside
        stored, evictable = self.read(_pointer(name), ["key", "evictable"])
        if stored is None:
            return None
        try:
            value = self._bucket.read(_key(stored))
        except StoreUnavailable:
            if evictable:
                return None
            raise
        if value is None:
            if self.read(_pointer(name), ["key"]) != [stored]:
                return self.read_blob(name)
            log.warning(
                "the bucket has lost a value; check EDGECOUNT_BLOB_URL and its expiry rules"
            )
        return value

    def erase_blob(self, name: str) -> None:
        self._inner.erase_blob(name)
        self._erase_objects(name)

    def commit(self, batch: Batch) -> bool:
        if not batch.blobs:
            return self._inner.commit(batch)
        while True:
            keys = self.read_each([_pointer(name) for name in batch.blobs], "key")
            found = dict(zip(batch.blobs, keys, strict=True))
            expect = {(_pointer(name), "key"): key for name, key in found.items()}
            inside = [name for name, key in found.items() if key is None]
            if self._inner.commit(replace(batch, expect=batch.expect | expect, blobs=inside)):
                return True
            if keys == self.read_each([_pointer(name) for name in batch.blobs], "key"):
                return False

    def confirm(self, record: str, *, erased: bool = False) -> None:
        self._inner.confirm(record, erased=erased)
        for key in self._due(OBJECTS, 2**31 - 1) if erased else ():
            if key.name == record and not self._delete_if_up(key):
                raise StoreUnavailable(
                    "the object store is not available; this is deleted, and its rows will be "
                    "erased from there as soon as it answers"
                )

    def check_objects(self) -> None:
        if time.monotonic() > self._probed_at + PROBE_SECONDS:
            try:
                self._risks = [_VERSIONED] if self._bucket.probe() else []
            except StoreFull:
                self._risks = [_FULL]
            self._probed_at = time.monotonic()

    def sweep_objects(self) -> None:
        for key in self._due(DELETED):
            self._bucket.delete(key)
            self.commit(Batch(unindex=[(DELETED, str(key))]))
        for key in self._due(OBJECTS):
            self._forget(key)
            self._delete(key)
        if self._takes_turn_at_listing():
            self._delete_unlisted()

    def risks(self) -> list[str]:
        return self._inner.risks() + self._risks

    def _folder(self) -> str:
        """Each store has its own, so that none takes the objects of another for orphans."""
        while not (folder := self.read(_FOLDER[0], _FOLDER[1:])[0]):
            self.commit(Batch({_FOLDER: None}, put={_FOLDER: new_id().encode()}))
        return folder.decode()

    def _point(self, record: str, key: Key, until: float, batch: Batch) -> bool:
        """Set the record to the key, if `batch` holds. A key that it replaces falls due."""
        place = (record, "key")
        while True:
            [before] = self.read(record, ["key"])
            if before == str(key).encode():  # The commit was sent twice.
                return True
            entries = [Entry(OBJECTS, str(key), until, key.size)]
            entries += [Entry(OBJECTS, before.decode(), 0, _key(before).size)] if before else []
            expect, put = batch.expect | {place: before}, batch.put | {place: str(key).encode()}
            if self.commit(replace(batch, expect=expect, put=put, index=entries)):
                return True
            if self.read(record, ["key"]) == [before]:
                return False

    def _erase_objects(self, name: str) -> None:
        # The draft first, since it may become the pointer between the two.
        for stored in filter(None, self.read_each([_draft(name), _pointer(name)], "key")):
            self._discard(_key(stored))

    def _discard(self, key: Key) -> None:
        self._forget(key)
        self._delete_if_up(key)

    def _forget(self, key: Key) -> None:
        """Nothing leads to the key any more, and it is due. This works in a full store."""
        due = Batch(unindex=[(OBJECTS, str(key))], index=[Entry(OBJECTS, str(key), 0, key.size)])
        self.commit(due)
        for record in (_draft(key.name), _pointer(key.name)):
            self.commit(replace(due, expect={(record, "key"): str(key).encode()}, erase=[record]))

    def _delete_if_up(self, key: Key) -> bool:
        """What is not deleted now is left to the sweeper, so that jobs do not wait for it."""
        if time.monotonic() > self._failed_at + SILENCE_SECONDS:
            with suppress(StoreUnavailable, StoreFull):
                self._delete(key)
                return True
            self._failed_at = time.monotonic()
        return False

    def _delete(self, key: Key) -> None:
        self._bucket.delete(key)
        again = Entry(DELETED, str(key), self.now() + STRAGGLER_SECONDS)
        self.commit(Batch(unindex=[(OBJECTS, str(key))], index=[again]))

    def _due(self, index: str, limit: int = BATCH) -> list[Key]:
        return list(map(_key, self.members(index, below=self.now(), limit=limit)))

    def _takes_turn_at_listing(self) -> bool:
        [last], now = self.read(_LISTED_AT[0], _LISTED_AT[1:]), self.now()
        if last and now < float(last) + LISTING_SECONDS:
            return False
        return self.commit(Batch({_LISTED_AT: last}, put={_LISTED_AT: repr(now).encode()}))

    def _delete_unlisted(self) -> None:
        """Objects that the store does not know of, as when a failover loses writes."""
        for key in self._bucket.keys(self._folder(), written_before=self.now() - ORPHAN_SECONDS):
            records = (_draft(key.name), _pointer(key.name))
            if all(self.read(record, ["key"]) != [str(key).encode()] for record in records):
                self._bucket.delete(key)

    def ping(self) -> None:
        self._inner.ping()

    def set_clock(self) -> None:
        self._inner.set_clock()

    def now(self) -> float:
        return self._inner.now()

    def read(self, record: str, fields: Sequence[str]) -> list[bytes | None]:
        return self._inner.read(record, fields)

    def read_each(self, records: Sequence[str], field: str) -> list[bytes | None]:
        return self._inner.read_each(records, field)

    def scores(
        self, index: str, *, below: float, limit: int, descending: bool = False
    ) -> dict[str, float]:
        return self._inner.scores(index, below=below, limit=limit, descending=descending)

    def totals(self, names: Sequence[str]) -> list[int]:
        return self._inner.totals(names)

    def scrub(self) -> None:
        self._inner.scrub()

    def room(self) -> float:
        return self._inner.room()
