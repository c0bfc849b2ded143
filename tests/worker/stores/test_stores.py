import math
import sqlite3
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from edgecount.base.errors import InvalidInput
from edgecount_worker.stores.base import Batch, Entry
from edgecount_worker.stores.redis import RedisStore
from edgecount_worker.stores.redis_pieces import COMPRESSED, PIECE_BYTES
from edgecount_worker.stores.sqlite import SqliteStore


@pytest.fixture
def store(backend):
    return backend.store


def test_a_batch_happens_whole_or_not_at_all(store):
    assert store.commit(Batch(expect={("r", "a"): None}, put={("r", "a"): b"\0\xff"}))
    stale = Batch(
        expect={("r", "a"): None}, put={("r", "b"): b"2"}, index=[Entry("i", "m", 1)], count=["n"]
    )
    assert not store.commit(stale)
    assert store.read("r", ["b", "a"]) == [None, b"\0\xff"]
    assert (store.members("i", below=math.inf, limit=9), store.total("n")) == ([], 0)
    assert store.commit(Batch(expect={("r", "a"): b"\0\xff"}, erase=["r"], count=["n", "n"]))
    assert (store.read("r", ["a"]), store.total("n")) == ([None], 2)


def test_concurrent_swaps_lose_no_update(make_backend):
    def add_ones(store):
        for _ in range(25):
            while True:
                [old] = store.read("r", ["n"])
                new = b"%d" % (int(old or 0) + 1)
                if store.commit(Batch(expect={("r", "n"): old}, put={("r", "n"): new})):
                    break

    stores = [make_backend().store for _ in range(4)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(add_ones, stores))
    assert stores[0].read("r", ["n"]) == [b"100"]


def test_an_index_is_ordered_and_totals_its_sizes(store):
    early, late = 1798874282.9398901, 1798874282.9398904
    store.commit(Batch(index=[Entry("i", "b", late, 5), Entry("i", "a", early, 3 << 32)]))
    assert store.members("i", below=math.inf, limit=9) == ["a", "b"]
    assert store.members("i", below=math.inf, limit=1, descending=True) == ["b"]
    assert store.members("i", below=late, limit=9) == ["a"]
    assert store.total("i") == 5 + (3 << 32)
    store.commit(Batch(index=[Entry("i", "b", 0, 7)], unindex=[("i", "a"), ("i", "absent")]))
    assert (store.members("i", below=1, limit=9), store.total("i")) == (["b"], 7)


def test_entries_without_a_score_keep_the_order_of_their_commits(store):
    for member in "zyxwv":
        store.commit(Batch(index=[Entry("i", member, None)]))
    assert store.members("i", below=math.inf, limit=9) == list("zyxwv")


@pytest.mark.parametrize("size", [10, PIECE_BYTES, 2 * PIECE_BYTES + 1])
def test_a_blob_comes_back_whole(store, size):
    data = np.random.default_rng(0).bytes(size)
    store.write_blob("b", [data[:3], memoryview(data)[3:], b""])
    assert bytes(store.read_blob("b")) == data
    store.erase_blob("b")
    assert store.read_blob("b") is None


def test_redis_holds_short_numbers_in_few_bytes(redis_server, redis_client):
    store, rows = RedisStore(redis_server.url), np.eye(600).tobytes()
    noise = COMPRESSED + np.random.default_rng(0).bytes(50_000)
    for parts in ([noise], [rows, noise]):
        store.write_blob("b", parts)
        assert store.read_blob("b") == b"".join(parts)
    assert redis_client.memory_usage("edgecount:1:blob:b", samples=0) < len(rows) / 20


def test_a_folder_in_another_format_is_refused(tmp_path):
    sqlite3.connect(tmp_path / "store.sqlite").execute("PRAGMA user_version = 99")
    with pytest.raises(InvalidInput, match="format 99"):
        SqliteStore(tmp_path)


def test_other_users_cannot_read_the_folder(tmp_path):
    SqliteStore(tmp_path).commit(Batch(count=["n"]))
    assert {path.stat().st_mode & 0o077 for path in tmp_path.iterdir()} == {0}


def test_a_redis_that_could_lose_jobs_is_reported(redis_server, redis_client):
    store = RedisStore(redis_server.url)
    assert store.risks() == []
    redis_client.config_set("maxmemory", "1gb", "maxmemory-policy", "allkeys-lru")
    risks = store.risks()
    redis_client.config_set("maxmemory-policy", "volatile-lru")
    assert ["volatile-lru" in risk for risk in risks] == [True]
