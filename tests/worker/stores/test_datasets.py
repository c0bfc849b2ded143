"""The lifetime and the list of data sets, in both stores."""

import json

import msgspec
import numpy as np
import pytest

from edgecount.tables.table import Table
from edgecount_schemas.datasets import DatasetOptions
from edgecount_worker.errors import NotFound
from edgecount_worker.runtime.sweeper import Sweeper
from edgecount_worker.stores.base import Batch
from edgecount_worker.stores.quota import KEPT


def add(backend, owner="ann", **options):
    reply = backend.datasets.add(owner, Table(np.eye(3)), DatasetOptions(**options))
    return json.loads(reply)["id"]


def names(backend, limit):
    pages, cursor = [], None
    while not pages or cursor:
        page = backend.datasets.page("ann", cursor, limit)
        pages.append([dataset.name for dataset in page.datasets])
        cursor = page.next_cursor
    return pages


def test_use_renews_a_data_set_and_looking_does_not(backend):
    used, seen = add(backend, ttl_seconds=100), add(backend, ttl_seconds=100)
    held = backend.store.total(KEPT)
    backend.skip(60)
    backend.datasets.use("ann", used)
    backend.datasets.describe("ann", seen)
    assert backend.store.total(KEPT) == held
    backend.skip(60)
    Sweeper(backend).sweep()
    assert backend.datasets.find("ann", used).rows == 3
    with pytest.raises(NotFound):
        backend.datasets.use("ann", seen)
    backend.skip(60)
    Sweeper(backend).sweep()
    assert backend.store.total(KEPT) == 0


def test_pages_hold_each_live_data_set_of_one_key(backend):
    ids = [add(backend, name=str(k), ttl_seconds=5 if k in (2, 3, 4) else 100) for k in range(9)]
    add(backend, "bob", name="not hers")
    backend.datasets.erase("ann", ids[7])
    backend.quota.erase(f"dataset-{ids[6]}")
    backend.skip(10)
    assert names(backend, 2) == [["8", "5"], ["1", "0"]]
    assert names(backend, 3) == [["8", "5", "1"], ["0"]]


def test_a_data_set_of_the_release_is_listed_and_renewed(backend):
    dataset_id = add(backend, ttl_seconds=100)
    state = backend.datasets.find("ann", dataset_id)
    released = dict(list(msgspec.structs.asdict(state).items())[:6])
    put = {(state.record, "state"): msgspec.json.encode(released)}
    backend.store.commit(Batch(put=put, unindex=[("datasets-ann", state.record)]))
    assert names(backend, 5) == [[None]]
    backend.skip(60)
    backend.datasets.use("ann", dataset_id)
    assert backend.datasets.find("ann", dataset_id).expires_at == pytest.approx(
        state.expires_at + 60, abs=5
    )
