"""The CPU and memory limits of this process's container, from cgroups of either version."""

import math
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

MEMBERSHIP = Path("/proc/self/cgroup")
MOUNT = Path("/sys/fs/cgroup")


def cpu_limit() -> float:
    """In cores, or infinity."""
    quotas = [*_numbers("", "cpu.max"), *_numbers("cpu", "cpu.cfs_quota_us", "cpu.cfs_period_us")]
    return min((quota / period for quota, period in quotas if quota > 0), default=math.inf)


def memory_limit() -> float:
    """In bytes, or infinity."""
    limits = [*_numbers("", "memory.max"), *_numbers("memory", "memory.limit_in_bytes")]
    return min((limit for (limit,) in limits), default=math.inf)


def _numbers(controller: str, *files: str) -> Iterator[list[int]]:
    """From each group that sets a limit. Version 2 has no controller, and writes none as "max"."""
    for folder in _groups(controller):
        with suppress(OSError, ValueError):
            yield [int(word) for name in files for word in (folder / name).read_text().split()]


def _groups(controller: str) -> Iterator[Path]:
    """Its own group and all above it. A container often sees its own as the root."""
    with suppress(OSError):
        for line in MEMBERSHIP.read_text().splitlines():
            _, controllers, group = line.split(":", 2)
            if controller in controllers.split(","):
                own = PurePosixPath(group.lstrip("/"))
                yield from (MOUNT / controller / path for path in (own, *own.parents))
