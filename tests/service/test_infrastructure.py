"""Real processes on a Redis that fails over, and on a root that cannot be written to."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.bodies import ROOT, ended, result_of, samples, simulation, start
from tests.support.deployment import EDGECOUNT, Deployment, eventually
from tests.support.network import RedisPair

pytestmark = pytest.mark.xdist_group("infrastructure")

READ_ONLY = """
for folder in / /tmp /var/tmp . "$0"; do
    mount -o remount,bind,ro "$(findmnt --first-only --noheadings --output TARGET --target $folder)"
done
mount -t tmpfs none /dev/shm && export EDGECOUNT_DATA_DIR=/dev/shm/data && exec "$@"
"""
BROKEN_KERNELS = """
import sys
if "multiprocessing.forkserver" in " ".join(sys.orig_argv):
    sys.modules["numba"] = None
"""


def test_no_accepted_job_is_lost_when_the_old_primary_turns_read_only(require, tmp_path):
    require("redis-server")
    with (
        RedisPair(tmp_path) as pair,
        Deployment("distributed", tmp_path, redis_url=pair.url, threads=1, lease_seconds=2) as one,
        ThreadPoolExecutor(1) as pool,
    ):
        accepted = [start(one.client, "/v1/simulations", simulation(90, points=10))]
        failing_over, seeds = pool.submit(pair.fail_over, kill=False), iter(range(9000, 9900))

        def post():
            reply = one.client.post("/v1/tests?wait=0", json=samples(next(seeds)))
            assert reply.status_code in (202, 503), reply.text
            accepted.extend([reply.json()["id"]] if reply.is_success else [])
            return reply.is_success

        eventually(lambda: failing_over.done() & post())
        failing_over.result()
        assert {ended(one.client, job_id)["status"] for job_id in accepted} == {"succeeded"}


def test_it_runs_on_a_read_only_root(tmp_path, in_own_mounts):
    command = [*in_own_mounts, "sh", "-c", READ_ONLY, str(ROOT), *EDGECOUNT]
    with Deployment("embedded", tmp_path, command=command, threads=1) as deployment:
        assert result_of(deployment.client, simulation(91), "/v1/simulations")["complete"]


def test_it_exits_with_the_cause_when_no_worker_can_start(tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text(BROKEN_KERNELS)
    monkeypatch.setenv("PYTHONPATH", ":".join([str(tmp_path), *sys.path]))
    monkeypatch.setenv("EDGECOUNT_DATA_DIR", str(tmp_path / "data"))
    command = [*EDGECOUNT, "serve", "--port", "0", "--threads", "1"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert done.returncode == 2 and "no worker process could start" in done.stderr
    assert "numba" in done.stderr
