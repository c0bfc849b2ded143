"""Graphs and results by content. Losing or damaging an entry only costs time."""

import logging
import struct
import time
from contextlib import suppress
from dataclasses import dataclass

import xxhash

from edgecount.kernels.fingerprint import code_version
from edgecount_worker.errors import StoreFull, StoreUnavailable
from edgecount_worker.settings import Settings
from edgecount_worker.stores.base import Batch, Entry, Store
from edgecount_worker.stores.quota import CACHED, Quota

log = logging.getLogger(__name__)

HEADER = struct.Struct("<Qd16s")
"""The value's checksum, its time of expiry, and the version of the code that gave it."""
ENTRY_OVERHEAD = 512
PROMISE, PROMISE_SECONDS, PROMISE_POLL_SECONDS = b"", 3.0, 0.005


@dataclass(frozen=True)
class Cache:
    """One owner's view of the cache. All owners share its size limit."""

    store: Store
    quota: Quota
    settings: Settings
    owner: str

    def get(self, key: str) -> bytes | None:
        while (value := self._read(key)) == PROMISE:
            time.sleep(PROMISE_POLL_SECONDS)
        return value

    def put(self, key: str, value: bytes) -> None:
        if self.accepts(value):
            self._write(key, value, self.settings.cache_ttl_seconds)

    def accepts(self, value: bytes) -> bool:
        return len(value) + ENTRY_OVERHEAD <= self.settings.max_cache_bytes // 2

    def promise(self, key: str) -> None:
        """Make readers wait a moment for an entry that is about to be put."""
        self._write(key, PROMISE, PROMISE_SECONDS)

    def _read(self, key: str) -> bytes | None:
        blob = self.store.read_blob(self._name(key))
        if blob is None or len(blob) < HEADER.size:
            return None
        checksum, expires_at, version = HEADER.unpack_from(blob)
        if version != code_version().encode():
            return None
        value = memoryview(blob)[HEADER.size :]
        if checksum != xxhash.xxh3_64_intdigest(value):
            log.warning("damaged cache entry ignored")
            return None
        return bytes(value) if self.store.now() < expires_at else None

    def _write(self, key: str, value: bytes, ttl: float) -> None:
        limit = self.settings.max_cache_bytes
        name, size = self._name(key), len(value) + ENTRY_OVERHEAD
        with suppress(StoreFull, StoreUnavailable):
            while self.store.total(CACHED) + size > limit and self.quota.evict(limit=1):
                pass
            if not self.quota.make_room(size):
                return
            expires_at = self.store.now() + ttl
            self.store.commit(Batch(index=[Entry(CACHED, name, expires_at, size)]))
            header = HEADER.pack(
                xxhash.xxh3_64_intdigest(value), expires_at, code_version().encode()
            )
            self.store.write_blob(name, [header, value], ttl)

    def drop(self, *keys: str) -> None:
        self.quota.drop_cached([self._name(key) for key in keys])
        self.quota.drop_old_cache()

    def _name(self, key: str) -> str:
        """The same in every version, so that any version can erase the entry."""
        return f"cache-{self.owner}-{xxhash.xxh3_128_hexdigest(key.encode())}"
