import threading

import pytest

from edgecount_worker.runtime.sweeper import Sweeper
from edgecount_worker.stores import cache as cache_module
from edgecount_worker.stores.quota import CACHED


def test_an_entry_belongs_to_one_owner_and_one_version_of_the_code(backend, monkeypatch):
    backend.cache_of("ann").put("k", b"value")
    assert backend.cache_of("ann").get("k") == b"value"
    assert backend.cache_of("bob").get("k") is None
    monkeypatch.setattr(cache_module, "code_version", lambda: "newer")
    assert backend.cache_of("ann").get("k") is None


def test_a_full_cache_drops_its_oldest_entries(make_backend):
    backend = make_backend(max_cache_bytes=35_000)
    cache = backend.cache_of("ann")
    for key in "abcde":
        cache.put(key, bytes(10_000))
        assert backend.store.total(CACHED) <= 35_000
    cache.put("too large to be worth it", bytes(30_000))
    assert [key for key in "abcde" if cache.get(key)] == ["c", "d", "e"]


def test_a_reader_waits_for_a_promised_entry_but_not_for_ever(backend):
    cache = backend.cache_of("ann")
    cache.promise("kept")
    cache.promise("broken")
    threading.Timer(0.05, cache.put, ("kept", bytes(9_000_000))).start()
    assert cache.get("kept") == bytes(9_000_000)
    backend.skip(5)
    assert cache.get("broken") is None


def test_entries_expire(make_backend):
    backend = make_backend(cache_ttl_seconds=60)
    backend.cache_of("ann").put("k", b"value")
    backend.skip(61)
    assert backend.cache_of("ann").get("k") is None
    Sweeper(backend).sweep()
    assert backend.store.total(CACHED) == 0


@pytest.mark.parametrize("damage", [lambda b: b[:-1] + b"?", lambda b: b[:-2], lambda b: b"x"])
def test_a_damaged_entry_is_a_miss_and_is_replaced(backend, damage):
    cache = backend.cache_of("ann")
    cache.put("k", b"value")
    [name] = backend.store.members(CACHED, below=float("inf"), limit=9)
    backend.store.write_blob(name, [damage(bytes(backend.store.read_blob(name)))])
    assert cache.get("k") is None
    cache.put("k", b"value")
    assert cache.get("k") == b"value"
