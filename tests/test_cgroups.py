import math

import pytest

from edgecount import work
from edgecount.base import cgroups
from edgecount_worker.settings import Settings

V1 = "4:memory:/pod/box\n2:cpu,cpuacct:/pod/box\n0::/\n"
V1_CPU = {"cpu/cpu.cfs_quota_us": "50000", "cpu/cpu.cfs_period_us": "100000"}


@pytest.fixture
def confine(tmp_path, monkeypatch):
    def write(membership, files):
        for name, text in (files | {"membership": membership}).items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text)

    monkeypatch.setattr(cgroups, "MOUNT", tmp_path)
    monkeypatch.setattr(cgroups, "MEMBERSHIP", tmp_path / "membership")
    monkeypatch.setattr(work, "_cpu_limit", cgroups.cpu_limit)
    return write


@pytest.mark.parametrize(
    ("membership", "files", "cores", "memory"),
    [
        ("0::/\n", {"cpu.max": "150000 100000\n", "memory.max": "4096\n"}, 1.5, 4096),
        ("0::/\n", {"cpu.max": "max 100000\n", "memory.max": "max\n"}, math.inf, math.inf),
        ("0::/a/b\n", {"a/memory.max": "7", "a/b/memory.max": "9"}, math.inf, 7),
        (V1, V1_CPU | {"memory/pod/box/memory.limit_in_bytes": "8"}, 0.5, 8),
        (V1, V1_CPU | {"cpu/cpu.cfs_quota_us": "-1"}, math.inf, math.inf),
        ("", {}, math.inf, math.inf),
    ],
)
def test_the_tightest_limit_of_any_group_above_holds(confine, membership, files, cores, memory):
    confine(membership, files)
    assert (cgroups.cpu_limit(), cgroups.memory_limit()) == (cores, memory)


def test_the_defaults_are_sized_for_the_container(confine):
    confine("0::/\n", {"cpu.max": "50000 100000", "memory.max": "400000000"})
    assert (Settings().threads, Settings().job_memory_bytes) == (1, 300_000_000)
