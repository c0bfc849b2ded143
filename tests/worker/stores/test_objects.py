"""Either store with a real object store beside it, also when that is down, slow or full."""

import math
import signal
import traceback
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest

from edgecount.base.errors import InvalidInput
from edgecount.tables.convert import as_table
from edgecount.tables.storage import load_table
from edgecount_worker.errors import NotFound, StoreFull, StoreRefuses, StoreUnavailable
from edgecount_worker.jobs.indexes import record_of
from edgecount_worker.runtime.sweeper import Sweeper
from edgecount_worker.settings import read_settings
from edgecount_worker.stores.base import OBJECTS, Batch
from edgecount_worker.stores.ids import new_id
from edgecount_worker.stores.objects import bucket, store
from edgecount_worker.stores.quota import CACHED, KEPT, ORPHAN_SECONDS
from tests.support.deployment import free_port
from tests.support.network import Relay
from tests.support.objects import KEY, SECRET, Minio
from tests.worker.jobs.test_lifecycle import claim, submit

pytestmark = pytest.mark.xdist_group("objects")
only_redis = pytest.mark.parametrize("mode", ["distributed"], indirect=True, scope="session")

ROWS = np.arange(60.0).reshape(20, 3)
LARGE = np.random.default_rng(0).bytes(store.LARGE_BYTES + 5)


@pytest.fixture
def prefix():
    return f"some/{new_id()}"


@pytest.fixture
def backend(make_backend, minio, prefix, monkeypatch):
    monkeypatch.setattr(bucket, "OBJECT_BYTES", 400_000)
    monkeypatch.setattr(bucket, "SILENCE_SECONDS", 30)
    return make_backend(blob_url=minio.url(prefix))


def add(backend, rows=ROWS):
    backend.datasets.add("ann", as_table(rows, "x"), dataset_id=(dataset_id := new_id()))
    return dataset_id


def rows_of(backend, dataset_id):
    return load_table(backend.store.read_blob(f"dataset-{dataset_id}")).values


@contextmanager
def frozen(minio):
    minio.process.send_signal(signal.SIGSTOP)
    try:
        yield
    finally:
        minio.process.send_signal(signal.SIGCONT)


def test_data_sets_and_large_values_go_to_the_bucket_and_small_ones_stay(backend, minio, prefix):
    backend.store.write_blob("small", [b"rows"])
    assert minio.sizes(prefix) == []
    backend.store.write_blob("large", [LARGE[:3], b"", memoryview(LARGE)[3:-9], LARGE[-9:]])
    assert backend.store.read_blob("large") == LARGE and len(minio.sizes(prefix)) == 3
    dataset_id = add(backend)
    assert (rows_of(backend, dataset_id) == ROWS).all() and len(minio.sizes(prefix)) == 4
    assert backend.store.total(OBJECTS) == sum(minio.sizes(prefix))
    assert backend.store.commit(Batch(blobs=["small", "large"]))
    backend.datasets.erase("ann", dataset_id)
    backend.store.erase_blob("large")
    assert (minio.sizes(prefix), backend.store.total(OBJECTS)) == ([], 0)
    assert backend.store.read_blob("large") is None
    with pytest.raises(StoreUnavailable, match="lost"):
        backend.store.commit(Batch(blobs=["large"]))


def test_a_value_replaces_one_of_any_size(backend, minio, prefix):
    for value in (b"small", LARGE, LARGE[::-1], b"small again"):
        backend.store.write_blob("name", [value])
        assert backend.store.read_blob("name") == value
    backend.store.sweep_objects()
    assert minio.sizes(prefix) == []


def test_a_jobs_samples_go_when_it_ends_and_cache_entries_when_they_expire(backend, minio, prefix):
    job_id = submit(backend, blob=LARGE)
    assert backend.store.read_blob(record_of(job_id)) == LARGE
    backend.leases.succeed(claim(backend, job_id), b"1")
    assert minio.sizes(prefix) == []
    backend.cache_of("ann").put("graph", LARGE)
    assert backend.cache_of("ann").get("graph") == LARGE and minio.sizes(prefix)
    backend.skip(2 * 86_400)
    Sweeper(backend).sweep()
    assert minio.sizes(prefix) == []


def test_what_was_stored_before_still_opens_and_the_setting_cannot_be_dropped(
    backend, make_backend
):
    plain = make_backend()
    earlier = add(plain)
    assert (rows_of(backend, earlier) == ROWS).all()
    later = add(backend)
    with pytest.raises(StoreRefuses, match="set EDGECOUNT_BLOB_URL"):
        plain.check()
    for dataset_id in (earlier, later):
        backend.datasets.erase("ann", dataset_id)
    plain.check()
    assert plain.store.read_blob(f"dataset-{earlier}") is None


@pytest.mark.parametrize("abandoned", [False, True])
def test_the_objects_of_a_killed_writer_are_swept(backend, minio, prefix, monkeypatch, abandoned):
    def write_and_die(self, key, parts, write=bucket.Bucket.write):
        write(self, key, parts)
        raise SystemExit

    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(bucket.Bucket, "write", write_and_die)
        backend.store.write_blob("name", [LARGE])
    backend.store.sweep_objects()
    assert minio.sizes(prefix) and backend.store.read_blob("name") is None
    if abandoned:
        backend.store.erase_blob("name")
    else:
        backend.skip(ORPHAN_SECONDS + 1)
        backend.store.sweep_objects()
    assert (minio.sizes(prefix), backend.store.total(OBJECTS)) == ([], 0)


def test_a_value_that_is_erased_while_it_is_written_does_not_appear(
    backend, minio, prefix, monkeypatch
):
    def erase_and_write(self, key, parts, write=bucket.Bucket.write):
        backend.store.erase_blob("name")
        write(self, key, parts)

    monkeypatch.setattr(bucket.Bucket, "write", erase_and_write)
    backend.store.write_blob("name", [LARGE])
    assert (backend.store.read_blob("name"), minio.sizes(prefix)) == (None, [])


def test_objects_that_the_store_has_forgotten_are_swept_and_no_others(backend, minio, prefix):
    kept = add(backend)
    [path] = [one["path"] for one in minio.client.list(prefix).collect()]
    folder = path.removeprefix(f"{prefix}/").partition("/")[0]
    others = [f"{prefix}/{new_id()}/dataset-a/ab-1/0", f"{prefix}/{folder}/notes.txt"]
    for one in (f"{prefix}/{folder}/dataset-lost/ab-1/0", *others):
        minio.client.put(one, b"1")
    backend.store.sweep_objects()
    assert len(minio.sizes(prefix)) == 4  # It could still be on its way into the store.
    backend.skip(store.LISTING_SECONDS + 1)
    backend.store.sweep_objects()
    assert {one["path"] for one in minio.client.list(prefix).collect()} == {path, *others}
    assert (rows_of(backend, kept) == ROWS).all()


@only_redis
def test_a_lost_object_is_never_read_as_rows(backend, minio, prefix):
    backend.store.write_blob("name", [LARGE])
    minio.client.delete(minio.client.list(prefix).collect()[1]["path"])
    assert backend.store.read_blob("name") is None


@only_redis
def test_while_it_is_down_small_jobs_run_and_deletions_wait(backend, make_backend, minio, prefix):
    dataset_id = add(backend)
    backend.cache_of("ann").put("graph", LARGE)
    cut_off = make_backend(blob_url=minio.url(prefix, port=free_port()))
    cut_off.check()
    for use in (
        cut_off.store.check_objects,
        lambda: add(cut_off),
        lambda: rows_of(cut_off, dataset_id),
    ):
        with pytest.raises(StoreUnavailable, match="object store is not available"):
            use()
    assert cut_off.cache_of("ann").get("graph") is None
    cut_off.cache_of("ann").drop("graph")
    job_id = submit(cut_off)
    assert cut_off.leases.succeed(claim(cut_off, job_id), b"1")
    cut_off.jobs.erase("ann", job_id)
    Sweeper(cut_off).sweep()
    with pytest.raises(StoreUnavailable, match="as soon as it answers"):
        cut_off.datasets.erase("ann", dataset_id)
    with pytest.raises(NotFound):
        cut_off.datasets.find("ann", dataset_id)
    assert minio.sizes(prefix)
    backend.store.sweep_objects()
    assert (minio.sizes(prefix), backend.store.total(OBJECTS)) == ([], 0)


@only_redis
def test_one_that_hangs_is_given_up_on(backend, make_backend, minio, prefix, monkeypatch):
    dataset_id = add(backend)
    monkeypatch.setattr(bucket, "SILENCE_SECONDS", 0.1)
    hasty = make_backend(blob_url=minio.url(prefix))
    with frozen(minio):
        for use in (
            hasty.store.check_objects,
            lambda: add(hasty),
            lambda: rows_of(hasty, dataset_id),
        ):
            with pytest.raises(StoreUnavailable, match="no answer"):
                use()


@only_redis
def test_a_slow_link_gets_time_for_its_bytes(make_backend, minio, prefix, monkeypatch):
    monkeypatch.setattr(bucket, "SILENCE_SECONDS", 1)
    relay = Relay(minio.port, bytes_per_second=800_000)
    try:
        slow = make_backend(blob_url=minio.url(prefix, port=relay.port)).store
        slow.write_blob("name", [LARGE])
        assert slow.read_blob("name") == LARGE
    finally:
        relay.close()


@only_redis
def test_a_full_one_refuses_uploads_and_still_deletes(make_backend, minio, tmp_path, in_own_mounts):
    small = Minio(tmp_path, in_own_mounts, disk="16m")
    try:
        backend = make_backend(blob_url=small.url("p"))
        dataset_id = add(backend)
        before = small.sizes("p")
        with pytest.raises(OSError, match="No space"):
            Path(f"/proc/{small.process.pid}/root{small.data}/filler").write_bytes(bytes(16 << 20))
        with pytest.raises(StoreFull):
            add(backend, np.zeros((1 << 20, 3)))
        assert small.sizes("p") == before
        backend.store.check_objects()
        assert backend.store.risks() == ["the object store is full"]
        backend.datasets.erase("ann", dataset_id)
        assert (small.sizes("p"), backend.store.total(KEPT)) == ([], 0)
    finally:
        small.stop()


@only_redis
def test_a_redis_full_of_cache_takes_a_data_set_larger_than_itself(backend, redis_client):
    redis_client.config_set("maxmemory", redis_client.info()["used_memory"] + (6 << 20))
    for number in range(40):
        backend.cache_of("ann").put(str(number), bytes(200_000))
    assert 0 < backend.store.total(CACHED) < 40 * 200_000
    backend.store.write_blob("more", [bytes(900_000)])
    assert rows_of(backend, add(backend, np.ones((400_000, 3)))).sum() == 1_200_000
    assert backend.store.members(OBJECTS, below=math.inf, limit=9)


@only_redis
@pytest.mark.parametrize(
    ("change", "cause"),
    [({"secret": f"not-{SECRET}"}, "denies access"), ({"bucket": "absent"}, "no bucket")],
)
def test_what_cannot_work_is_refused_at_start_without_the_credentials(
    make_backend, minio, change, cause
):
    with pytest.raises(StoreRefuses, match=cause) as refusal:
        make_backend(blob_url=minio.url("p", **change)).check()
    told = "".join(traceback.format_exception(refusal.value))
    assert KEY not in told and SECRET not in told


@only_redis
def test_the_usual_variables_can_hold_the_address_and_credentials(make_backend, minio, monkeypatch):
    monkeypatch.setenv("AWS_ENDPOINT_URL", minio.endpoint)
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", KEY)
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", SECRET)
    add(make_backend(blob_url="s3://bucket/variables"))
    assert minio.sizes("variables")


@pytest.mark.parametrize(
    "url",
    [
        "https://key:hush@bucket",
        "s3://key:hu/hush@bucket",
        "s3://key:hush#@bucket",
        "s3://key:hush@host:9000/bucket",
        "s3://hush@bucket",
        "s3://key:[hush@bucket",
        "s3://bucket/../hush",
        "s3://bucket?secret=hush",
        "s3://bucket?endpoint=http://key:hush@host",
    ],
)
def test_a_malformed_url_is_refused_and_not_quoted(url):
    with pytest.raises(InvalidInput, match="EDGECOUNT_BLOB_URL") as refusal:
        read_settings(blob_url=url)
    assert "hush" not in str(refusal.value)
