"""The embedded store on a disk that is full, read-only or locked."""

import fcntl
import os
import subprocess
import sys
from pathlib import Path

import pytest

from edgecount_worker.errors import StoreUnavailable
from edgecount_worker.stores import folder
from edgecount_worker.stores.base import Batch
from edgecount_worker.stores.sqlite import SqliteStore

ON_A_SMALL_DISK = """
import contextlib, os, sys, pytest
from edgecount_worker.backend import Backend
from edgecount_worker.errors import NotFound, StoreFull
from edgecount_worker.settings import Settings
from tests.worker.jobs.test_lifecycle import claim, state, submit

backend = Backend(Settings(data_dir=sys.argv[1] + "/data"))
jobs = [submit(backend, str(number), blob=b"") for number in range(4)]
for job_id in jobs[:2]:
    backend.leases.succeed(claim(backend, job_id), b"result" * 300_000)
backend.store.scrub()
for job_id in jobs:
    with open(sys.argv[1] + "/other", "ab", 0) as other, contextlib.suppress(OSError):
        while other.write(bytes(1 << 20)):
            pass
    with pytest.raises(StoreFull):
        submit(backend, "new")
    backend.jobs.erase("ann", job_id)
    with pytest.raises(NotFound):
        state(backend, job_id)
assert b"resultresult" not in open(sys.argv[1] + "/data/store.sqlite", "rb").read()
"""


def test_erasing_works_on_a_disk_that_another_program_has_filled(tmp_path, in_own_mounts):
    mount = 'mount -t tmpfs -o size=100m none "$1" && exec "$2" -c "$3" "$1"'
    command = [*in_own_mounts, "sh", "-c", mount, "-", tmp_path, sys.executable, ON_A_SMALL_DISK]
    done = subprocess.run(command, cwd=Path(__file__).parents[3], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_a_lock_that_is_never_released_stops_writing_but_not_reading(tmp_path, monkeypatch):
    monkeypatch.setattr(folder, "LOCK_SECONDS", 0.05)
    store, frozen = SqliteStore(tmp_path), os.open(tmp_path / "blobs", os.O_RDONLY)
    fcntl.flock(frozen, fcntl.LOCK_EX)
    for write in (store.ping, lambda: store.commit(Batch(count=["n"]))):
        with pytest.raises(StoreUnavailable, match="lock"):
            write()
    assert store.total("n") == 0
    os.close(frozen)
    assert store.commit(Batch(count=["n"]))


def test_a_blob_that_cannot_be_erased_is_an_outage(tmp_path):
    store = SqliteStore(tmp_path)
    (tmp_path / "blobs/stuck").mkdir()
    with pytest.raises(StoreUnavailable, match="disk reports"):
        store.erase_blob("stuck")
